"""Results of release 0.2.0. alert_results is of a synthetic bag (closure from 7 to 9 s), with --start 1."""

import shutil

import pytest
from pytest import approx
from support.bags import EPOCH_S
from support.scenes import ROOT

from litefat_ros.recordings.results.conversion import SOURCE_SUFFIXES
from litefat_ros.recordings.results.directory import ResultsDirectory

RELEASED_DIRECTORY = ROOT / "test" / "released" / "0.2.0"


def load_results(path):
    results = ResultsDirectory(path)
    results.refresh_drives()
    return results


@pytest.fixture
def results_path(tmp_path):
    return shutil.copytree(RELEASED_DIRECTORY / "alert_results", tmp_path / "results")


@pytest.mark.parametrize("suffix", SOURCE_SUFFIXES)
def test_events_and_clips_are_read_from_any_format(results_path, tmp_path, suffix):
    for other_suffix in set(SOURCE_SUFFIXES) - {suffix}:
        (results_path / f"ann/bag{other_suffix}").unlink()
    (tmp_path / "clips/ann").mkdir(parents=True)
    (clip_path := tmp_path / "clips/ann/bag-0-00-08.0.mp4").touch()
    original_contents = {path: path.read_bytes() for path in (results_path / "ann").iterdir()}
    for results in load_results(results_path), load_results(results_path):  # the second reads the cache
        drive = results.drives["ann/bag"]
        (event,) = drive.alerts
        assert (event.event_type, event.level) == ("eyes_closed", "warning")
        assert (event.start_s, event.time_s, event.end_s, event.clip_start_s) == approx(
            (7, 8, 9, 3), abs=0.21
        )
        assert (results.find_clip(drive, event), drive.source.speed_topic) == (clip_path, "/speed")
        assert drive.epoch_s - EPOCH_S == approx(0, abs=86400 if suffix == ".html" else 0.1)  # local time
        assert set(results.read_signals(drive, 7, 9)["speed_mps"]) == (set() if suffix == ".html" else {20})
    assert {path: path.read_bytes() for path in (results_path / "ann").iterdir()} == original_contents


def test_drive_without_events_is_dated_by_its_file(tmp_path):
    results = load_results(shutil.copytree(RELEASED_DIRECTORY / "results", tmp_path / "results"))
    drive = results.drives["portrait.y4m"]
    assert (drive.events, drive.is_epoch_estimated, results.error_messages) == ([], True, [])
    assert drive.epoch_s == approx(1_700_000_000 - 2.9, abs=0.01)


def test_result_without_readable_format_is_reported(results_path):
    for suffix in SOURCE_SUFFIXES:
        (results_path / f"ann/bag{suffix}").unlink()
    assert load_results(results_path).error_messages == [
        "cannot read the results of ann/bag: no file has its events; run `litefat analyze` again"
    ]
