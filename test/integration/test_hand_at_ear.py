import json
import shutil

import pytest
from support.scenes import load_recording, make_drowsy_frames, render_face, run_monitor

from litefat_ros.monitor import Monitor
from litefat_ros.perception.hands.tracker import HandTracker
from litefat_ros.perception.models import downloads
from litefat_ros.settings import Settings

CALL = "cabins/infrared/truck11-01.mp4"


def get_call_stamps(states):
    return [state["stamp_s"] for state in states if "hand_at_ear" in state["causes"]]


@pytest.fixture
def released_models_directory(tmp_path):
    """A `models_dir` with only the face networks."""
    directory = tmp_path / "networks"
    directory.mkdir()
    for file_name in downloads.DETECTOR_FILE_NAME, downloads.LANDMARKER_FILE_NAME:
        (directory / file_name).write_bytes(downloads.load_network(file_name))
    return directory


@pytest.mark.parametrize("mirrored", [False, True])
def test_call_raises_cause_at_either_ear(data_directory, mirrored):
    states = run_monitor(load_recording(CALL), mirrored=mirrored)
    stamps_s = get_call_stamps(states)
    assert 4 <= stamps_s[0] <= 6
    assert stamps_s[-1] == states[-1]["stamp_s"]


@pytest.mark.parametrize(
    "name", ["infrared/truck01-04", "infrared/truck08-01", "infrared/truck12-01", "colour/hw-063-phone-short"]
)
def test_eating_reading_headrest_and_brief_touch_raise_no_cause(data_directory, name):
    assert not get_call_stamps(run_monitor(load_recording(f"cabins/{name}.mp4")))


def test_detect_hands_false_disables_cause(data_directory):
    assert not get_call_stamps(run_monitor(load_recording(CALL), detect_hands=False))


def test_hand_networks_run_seldom_and_never_during_closure(monkeypatch):
    step_times_s = []
    monkeypatch.setattr(HandTracker, "run_step", lambda *arguments: step_times_s.append(arguments[-1]))
    states = run_monitor(make_drowsy_frames())
    closed_stamps_s = [state["stamp_s"] for state in states if (state["eyes_closed_s"] or 0) > 0.2]
    assert 2 <= len(step_times_s) <= 1 + states[-1]["stamp_s"] / 1.5
    assert not [time_s for time_s in step_times_s if closed_stamps_s[0] < time_s < closed_stamps_s[-1] - 0.3]


@pytest.mark.parametrize("file_state", ["missing", "corrupt"])
def test_monitor_runs_without_hand_networks(released_models_directory, file_state):
    if file_state == "corrupt":
        (released_models_directory / downloads.PALM_DETECTOR_FILE_NAME).write_bytes(b"short")
    monitor = Monitor(Settings(models_dir=released_models_directory))
    assert run_monitor([(0, render_face())], monitor)[0]["status"] == "ok"
    assert (
        f"is {file_state}: `litefat models --dir {released_models_directory}`" in monitor.hand_error_message
    )
    assert not Monitor(Settings(models_dir=released_models_directory, detect_hands=False)).hand_error_message
    assert not Monitor().hand_error_message
    shutil.copytree(downloads.get_default_directory(), released_models_directory, dirs_exist_ok=True)
    assert not Monitor(Settings(models_dir=released_models_directory)).hand_error_message


def test_released_cache_starts_monitor_offline(released_models_directory, monkeypatch):
    monkeypatch.setattr(downloads, "get_default_directory", lambda: released_models_directory)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    assert "litefat models" in Monitor().hand_error_message


def test_analyze_counts_call_and_evaluate_scores_phone_label(data_directory, run_litefat, tmp_path):
    status, output, _ = run_litefat("analyze", data_directory / CALL)
    assert status == 0 and "calls 1" in output and "notice" in output
    labels_path = tmp_path / "labels.csv"
    labels_path.write_text(f"path,person,start,end,label\n{data_directory / CALL},a,0,9.4,phone\n")
    assert run_litefat("evaluate", labels_path, "--out", tmp_path / "out")[0] == 0
    counts = json.loads((tmp_path / "out" / "metrics.json").read_text())["alerts"]["hand_at_ear"]
    assert (counts["due"], counts["found"]) == (1, 1)


def test_missing_hand_networks_are_logged(released_models_directory, caplog):
    Monitor(Settings(models_dir=released_models_directory))
    assert "hand_at_ear is off" in caplog.text
