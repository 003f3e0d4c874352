"""Recording formats of real cameras. Each must give the same events and times as the source frames."""

import resource
import subprocess
import sys
from fractions import Fraction
from functools import cache
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from support import bags, encodings, scenes, streams
from support.scenes import (
    DROWSY_EVENTS,
    FPS,
    find_first_stamp,
    get_value_sequence,
    make_drowsy_frames,
    render_face,
    summarize_events,
)

from litefat_ros import messages
from litefat_ros.camera.decoder import CameraDecoder
from litefat_ros.camera.image_messages import ImageDecoder
from litefat_ros.errors import ImageError
from litefat_ros.monitor import Monitor
from litefat_ros.recordings.readers.video import read_video
from litefat_ros.visualization.time_format import format_duration, parse_time


def assert_expected_events(states):
    assert summarize_events(states) == DROWSY_EVENTS
    assert find_first_stamp(states, alert="warning") - states[0]["stamp_s"] == approx(8, abs=0.15)


@cache
def get_packets(codec, b_frame_count=0):
    return streams.encode_packets(make_drowsy_frames(), codec, b_frame_count=b_frame_count)


def write_packet_bag(path, codec, packets, message_type=messages.FFMPEG_PACKET):
    records = [
        ("/cam", time_s, streams.create_packet_message(message_type, codec, bags.EPOCH_S + time_s, data))
        for time_s, data in packets
    ]
    return bags.write_records(path, records)


