import errno
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from pytest import approx
from support.streams import encode_packets, make_moving_frames

from litefat_ros.camera.key_frames import KeyFrameDetector
from litefat_ros.camera.stream import StreamDecoder
from litefat_ros.recorder import buffer
from litefat_ros.recorder.buffer import MessageBuffer, RecordedMessage, RecordedTopic
from litefat_ros.recorder.event_recorder import EventRecorder
from litefat_ros.recorder.storage import EventDirectory
from litefat_ros.state import Alert, Cause, DriverState

TOPIC = RecordedTopic("/value", "std_msgs/msg/Empty", "")
SOUNDING = DriverState(alert=Alert.WARNING, fatigue_alert=Alert.WARNING, causes=Cause.EYES_CLOSED)


def create_message(time_s, data=b"x", is_key_frame=None):
    return RecordedMessage(TOPIC, time_s, round(time_s * 1e9), data, is_key_frame)


def record_drive(directory, duration_s, alert_intervals_s, quota_bytes=10**9, key_frame_period=None):
    """Return the recorder, and the first and last time in each finished file."""
    recorder = EventRecorder(EventDirectory(directory, quota_bytes))
    for index in range(10 * duration_s):
        now_s = index / 10
        is_key_frame = key_frame_period and index % key_frame_period == 0
        recorder.add_message(create_message(now_s, is_key_frame=is_key_frame))
        is_sounding = any(start_s <= now_s <= end_s for start_s, end_s in alert_intervals_s)
        recorder.observe_state(now_s, SOUNDING if is_sounding else DriverState(alert=Alert.NOTICE))
    recorder.close()
    intervals_s = []
    for path in sorted(directory.glob("litefat-*-eyes_closed.mcap")):
        with path.open("rb") as file:
            times_s = [message.log_time / 1e9 for _, _, message in make_reader(file).iter_messages()]
        intervals_s.append(approx((times_s[0], times_s[-1]), abs=0.15))
    return recorder, intervals_s


@pytest.mark.parametrize(
    ("alert_intervals_s", "expected_intervals_s"),
    [
        ([], []),
        ([(20, 22)], [(10, 27)]),
        ([(20, 22), (26, 27)], [(10, 32)]),
        ([(20, 22), (50, 51)], [(10, 27), (40, 56)]),
        ([(20, 140)], [(10, 80)]),
        ([(20, 76), (78, 79)], [(10, 78), (68, 84)]),
        ([(148, 149)], [(138, 149.9)]),
    ],
    ids=["none", "one", "overlapping", "separate", "long", "new alert at the limit", "shutdown"],
)
def test_file_covers_its_alerts(tmp_path, alert_intervals_s, expected_intervals_s):
    assert expected_intervals_s == record_drive(tmp_path, 150, alert_intervals_s)[1]


def test_video_stream_starts_at_key_frame_before_window(tmp_path):
    assert record_drive(tmp_path, 50, [(30, 31)], key_frame_period=170)[1] == [(17, 36)]


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_key_frame_without_parameter_sets_is_made_decodable(codec):
    contents = [content for _, content in encode_packets(make_moving_frames(12), codec, 6)]
    detector = KeyFrameDetector()
    start_packets = [detector.get_start_packet(content) for content in contents]
    assert [index for index, packet in enumerate(start_packets) if packet] == [0, 6]
    bare_key_frame = contents[6][contents[6].rindex(b"\0\0\1") :]
    decoder, packets = StreamDecoder(codec), [detector.get_start_packet(bare_key_frame), *contents[7:]]
    frames = [frame for index, packet in enumerate(packets) for frame in decoder.decode(packet, (index,))]
    assert len(frames + decoder.flush()) == 6


def test_quota_removes_only_oldest_own_files_and_files_are_private(tmp_path):
    (foreign_path := tmp_path / "a.mcap").write_bytes(bytes(10**5))
    (link_path := tmp_path / "litefat-000000-20200101T000000Z-requested.mcap").symlink_to(foreign_path)
    record_drive(tmp_path, 30, [(20, 21)])
    (first_path,) = tmp_path.glob("*eyes_closed.mcap")
    assert first_path.stat().st_mode & 0o777 == 0o600
    record_drive(tmp_path, 90, [(20, 21), (50, 51), (80, 81)], 2.5 * first_path.stat().st_size)
    assert sorted(path.name[8:14] for path in tmp_path.glob("*eyes_closed*")) == ["000003", "000004"]
    assert foreign_path.exists() and link_path.exists()


def test_full_disk_is_reported_and_partial_file_is_kept(tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    recorder, intervals_s = record_drive(tmp_path, 30, [(20, 21)])
    assert "No space left" in recorder.writer.error_message
    assert (intervals_s, len(list(tmp_path.glob("*.partial")))) == ([], 1)


@given(st.lists(st.tuples(st.floats(0, 3), st.integers(0, 900), st.sampled_from([None, False, True]))))
def test_buffer_stays_within_memory_limit(steps):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(buffer, "MAX_BUFFER_BYTES", 800)
        message_buffer, now_s = MessageBuffer(10), 0.0
        for step_s, size_bytes, is_key_frame in steps:
            message_buffer.add_message(
                create_message(now_s := now_s + step_s, bytes(size_bytes), is_key_frame)
            )
            stored_bytes = sum(len(message.data) for message in message_buffer.get_messages())
            assert stored_bytes == message_buffer.size_bytes <= 800
