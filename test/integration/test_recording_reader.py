"""The reader of every command gives the original frames at the original times, or reports what it lacks."""

import json
import struct
from contextlib import ExitStack

import numpy as np
import pytest
from pytest import approx
from support import bags, scenes
from support import recording_cases as cases
from support.scenes import DROWSY_EVENTS, FPS, make_drowsy_frames, summarize_events

from litefat_ros.datasets.label_csv import read_label_csv
from litefat_ros.errors import CorruptRecordingError, RecordingError
from litefat_ros.recordings.readers.input_streams import SpeedEvent, TickEvent
from litefat_ros.recordings.readers.paths import is_recording, sort_parts, walk_inputs
from litefat_ros.recordings.replay import AnalysisOptions, open_recording

# The grey level of each frame identifies it.
FRAMES = scenes.make_frames(*(np.full((32, 32, 3), 40 + index, np.uint8) for index in range(144)))


def read_frames(path, **options):
    """Return the (time, grey level) of each frame, and the error message that follows them."""
    frames = []
    with ExitStack() as stack:
        try:
            for time_s, image in open_recording(path, AnalysisOptions(**options), stack).read_frames():
                frames.append((time_s, image.mean()))
        except CorruptRecordingError as error:
            return frames, str(error)
    return frames, ""


def assert_frames_equal(actual, expected):
    assert [time_s for time_s, _ in actual] == approx([time_s for time_s, _ in expected], abs=0.012)
    assert [level for _, level in actual] == approx([image.mean() for _, image in expected], abs=4)


def get_file_stats(directory):
    return {path: path.stat().st_mtime_ns for path in directory.rglob("*")}


@pytest.mark.parametrize("name", cases.CASES)
def test_case_gives_original_frames_and_is_not_modified(tmp_path, name):
    path = cases.CASES[name](tmp_path, FRAMES)
    file_stats = get_file_stats(tmp_path)
    for start_s, end_s in ((0, 99), (5.1, 7.5)):
        frames, error_message = read_frames(path, start_s=start_s, end_s=end_s)
        assert error_message == ""
        assert_frames_equal(frames, [frame for frame in FRAMES if start_s <= frame[0] <= end_s])
    assert get_file_stats(tmp_path) == file_stats


@pytest.mark.parametrize("listed_count", [12, 0])
@pytest.mark.parametrize("index", [0, 5, 11])
def test_missing_split_is_reported_and_times_are_kept(tmp_path, index, listed_count):
    bag = cases.write_splits(tmp_path, FRAMES, listed_count=listed_count)
    (bag / f"drive_{index}.mcap").unlink()
    frames, error_message = read_frames(bag)
    if listed_count or index == 5:
        assert f"missing drive_{index}.mcap" in error_message or "split after drive_4.mcap" in error_message
        assert_frames_equal(frames, FRAMES[: 12 * index] + FRAMES[12 * index + 12 :])
        assert read_frames(bag, end_s=0.1)[1] == error_message
    assert len(frames) == 132


def test_bag_without_any_split_is_an_error(run_analyze, tmp_path):
    bag = cases.write_splits(tmp_path, FRAMES[:2])
    for file in bag.glob("*.mcap"):
        file.unlink()
    assert [path for path in walk_inputs(tmp_path) if is_recording(path)] == [bag]
    assert "missing drive_0.mcap, drive_1.mcap" in run_analyze(bag, expected_status=1)[1]


def test_directory_walk_skips_auxiliary_files_of_bags(tmp_path):
    for name in ("a.db3", "a.db3-wal", "a.db3-shm", "b.mcap", "b.mcap.zstd", "c.bag.active"):
        (tmp_path / name).touch()
    assert [path.name for path in walk_inputs(tmp_path)] == ["a.db3", "b.mcap.zstd", "c.bag.active"]


def test_unclosed_ros1_bag_is_read_and_reported(tmp_path):
    path = cases.write_renamed_file(tmp_path, FRAMES, "ros1", "a.bag.active")
    content = bytearray(path.read_bytes())
    offset = content.index(b"index_pos=") + len("index_pos=")
    (index_position,) = struct.unpack_from("<Q", content, offset)
    content[offset : offset + 8] = bytes(8)
    path.write_bytes(content[:index_position])
    frames, error_message = read_frames(path)
    assert "a.bag.active has no valid index" in error_message
    assert_frames_equal(frames, FRAMES)


def test_error_names_encoding_of_unsupported_image_topic(tmp_path):
    path = cases.write_mcap(tmp_path, [], extra_encoding="json")
    with pytest.raises(RecordingError, match="no image topic.*sensor_msgs/msg/Image as json"):
        read_frames(path)


@pytest.mark.parametrize("use_chunking", [True, False])
def test_speeds_stay_interleaved_with_frames_during_stall(tmp_path, use_chunking):
    get_log_time = cases.create_stall_function(5, 2)
    path = cases.write_mcap(
        tmp_path, FRAMES, get_log_time=get_log_time, has_speed=True, use_chunking=use_chunking
    )
    with ExitStack() as stack:
        recording = open_recording(path, AnalysisOptions(speed_topic="/speed"), stack)
        events = list(recording.timed_stream)
    speeds = [(time_s, event) for time_s, event in events if isinstance(event, SpeedEvent)][:-1]
    assert [time_s for time_s, _ in speeds] == approx([time_s for time_s, _ in FRAMES], abs=1.01 / FPS)
    assert {event.velocity.speed_mps for _, event in speeds} == {20.0} and not recording.read_errors
    assert sum(isinstance(event, TickEvent) for _, event in events) == 1


