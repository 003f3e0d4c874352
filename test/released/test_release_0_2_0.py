"""Files that release 0.2.0 (commit 25408a3) wrote or shipped still load. Never regenerate 0.2.0/.

These tests use only the `litefat` command, `Monitor` and `Settings`, so internal renames do not affect them.
"""

import hashlib
import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from skimage.data import astronaut
from support import scenes

from litefat_ros.monitor import Monitor
from litefat_ros.settings import Settings

RELEASE_DIRECTORY = Path(__file__).parent / "0.2.0"
NODE_ONLY_PARAMETERS = "autostart", "speed_topic"
VIDEO_SHA256_PREFIX = "782d488dfdd3"
VIDEO_MTIME_NS = 1_700_000_000 * 10**9
TRAIN_ARGUMENTS = "train", "labels.csv", "--init", "init.safetensors", "--epochs", 3, "--split", "none"
BATCH_ARGUMENTS = "analyze", "drives/portrait.y4m", "--config", "models.yaml", "--out", "results"
FORMAT_ARGUMENTS = "--format", "jsonl", "--format", "html"


def write_input_video(path):
    """Writes 3 s of the demo's portrait as uncompressed grayscale Y4M, at 10 fps.

    A run's identity hashes this file, and a batch result's signature holds its size and mtime. It is made
    by array slicing alone, so its bytes do not depend on a codec, a network or floating-point arithmetic.
    """
    portrait = astronaut()[:, :, 1]
    frames = [portrait[10:250, 65 + index % 4 : 385 + index % 4].tobytes() for index in range(30)]
    content = b"FRAME\n".join([b"YUV4MPEG2 W320 H240 F10:1 Ip A1:1 Cmono\n", *frames])
    assert hashlib.sha256(content).hexdigest().startswith(VIDEO_SHA256_PREFIX), "astronaut() has changed"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    os.utime(path, ns=(VIDEO_MTIME_NS, VIDEO_MTIME_NS))


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def read_checkpoint_progress(path):
    """Reads the `progress` metadata from a safetensors header: an 8-byte length, then JSON."""
    content = Path(path).read_bytes()
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    return json.loads(header["__metadata__"]["progress"])


def select_stored_keys(actual, expected):
    """Drops the keys that a later release added."""
    return {key: actual[key] for key in expected}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Runs each test in a copy of the stored files, which refer to each other by relative path."""
    monkeypatch.chdir(shutil.copytree(RELEASE_DIRECTORY, tmp_path / "release"))
    write_input_video(Path("drives/portrait.y4m"))


def test_state_bag_converts_to_stored_jsonl(run_litefat):
    status, _, errors = run_litefat("analyze", "states.mcap", "--out", "actual.jsonl")
    assert (status, errors) == (0, "")
    for actual, expected in zip(read_jsonl("actual.jsonl"), read_jsonl("states.jsonl"), strict=True):
        assert select_stored_keys(actual, expected) == expected


def test_parameter_file_loads_without_warnings(run_litefat):
    status, _, errors = run_litefat("analyze", "drives/portrait.y4m", "--config", "parameters.yaml")
    assert (status, errors) == (0, "")


def test_settings_accept_every_stored_parameter():
    values = yaml.safe_load(Path("parameters.yaml").read_text())["/**/driver_monitor"]["ros__parameters"]
    expected = {name: value for name, value in values.items() if name not in NODE_ONLY_PARAMETERS}
    settings = Settings(**expected)
    np.testing.assert_equal({name: getattr(settings, name) for name in expected}, expected)


def test_model_files_detect_yawn_and_microsleep():
    monitor = Monitor(Settings(model="model.litefat", eye_model="model.eyes"))
    states = [monitor.update(image, stamp_s).as_dict() for stamp_s, image in scenes.make_drowsy_frames()]
    assert (states[-1]["yawn_count"], states[-1]["microsleep_count"]) == (1, 1)


def test_model_file_initializes_training(run_litefat):
    pytest.importorskip("torch", reason="the train extra is not installed")
    status, _, errors = run_litefat(
        "train", "labels.csv", "--init", "model.litefat", "--epochs", 1, "--split", "none", "--out", "new_run"
    )
    assert status == 0, errors


def test_interrupted_run_resumes(run_litefat):
    pytest.importorskip("torch", reason="the train extra is not installed")
    (stored_loss,) = read_checkpoint_progress("run/checkpoint.safetensors")["losses"]
    # Training is deterministic, so a restart from epoch 0 would reproduce stored_loss. A marker would not.
    checkpoint, marker = Path("run/checkpoint.safetensors"), "9" * (len(repr(stored_loss)) - 2) + ".0"
    checkpoint.write_bytes(checkpoint.read_bytes().replace(repr(stored_loss).encode(), marker.encode()))

    status, _, errors = run_litefat(*TRAIN_ARGUMENTS, "--out", "run")

    assert status == 0, errors
    losses = read_checkpoint_progress(checkpoint)["losses"]
    assert (len(losses), losses[0]) == (3, float(marker))
    assert Path("run/split.json").read_text() == (RELEASE_DIRECTORY / "run/split.json").read_text()


def test_interrupted_run_exports_loadable_model(run_litefat):
    pytest.importorskip("torch", reason="the train extra is not installed")
    status, _, errors = run_litefat("export", "run", "--out", "exported.litefat")
    assert status == 0, errors
    with zipfile.ZipFile("exported.litefat") as archive:
        assert json.loads(archive.read("model.json"))["options"]["channels"] == 2
    status, _, errors = run_litefat("analyze", "drives/portrait.y4m", "--model", "exported.litefat")
    assert (status, errors) == (0, "")


def test_batch_rerun_replaces_result_of_released_monitor_once(run_litefat):
    pytest.importorskip("distributed", reason="the fleet extra is not installed")
    result_paths = sorted(Path("results").glob("portrait.y4m.*"))
    stored_totals = json.loads(Path("results/portrait.y4m.summary.json").read_text())["totals"]
    Path("results/fleet.html").unlink()

    mtimes_ns = [[path.stat().st_mtime_ns for path in result_paths]]
    for _ in range(2):
        status, _, errors = run_litefat(*BATCH_ARGUMENTS, *FORMAT_ARGUMENTS)
        assert (status, errors, len(result_paths)) == (0, "", 3)
        mtimes_ns.append([path.stat().st_mtime_ns for path in result_paths])

    assert all(stored < first == second for stored, first, second in zip(*mtimes_ns, strict=True))
    totals = json.loads(Path("results/portrait.y4m.summary.json").read_text())["totals"]
    assert select_stored_keys(totals, stored_totals) == stored_totals
    assert "portrait.y4m.html" in Path("results/fleet.html").read_text()
