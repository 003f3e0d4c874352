"""`StreamDecoder` outputs only exact frames, each with its own header, and recovers from packet loss."""

import re
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import streams

from litefat_ros.camera.stream import StreamDecoder
from litefat_ros.errors import ImageError

FRAME_COUNT, KEY_FRAME_INTERVAL = 90, 15
STRUCTURES = [
    ("h264", 0, "intra-refresh=1"),
    ("h264", 2, "intra-refresh=1"),
    ("h264", 2, "open-gop=1"),
    ("h264", 0, ""),
    ("hevc", 2, "open-gop=1"),
    ("hevc", 0, ""),
]


@cache
def get_packets(codec, b_frame_count, parameters):
    frames = [(index, image) for index, (_, image) in enumerate(streams.make_moving_frames(FRAME_COUNT))]
    return streams.encode_packets(frames, codec, KEY_FRAME_INTERVAL, b_frame_count, parameters)


def decode_packets(codec, packets):
    """Return the images by the frame index in their headers, and the number of errors."""
    decoder, frames, error_count = StreamDecoder(codec), [], 0
    for index, content in packets:
        try:
            frames += decoder.decode(content, (index,))
        except ImageError:
            error_count += 1
    return {header[0]: frame.to_ndarray() for header, frame in frames + decoder.flush()}, error_count


@pytest.mark.parametrize(("codec", "b_frame_count", "parameters"), STRUCTURES)
@settings(max_examples=15)
@given(start_index=st.integers(0, 20), lost_index=st.integers(1, 50))
def test_decoder_recovers_and_outputs_no_incorrect_frame(
    codec, b_frame_count, parameters, start_index, lost_index
):
    packets = get_packets(codec, b_frame_count, parameters)
    expected_images, error_count = decode_packets(codec, packets)
    assert (list(expected_images), error_count) == (list(range(FRAME_COUNT)), 0)
    images, _ = decode_packets(codec, (packets[:lost_index] + packets[lost_index + 1 :])[start_index:])
    recovery_index = max(start_index, lost_index) + 2 * KEY_FRAME_INTERVAL + 2 * b_frame_count
    assert set(range(recovery_index, FRAME_COUNT)) <= set(images)
    for index, image in images.items():
        assert np.abs(image - expected_images[index].astype(int)).mean() < 1, index


@pytest.mark.parametrize("parameters", ["", "intra-refresh=1"])
def test_parameter_sets_in_separate_packets_cause_no_error(parameters):
    packets = []
    for index, content in get_packets("h264", 0, parameters):
        slice_offset = re.search(rb"\x00?\x00\x00\x01[\x41\x65]", content).start()
        packets += [(index, part) for part in (content[:slice_offset], content[slice_offset:]) if part]
    images, error_count = decode_packets("h264", packets)
    assert (list(images), error_count) == (list(range(FRAME_COUNT)), 0)


def test_packets_without_frames_raise_an_error():
    assert decode_packets("h264", [(index, b"\0\0\0\x09length prefix") for index in range(20)])[1] > 10


@pytest.mark.parametrize("codec", streams.ENCODERS)
def test_late_start_raises_an_error_for_every_packet_before_the_key_frame(codec):
    assert decode_packets(codec, get_packets(codec, 0, "")[3:])[1] == KEY_FRAME_INTERVAL - 3
