"""Frame times and error reports of video files without timestamps, and of concatenated MPEG-TS files."""

import io
import re

import av
import cv2
import numpy as np
import pytest
from pytest import approx
from support import streams
from support.scenes import FPS

from litefat_ros.errors import CorruptRecordingError, RecordingError
from litefat_ros.recordings.readers.video import get_video_duration, read_video

FRAME_COUNT, TS_PACKET_BYTES = 90, 188
FRAMES = streams.make_moving_frames(FRAME_COUNT)


def assert_original_frames(path, fps=None):
    assert get_video_duration(path, fps=fps) == approx(FRAME_COUNT / FPS, abs=1e-3)
    for start_s, end_s in (0, 99), (1.01, 3.01), (4.99, 99):
        frames = [frame for frame in read_video(path, None, start_s, end_s, fps) if frame.stamp_s >= start_s]
        expected_frames = [(time_s, image) for time_s, image in FRAMES if start_s <= time_s <= end_s]
        for frame, (time_s, image) in zip(frames, expected_frames, strict=True):
            assert frame.stamp_s == approx(time_s, abs=1e-3)
            assert np.abs(frame.to_bgr() - image.astype(int)).mean() < 8


def join_packets(packets):
    return b"".join(content for _, content in packets)


def encode_h264_with_rate(fps):
    """Rewrite the timing information of each sequence parameter set, or remove it if `fps` is None."""

    def rewrite(match):
        bits = "".join(f"{byte:08b}" for byte in match[0].replace(b"\0\0\3", b"\0\0"))
        before, after = bits.split(f"1{1:032b}{2 * FPS:032b}")
        timing = "0" if fps is None else f"1{1:032b}{2 * fps:032b}{after[0]}"
        bits = f"{before}{timing}{after[1:]}".rstrip("0")
        content = bytes(int(bits[index : index + 8].ljust(8, "0"), 2) for index in range(0, len(bits), 8))
        return re.sub(rb"\x00\x00(?=[\x00-\x03])", b"\0\0\3", content)

    content = join_packets(streams.encode_packets(FRAMES))
    return re.sub(rb"(?s)(?<=\x00\x00\x01)\x67.*?(?=\x00\x00\x00\x01)", rewrite, content)


def encode_jpegs(is_multipart=False):
    jpegs = [cv2.imencode(".jpg", image)[1].tobytes() for _, image in FRAMES]
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"
    return b"".join(part % (len(jpeg), jpeg) if is_multipart else jpeg for jpeg in jpegs)


def encode_transport_stream(frames, codec="h264", offset_s=0):
    file = io.BytesIO()
    with av.open(file, "w", "mpegts", options={"output_ts_offset": str(offset_s)}) as container:
        stream = container.add_stream(streams.ENCODERS[codec], FPS, options={"preset": "ultrafast"})
        encoder = stream.codec_context
        encoder.height, encoder.width = frames[0][1].shape[:2]
        encoder.options |= {"crf": "15", "g": "15", "bf": "2"}
        encoder.options |= {"x265-params": "log-level=0"} if codec == "hevc" else {}
        for _, image in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("a.h264", lambda: encode_h264_with_rate(None)),
        ("a.264", lambda: encode_h264_with_rate(500_000)),
        ("a.h265", lambda: join_packets(streams.encode_packets(FRAMES, "hevc", 15, 2, "vui-timing-info=0"))),
        ("a.mjpeg", encode_jpegs),
        ("a.mjpg", lambda: encode_jpegs(is_multipart=True)),
    ],
)
def test_stream_without_usable_rate_requires_fps(tmp_path, name, encode):
    (path := tmp_path / name).write_bytes(encode())
    with pytest.raises(RecordingError, match="--fps"):
        next(read_video(path))
    assert_original_frames(path, FPS)


def test_fps_overrides_a_header_rate_but_not_timestamps(tmp_path):
    (tmp_path / "a.h264").write_bytes(encode_h264_with_rate(25))
    assert get_video_duration(tmp_path / "a.h264") == approx(FRAME_COUNT / 25)
    assert_original_frames(tmp_path / "a.h264", FPS)
    (tmp_path / "a.ts").write_bytes(encode_transport_stream(FRAMES))
    assert_original_frames(tmp_path / "a.ts", 2 * FPS)


@pytest.mark.parametrize("codec", streams.ENCODERS)
@pytest.mark.parametrize("offsets_s", [(0, 0, 0), (0, 1000, 500), (10, 12.6, 14.2), (95442, 0, 50000)])
def test_concatenated_transport_streams_are_one_video(tmp_path, codec, offsets_s):
    parts = FRAMES[:39], FRAMES[39:63], FRAMES[63:]
    (path := tmp_path / "a.ts").write_bytes(
        b"".join(map(encode_transport_stream, parts, [codec] * 3, offsets_s))
    )
    assert_original_frames(path)


@pytest.mark.parametrize("codec", streams.ENCODERS)
@pytest.mark.parametrize("end_s", [4, 99])
def test_lost_transport_packets_are_reported(tmp_path, codec, end_s):
    content = encode_transport_stream(FRAMES, codec)
    offset = len(content) // 3 // TS_PACKET_BYTES * TS_PACKET_BYTES
    (path := tmp_path / "a.ts").write_bytes(content[:offset] + content[offset + 9 * TS_PACKET_BYTES :])
    with pytest.raises(CorruptRecordingError):
        list(read_video(path, end_s=end_s))


@pytest.mark.parametrize("codec", streams.ENCODERS)
@pytest.mark.parametrize("lost_indices", [range(5), [20]])
def test_frames_that_the_decoder_omits_or_conceals_are_reported(tmp_path, codec, lost_indices):
    packets = enumerate(streams.encode_packets(FRAMES, codec))
    path = tmp_path / f"a.{codec}"
    path.write_bytes(join_packets(packet for index, packet in packets if index not in lost_indices))
    with pytest.raises(CorruptRecordingError):
        list(read_video(path))
