import json
import shutil
import subprocess
import sys

import pytest
from pytest import approx
from support.scenarios import CLOSED, DOWN, YAWN, DriveScenario

from litefat_ros.datasets.dataset import LabeledEvent
from litefat_ros.evaluation.alerts import score_alerts
from litefat_ros.settings import Settings
from litefat_ros.state import Alert, Cause, DriverState, Eyes


def score_scenario(segments, *events):
    states = DriveScenario().repeat_segments(sum(duration_s for duration_s, *_ in segments), *segments).states
    score = score_alerts(events, states, Settings())
    return score.build_report(), [
        (error.error_type, error.cause, round(error.start_s)) for error in score.errors
    ]


def test_closure_is_matched_with_delay_and_unlabelled_closure_is_false_alert():
    report, errors = score_scenario(
        [(5,), (2, CLOSED), (20,), (2, CLOSED), (7,)],
        LabeledEvent(Cause.EYES_CLOSED, 5, 7),
        LabeledEvent(Cause.EYES_CLOSED, 15, 17),
    )
    assert (report["eyes_closed"]["found"], report["eyes_closed"]["missed"]) == (1, 1)
    assert report["eyes_closed"]["median_delay_s"] == approx(1, abs=0.1)
    assert report["false_alerts_per_hour"] == approx(100, rel=0.01)
    assert [(error_type, time_s) for error_type, _, time_s in errors] == [
        ("published as open", 15),
        ("missed", 15),
        ("false alert", 28),
    ]


def test_glance_below_warning_threshold_is_detected_and_not_missed():
    report, errors = score_scenario(
        [(2,), (1.5, DOWN), (5,), (5.5, DOWN)],
        LabeledEvent(Cause.LOOKING_AWAY, 2, 3.5),
        LabeledEvent(Cause.LOOKING_AWAY, 8.5, 14),
    )
    assert [report["looking_away"][name] for name in ("events", "noticed", "due", "found")] == [2, 2, 1, 1]
    assert not errors


@pytest.mark.parametrize(
    ("cause", "is_certain", "false_alerts", "wrong_cause_alerts", "duration_s"),
    [
        (Cause.LOOKING_AWAY, True, 0, 1, 10),
        (Cause.YAWNING, True, 1, 0, 10),
        (Cause.LOOKING_AWAY, False, 0, 0, 8),
    ],
)
def test_alert_during_other_event_is_classified_by_that_event(
    cause, is_certain, false_alerts, wrong_cause_alerts, duration_s
):
    report, _ = score_scenario([(3,), (2, CLOSED), (5,)], LabeledEvent(cause, 3, 5, is_certain))
    assert (report["false_alerts"], report["wrong_cause_alerts"]) == (false_alerts, wrong_cause_alerts)
    assert 60 * report["minutes"] == approx(duration_s, abs=0.1)


@pytest.mark.parametrize(
    ("end_s", "open_time_s", "warning_time_s", "microsleep_count", "expected_errors"),
    [
        (4, 2.2, 3.8, 1, []),
        (4, 3.8, 3.0, 1, []),
        (4, 2.4, 3.0, 1, ["published as open"]),
        (4, 0.0, 3.9, 1, ["late"]),
        (4, 0.0, 3.0, 0, ["not counted"]),
        (3.25, 0.0, 9.0, 0, ["missed"]),
        (3.2, 0.0, 9.0, 0, []),
    ],
)
def test_closure_errors(end_s, open_time_s, warning_time_s, microsleep_count, expected_errors):
    states = [
        DriverState(index / 10, eyes=Eyes.OPEN if index / 10 == open_time_s else Eyes.CLOSED)
        for index in range(50)
    ]
    for state in states[round(10 * warning_time_s) :]:
        state.alert = state.fatigue_alert = Alert.WARNING
        state.causes, state.microsleep_count = Cause.EYES_CLOSED, microsleep_count
    score = score_alerts([LabeledEvent(Cause.EYES_CLOSED, 2, end_s)], states, Settings())
    report = score.build_report()["eyes_closed"]
    assert [error.error_type for error in score.errors] == expected_errors
    assert report["published_open"] == 1 - report["noticed"] == expected_errors.count("published as open")
    assert report["warned_on_time"] == report["found"] - expected_errors.count("late")
    assert report["counted"] == microsleep_count


def test_yawn_counted_twice_gives_one_false_yawn():
    report, errors = score_scenario(
        [(1,), (2, YAWN), (1,), (2, YAWN), (3,)], LabeledEvent(Cause.YAWNING, 1, 6)
    )
    assert (report["yawning"]["found"], errors) == (1, [("false yawn", Cause.YAWNING, 5)])


@pytest.fixture
def dataset_directory(short_video, tmp_path):
    shutil.copy(short_video, tmp_path / "a.mkv")
    return tmp_path


def test_label_csv_is_scored_without_train_extra(dataset_directory):
    (dataset_directory / "labels.csv").write_text(
        "My drive;\nPath;Person;Start_s;End_s;Kind;Sure\n"
        "a.mkv;x;1;4;Yawn;\na.mkv;x;4;10;normal;yes\n;;\na.mkv;x;7;9;Eyes closed;Yes\na.mkv;x;4,5;6;closed;\n"
    )
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'sklearn', 'scipy', 'matplotlib'])); "
        "from litefat_ros.cli.main import main; sys.exit(main())"
    )
    command = [
        sys.executable,
        "-c",
        code,
        "evaluate",
        dataset_directory / "labels.csv",
        "--out",
        dataset_directory / "out",
    ]
    assert "a.mkv, 4.5 to 6.0 s: missed, eyes_closed" in subprocess.check_output(command, text=True)
    metrics = json.loads((dataset_directory / "out" / "metrics.json").read_text())
    alerts = metrics["alerts"]["by_person"]["x"]
    assert (alerts["eyes_closed"]["found"], alerts["yawning"]["found"], alerts["false_alerts"]) == (1, 1, 0)
    assert metrics["accuracy"] == 1


def test_directory_of_csv_files_is_scored_per_event_and_per_frame(run_litefat, dataset_directory):
    shutil.copy(dataset_directory / "a.mkv", dataset_directory / "loose.mkv")
    (dataset_directory / "videos.csv").write_text(
        "path,person,events_labelled\na.mkv,x,yes\nloose.mkv,y,no\n"
    )
    (dataset_directory / "events.csv").write_text(
        "path,kind,start_s,end_s,sure\na.mkv,yawn,1,4,yes\na.mkv,phone,1,9,yes\n"
    )
    (dataset_directory / "eyes.csv").write_text(
        "path,time_s,label\nloose.mkv,8,closed\nloose.mkv,8.2,open\nloose.mkv,6,open"
    )
    assert run_litefat("evaluate", dataset_directory, "--out", dataset_directory / "out")[0] == 0
    metrics = json.loads((dataset_directory / "out" / "metrics.json").read_text())
    assert [(error["path"], error["error"]) for error in metrics["alerts"]["errors"]] == [
        ("a.mkv", "false alert")
    ]
    frames = metrics["eye_frames"]["by_person"]["y"]
    assert (frames["open"]["called_closed"], frames["closed"]["called_closed"]) == (0.5, 1)

    (dataset_directory / "events.csv").write_text("path,kind,start_s,end_s\nb.mkv,yawn,1,4\na.mkv,nap,1,4\n")
    status, _, errors = run_litefat("evaluate", dataset_directory, "--out", dataset_directory / "out")
    assert status == 1 and "row 2: b.mkv is not listed in" in errors and "row 3: label is 'nap'" in errors