def write_tracks(path, *tracks, codec="libx264", pixel_aspect_ratio=None, **options):
    with av.open(str(path), "w", options=options) as video:
        video_streams = [video.add_stream(codec, FPS) for _ in tracks]
        for video_stream, frames in zip(video_streams, tracks, strict=True):
            encoder = video_stream.codec_context
            encoder.height, encoder.width = frames[0][1].shape[:2]
            encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
            encoder.options = {} if codec == "mjpeg" else {"preset": "ultrafast", "g": "15"}
            encoder.bit_rate = 4_000_000
            if pixel_aspect_ratio:
                encoder.sample_aspect_ratio = pixel_aspect_ratio
        for video_stream, frames in zip(video_streams, tracks, strict=True):
            for _, image in frames:
                video.mux(video_stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
            video.mux(video_stream.encode())
    return path


@pytest.mark.parametrize("codec", streams.ENCODERS)
@pytest.mark.parametrize("message_type", streams.PACKET_MESSAGE_TYPES)
def test_video_packet_bag_gives_expected_events(run_analyze, tmp_path, message_type, codec):
    states, _ = run_analyze(write_packet_bag(tmp_path / "a", codec, get_packets(codec), message_type))
    assert (len(states), get_value_sequence(states, "status")) == (150, ["ok"])
    assert_expected_events(states)


@pytest.mark.parametrize("codec", streams.ENCODERS)
def test_reordered_frames_keep_their_timestamps(codec):
    decoder = CameraDecoder()
    packet_messages = [
        streams.create_packet_message(messages.FFMPEG_PACKET, codec, *packet)
        for packet in get_packets(codec, 2)
    ]
    frames = [
        frame for message in packet_messages for frame in decoder.decode_message(message)
    ] + decoder.flush()
    assert [frame.header.stamp_s for frame in frames] == approx(
        [time_s for time_s, _ in make_drowsy_frames()], abs=1e-6
    )


@pytest.mark.parametrize("codec", streams.ENCODERS)
@settings(max_examples=12)
@given(st.integers(0, 20), st.integers(22, 58))
def test_decoding_resumes_at_next_key_frame_after_late_start_or_packet_loss(codec, start_index, lost_index):
    decoder, decoded_indices = CameraDecoder(), []
    for index, packet in list(enumerate(get_packets(codec)))[start_index:75]:
        for frame in (
            decoder.decode_message_deferring_errors(
                streams.create_packet_message(messages.FFMPEG_PACKET, codec, *packet)
            )
            if index != lost_index
            else ()
        ):
            try:
                frame.load_image(1.0)
                decoded_indices.append(round(frame.header.stamp_s * FPS))
            except ImageError as error:
                assert "key frame" in str(error)
    first_index, resume_index = -(-start_index // FPS) * FPS, (lost_index // FPS + 1) * FPS
    assert decoded_indices == [
        index for index in range(first_index, 75) if not lost_index <= index < resume_index
    ]


def test_packet_loss_reports_fault_and_later_microsleep_is_detected(run_analyze, tmp_path):
    states, errors = run_analyze(
        write_packet_bag(tmp_path / "a", "h264", get_packets("h264")[:80] + get_packets("h264")[81:]),
        expected_status=1,
    )
    assert "cannot be decoded" in errors
    assert get_value_sequence(states, "status") == ["ok", "fault", "ok"]
    assert_expected_events(states)


@pytest.mark.parametrize(
    ("size", "pixel_aspect_ratio"), [((640, 240), Fraction(1, 2)), ((320, 480), Fraction(2))]
)
def test_non_square_pixels_are_rescaled(run_analyze, tmp_path, size, pixel_aspect_ratio):
    path = write_tracks(
        tmp_path / "a.mp4",
        [(time_s, cv2.resize(image, size)) for time_s, image in make_drowsy_frames()],
        pixel_aspect_ratio=pixel_aspect_ratio,
    )
    assert next(read_video(path)).to_bgr().shape == (480, 640, 3)
    assert_expected_events(run_analyze(path)[0])


def test_video_with_non_utf8_metadata_is_read(tmp_path):
    path = write_tracks(tmp_path / "a.mkv", make_drowsy_frames()[:9])
    content = path.read_bytes()
    assert b"Lavf" in content
    path.write_bytes(content.replace(b"Lavf", "Café".encode("latin-1")))
    assert len(list(read_video(path))) == 9


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.avi", "mjpeg")])
def test_corrupt_frame_is_reported_and_remaining_frames_are_read(run_analyze, tmp_path, name, codec):
    path = write_tracks(tmp_path / name, make_drowsy_frames(), codec=codec)
    with av.open(str(path)) as video:
        offset = [packet.pos for packet in video.demux()][80]
    content = bytearray(path.read_bytes())
    content[offset + 300 : offset + 812] = bytes(512)
    path.write_bytes(content)
    states, errors = run_analyze(path, expected_status=1)
    assert "corrupt" in errors and states[-1]["stamp_s"] > 9.8
    assert_expected_events(states)


def test_corrupt_bag_message_is_reported_and_remaining_messages_are_read(run_analyze, tmp_path):
    records = bags.create_jpeg_records(make_drowsy_frames())
    records[80] = (*records[80][:2], b"\0\1\0\0 not a message")
    states, errors = run_analyze(bags.write_records(tmp_path / "a", records), expected_status=1)
    assert "cannot be read" in errors and get_value_sequence(states, "status") == ["ok", "fault", "ok"]
    assert_expected_events(states)


@pytest.mark.parametrize("codec", streams.ENCODERS)
def test_elementary_stream_uses_header_frame_rate(run_analyze, tmp_path, codec):
    (path := tmp_path / f"a.{codec}").write_bytes(b"".join(data for _, data in get_packets(codec)))
    assert_expected_events(run_analyze(path)[0])


def test_stream_option_selects_one_of_two_video_streams(run_analyze, tmp_path):
    road_frames = scenes.make_frames(*(scenes.render_empty_image(index, (48, 64)) for index in range(150)))
    path = write_tracks(tmp_path / "a.mp4", road_frames, make_drowsy_frames())
    assert "--stream from 0 (64x48), 1 (640x480)" in run_analyze(path, expected_status=1)[1]
    assert_expected_events(run_analyze(path, "--stream", 1)[0])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_single_frame_stream_is_ignored(run_analyze, tmp_path, name):
    assert_expected_events(
        run_analyze(write_tracks(tmp_path / name, [(0, scenes.render_empty_image())], make_drowsy_frames()))[
            0
        ]
    )


def test_transport_stream_timestamp_wraparound_is_handled(run_analyze, tmp_path):
    assert_expected_events(
        run_analyze(write_tracks(tmp_path / "a.ts", make_drowsy_frames(), output_ts_offset="95437"))[0]
    )


def encode_raw_mjpeg(image):
    data = encodings.make_compressed_message(image).data
    return SimpleNamespace(
        **vars(encodings.make_raw_message(image, "yuv422")) | {"data": data.ljust(640 * 480 * 2, b"\0")}
    )


def create_padded_encoder(get_padding):
    return lambda image: SimpleNamespace(
        format="jpeg", data=encodings.make_compressed_message(image).data + get_padding()
    )


@pytest.mark.parametrize(
    "encode",
    [
        encode_raw_mjpeg,
        lambda image: encodings.make_raw_message(image, "nv24"),
        lambda image: encodings.make_compressed_message(image, ".tiff", "bgr8; tiff compressed bgr8"),
        create_padded_encoder(lambda: bytes(9000)),
        create_padded_encoder(lambda: encodings.make_compressed_message(render_face(3)).data[5000:-3000]),
    ],
    ids=["raw_mjpeg", "nv24", "tiff", "zeros", "stale bytes"],
)
def test_camera_driver_encodings_decode_without_warnings(encode, capfd):
    decoded = ImageDecoder().decode(encode(render_face()))
    assert np.abs(decoded.to_upright_bgr(640, 480) - render_face().astype(int)).mean() < 2
    assert not capfd.readouterr().err


@pytest.mark.parametrize("encoding", encodings.YUV_ENCODINGS)
def test_full_range_yuv_preserves_dark_face(encoding):
    decoded = ImageDecoder().decode(
        encodings.make_raw_message(render_face() // 14, encoding, full_range=True)
    )
    assert np.abs(decoded.to_upright_bgr(640, 480) - (render_face() // 14).astype(int)).mean() < 1.5
    assert Monitor().process_frame(decoded, 0.0).state.status.label == "ok"


def test_oversized_video_under_memory_limit_reports_at_most_one_error(tmp_path):
    path = write_tracks(tmp_path / "a.avi", [(0, np.zeros((8192, 8192, 3), np.uint8))] * 2, codec="mjpeg")
    process = subprocess.run(
        [sys.executable, "-m", "litefat_ros.cli.main", "analyze", path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1_200_000_000,) * 2),
        capture_output=True,
        text=True,
    )
    assert (process.returncode, len(process.stderr.splitlines())) in ((0, 0), (1, 1)), process.stderr


@given(st.floats(0, 1e6))
def test_formatted_duration_round_trips(time_s):
    assert parse_time(format_duration(time_s)) == approx(time_s, abs=0.051)
    assert format_duration(9.96) == "0:00:10.0"


def test_fps_option_gives_expected_events_for_bare_mjpeg(run_analyze, run_litefat, tmp_path):
    path, labels_path = tmp_path / "a.mjpeg", tmp_path / "labels.csv"
    path.write_bytes(
        b"".join(encodings.make_compressed_message(image).data for _, image in make_drowsy_frames())
    )
    labels_path.write_text("path,person,start,end,label\na.mjpeg,ann,6.5,9.5,eyes_closed\n")
    for command in (
        ("analyze", path),
        ("check", path),
        ("evaluate", labels_path, "--out", tmp_path / "scores"),
    ):
        exit_status, _, stderr = run_litefat(*command)
        assert exit_status == 1 and "--fps" in stderr
        assert "--fps" not in run_litefat(*command, "--fps", FPS)[2]
    assert_expected_events(run_analyze(path, "--fps", f"{FPS}/1")[0])