def test_outage_of_camera_that_stamps_by_frame_count_remains_a_gap(tmp_path):
    path = cases.write_mcap(tmp_path, FRAMES, get_log_time=lambda time_s: time_s + 3 * (time_s > 4))
    assert read_frames(path)[0][-1][0] == approx(FRAMES[-1][0] + 3, abs=0.25)


def test_interval_is_on_time_base_after_recorder_clock_is_set(tmp_path):
    path = cases.write_mcap(tmp_path, FRAMES, get_log_time=lambda time_s: time_s + 1e6 * (time_s > 2))
    assert_frames_equal(read_frames(path, start_s=5.1, end_s=7.5)[0], FRAMES[77:113])


def test_stalled_bag_gives_states_of_unstalled_bag(run_analyze, tmp_path):
    expected_states = run_analyze(cases.write_mcap(tmp_path, make_drowsy_frames()))[0]
    assert run_analyze(cases.CASES["stall_of_1_s_in_5"](tmp_path, make_drowsy_frames()))[0] == expected_states


@pytest.mark.parametrize(("suffix", "options"), [("ros1", {}), ("avi", {"codec": "mpeg4"})])
def test_join_option_keeps_closure_across_parts(run_litefat, tmp_path, suffix, options):
    (directory := tmp_path / "parts").mkdir()
    cases.write_playlist(directory, make_drowsy_frames(), suffix, **options).unlink()
    inputs = sorted(directory.iterdir()) if suffix == "ros1" else [directory]
    assert run_litefat("analyze", "--join", *inputs, "--out", tmp_path / "out.jsonl")[0] == 0
    states = scenes.read_jsonl(tmp_path / "out.jsonl")
    assert (len(states), summarize_events(states)) == (150, DROWSY_EVENTS)
    assert scenes.find_first_stamp(states, alert="warning") - states[0]["stamp_s"] == approx(8, abs=0.15)


@pytest.mark.parametrize("suffix", ["ros1", "mkv"])
@pytest.mark.parametrize("content", [None, b"invalid"])
def test_unreadable_part_is_reported_and_other_parts_are_read(tmp_path, suffix, content):
    playlist = cases.write_playlist(tmp_path, FRAMES, suffix)
    (part := next(tmp_path.glob("part11.*"))).unlink()
    if content:
        part.write_bytes(content)
    frames, error_message = read_frames(playlist)
    assert part.name in error_message
    assert_frames_equal(frames, FRAMES[:132])


def test_overlap_of_joined_bags_is_read_once_and_reported(tmp_path):
    cases.write_storage_file(tmp_path / "b.bag", FRAMES[:80], "ros1")
    cases.write_storage_file(tmp_path / "a.bag", FRAMES[60:], "ros1")
    (tmp_path / "a.m3u").write_text("a.bag\nb.bag")
    frames, error_message = read_frames(tmp_path / "a.m3u")
    assert "a.bag overlaps" in error_message
    assert_frames_equal(frames, FRAMES)


def test_video_and_bag_cannot_be_joined(tmp_path):
    cases.write_storage_file(tmp_path / "a.bag", FRAMES[:2], "ros1")
    scenes.write_video(tmp_path / "b.mkv", FRAMES[:2])
    (tmp_path / "a.m3u").write_text("a.bag\nb.mkv")
    with pytest.raises(RecordingError, match="cannot join"):
        read_frames(tmp_path / "a.m3u")


@pytest.mark.parametrize("names", [("GOPR0001", "GP010001"), ("a9999", "a0001"), ("b", "a")])
def test_explicit_order_of_parts_is_kept(tmp_path, names):
    assert [path.name for path in sort_parts([tmp_path / name for name in names])] == list(names)


def test_check_evaluate_and_dataset_share_time_base_and_report_missing_split(run_litefat, tmp_path):
    bag = cases.write_splits(tmp_path, make_drowsy_frames(), name=cases.LYRICAL_NAME)
    (labels := tmp_path / "labels.csv").write_text("path,person,start,end,label\ndrive,a,7,9,eyes_closed\n")
    (sample,) = read_label_csv(labels).samples
    expected_times_s = [time_s for time_s, _ in make_drowsy_frames()]
    assert [time_s for time_s, _ in sample.read_frames(0)] == approx(expected_times_s, abs=1e-5)

    next(bag.glob("11_*")).unlink()
    with pytest.raises(CorruptRecordingError, match="is missing 11_drive"):
        list(sample.read_frames(0))
    for arguments in (("check", bag), ("evaluate", labels, "--out", tmp_path / "out")):
        status, output, errors = run_litefat(*arguments)
        assert status == 1 and output and "is missing 11_drive" in errors
    metrics = json.loads((tmp_path / "out" / "metrics.json").read_text())
    closures = metrics["alerts"]["eyes_closed"]
    assert (closures["found"], metrics["alerts"]["false_alerts"], len(metrics["left_out"])) == (1, 0, 1)


def test_label_after_end_of_bag_is_an_error(run_litefat, tmp_path):
    bags.write_bag(tmp_path / "drive", FRAMES[:9], jpeg=True)
    (labels := tmp_path / "labels.csv").write_text("path,person,start,end,label\ndrive,a,7,9,eyes_closed\n")
    status, _, errors = run_litefat("evaluate", labels, "--out", tmp_path / "out")
    assert status == 1 and "before its label at 7 s" in errors
