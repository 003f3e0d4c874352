import struct
import zlib
from contextlib import suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import encodings, scenes

from litefat_ros.camera.image import LazyImage, get_patch_to_image_matrix, to_bgr
from litefat_ros.camera.image_messages import ImageDecoder
from litefat_ros.errors import ImageError
from litefat_ros.monitor import Monitor
from litefat_ros.perception import thresholds
from litefat_ros.perception.face import preprocessing


def decode_pixels(message, **decode_options):
    image = ImageDecoder().decode(message, **decode_options)
    return image.to_upright_bgr(image.width, image.height).astype(int)


def make_gradient(width, height):
    x, y = np.meshgrid(np.arange(width), np.arange(height))
    return np.dstack([30 + x, 90 + y, 230 - x - y]).astype(np.uint8)


@pytest.mark.parametrize("encoding", encodings.ALL_ENCODINGS)
@given(
    st.integers(6, 50), st.integers(6, 50), st.integers(0, 9), st.booleans(), st.sampled_from([10, 12, 16])
)
def test_every_encoding_decodes_to_source_image(encoding, width, height, padding, big_endian, bits):
    scene = make_gradient(width, height)
    expected = (
        to_bgr(cv2.cvtColor(scene, cv2.COLOR_BGR2GRAY)) if encoding in encodings.GREY_ENCODINGS else scene
    )
    assert (
        np.abs(
            decode_pixels(encodings.make_raw_message(scene, encoding, padding, big_endian, bits)) - expected
        ).max()
        <= 5
    )


@given(
    st.sampled_from(encodings.ALL_ENCODINGS),
    st.floats(-100, 700),
    st.floats(-100, 600),
    st.floats(5, 300),
    st.floats(-3, 3),
)
def test_patch_conversion_matches_full_frame_conversion(encoding, x, y, side, angle):
    message, patch_to_image = (
        encodings.make_raw_message(scenes.render_face()[:401, :533], encoding),
        get_patch_to_image_matrix(x, y, side, side, angle, (24, 24)),
    )
    converted_image = LazyImage(decode_pixels(message).astype(np.uint8))
    difference = to_bgr(ImageDecoder().decode(message).warp_patch(patch_to_image, (24, 24))).astype(
        int
    ) - converted_image.warp_patch(patch_to_image, (24, 24))
    assert np.abs(difference).mean() < 1


@given(
    st.sampled_from([*encodings.ALL_ENCODINGS, "", "32FC1"]),
    st.integers(0, 12),
    st.integers(0, 12),
    st.integers(0, 100),
    st.integers(0, 1500),
)
def test_arbitrary_header_decodes_or_raises_image_error(encoding, width, height, step, length):
    message = SimpleNamespace(
        encoding=encoding, width=width, height=height, step=step, is_bigendian=0, data=bytes(length)
    )
    with suppress(ImageError):
        assert decode_pixels(message).shape == (height, width, 3)
        assert ImageDecoder().decode(message).get_thumbnail().ndim == 2


@given(st.sampled_from([".jpg", ".png"]), st.floats(0, 1), st.binary(max_size=20), st.booleans())
def test_corrupt_bytes_decode_or_raise_image_error(suffix, offset_fraction, garbage_bytes, truncate):
    message = encodings.make_compressed_message(make_gradient(40, 30), suffix)
    offset = int(offset_fraction * len(message.data))
    message.data = (
        message.data[:offset]
        + garbage_bytes
        + (b"" if truncate else message.data[offset + len(garbage_bytes) :])
    )
    with suppress(ImageError):
        assert decode_pixels(message).ndim == 3


@pytest.mark.parametrize(
    ("field_overrides", "expected_message"),
    [
        ({"encoding": "32FC1"}, "32FC1"),
        ({"data": b"123"}, "too short"),
        ({"step": 10}, "step"),
        ({"width": 8193}, "8192"),
        ({"height": 0}, "1 to"),
    ],
)
def test_invalid_image_raises_image_error_with_reason(field_overrides, expected_message):
    with pytest.raises(ImageError, match=expected_message):
        decode_pixels(
            SimpleNamespace(**vars(encodings.make_raw_message(make_gradient(8, 8))) | field_overrides)
        )


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_compressed_format_is_detected_from_signature_and_truncation_is_rejected(suffix):
    message = encodings.make_compressed_message(scenes.render_face(), suffix, declared_format="rgb8; tiff")
    assert np.abs(decode_pixels(message) - scenes.render_face()).mean() < 2
    message.data = message.data[: len(message.data) // 2]
    with pytest.raises(ImageError, match="corrupt"):
        decode_pixels(message)


def test_oversized_png_is_rejected_from_header():
    message = encodings.make_compressed_message(make_gradient(8, 8), ".png")
    header = b"IHDR" + struct.pack(">II", 60000, 60000) + message.data[24:29]
    message.data = message.data[:12] + header + struct.pack(">I", zlib.crc32(header)) + message.data[33:]
    with pytest.raises(ImageError, match="60000x60000"):
        decode_pixels(message)


def test_oversized_jpeg_is_rejected_from_header():
    message = encodings.make_compressed_message(make_gradient(8, 8))
    offset = message.data.index(b"\xff\xc0") + 5
    message.data = message.data[:offset] + struct.pack(">HH", 50000, 60000) + message.data[offset + 4 :]
    with pytest.raises(ImageError, match="60000x50000"):
        decode_pixels(message)


@given(
    st.integers(9, 60),
    st.integers(9, 60),
    st.booleans(),
    st.booleans(),
    st.sampled_from([b"", b"\xff\xff", b"junk"]),
)
def test_jpeg_header_parser_skips_thumbnails_and_extra_bytes(width, height, progressive, grey, extra_bytes):
    scene = make_gradient(width, height)[..., 0 if grey else slice(None)]
    jpeg = cv2.imencode(".jpg", scene, [cv2.IMWRITE_JPEG_PROGRESSIVE, int(progressive)])[1].tobytes()
    thumbnail = encodings.make_jpeg_segment(
        0xE1, b"Exif\0\0" + encodings.make_compressed_message(make_gradient(4, 4)).data
    )
    message = SimpleNamespace(data=jpeg[:2] + thumbnail + extra_bytes + jpeg[2:])
    assert np.abs(decode_pixels(message) - to_bgr(scene)).max() <= 5


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize("downscale_factor", [1, 2])
def test_noise_is_detected_at_any_downscale_factor(downscale_factor, rotation):
    noise = np.random.default_rng(0).normal(30, 8, (301, 403)).clip(0).astype(np.uint8)
    image = (
        ImageDecoder()
        .decode(encodings.make_compressed_message(noise), downscale_factor)
        .with_orientation(rotation, False)
    )
    for x, y in ((150, 150), (-20, 0), (400, 400)):
        assert (
            preprocessing.estimate_noise_ratio(image.get_grey_block(x, y, thresholds.NOISE_BLOCK_SIDE_PX))
            > 2 * thresholds.MIN_NOISE_RATIO
        )


@given(st.sampled_from([1, 2]), st.sampled_from([0, 90]), st.floats(-50, 650), st.floats(-50, 500))
def test_grey_and_colour_jpeg_decoding_give_same_patches(downscale_factor, rotation, x, y):
    message, patch_to_image = (
        encodings.make_compressed_message(scenes.render_face()),
        get_patch_to_image_matrix(x, y, 90, 90, 0.3, (24, 24)),
    )
    grey, colour = (
        ImageDecoder().decode(message, downscale_factor, needs_colour).with_orientation(rotation, False)
        for needs_colour in (False, True)
    )
    assert (grey.plane.ndim, colour.plane.ndim) == (2, 3)
    for warp_patch in (LazyImage.warp_patch, LazyImage.warp_grey_patch):
        assert (
            cv2.absdiff(
                warp_patch(grey, patch_to_image, (24, 24)), warp_patch(colour, patch_to_image, (24, 24))
            ).mean()
            < 1
        )


def test_downscaled_jpeg_preserves_coordinates():
    assert (
        np.abs(
            decode_pixels(encodings.make_compressed_message(scenes.render_face()), downscale_factor=2.5)
            - scenes.render_face()
        ).mean()
        < 3
    )


@pytest.mark.parametrize("encoding", [name for name in encodings.ALL_ENCODINGS if "16" not in name])
def test_thumbnail_brightness_is_independent_of_encoding(encoding):
    message = encodings.make_raw_message(np.full((36, 48, 3), 12, np.uint8), encoding)
    assert abs(ImageDecoder().decode(message).get_thumbnail().mean() - 12) <= 1


def test_dark_frame_does_not_change_estimated_bit_depth():
    decoder = ImageDecoder()
    decoder.decode(encodings.make_raw_message(scenes.render_face(), "mono16", bits=12))
    assert (
        decoder.decode(encodings.make_raw_message(scenes.render_face() // 20, "mono16", bits=12))
        .get_thumbnail()
        .max()
        < 14
    )


@pytest.mark.parametrize("encoding", ["rgba16", "mono8", "16UC1", "yuyv", "nv21", "bayer_grbg8", "jpeg"])
def test_events_are_independent_of_encoding(encoding):
    decoder, monitor, message_cache = ImageDecoder(), Monitor(), {}
    states = []
    for stamp_s, image in scenes.make_drowsy_frames():
        if id(image) not in message_cache:
            message_cache[id(image)] = (
                encodings.make_compressed_message(image)
                if encoding == "jpeg"
                else encodings.make_raw_message(image, encoding, bits=10)
            )
        states.append(
            monitor.process_frame(decoder.decode(message_cache[id(image)]), stamp_s).state.as_dict()
        )
    assert scenes.summarize_events(states) == scenes.DROWSY_EVENTS


@settings(max_examples=20)
@given(
    peak_value=st.sampled_from([250, 1000, 4000, 16000]),
    hot_fraction=st.floats(0.001, 0.03),
    hot_value=st.sampled_from([20000, 65520, 65535]),
    saturated_side_px=st.integers(0, 150),
)
def test_hot_pixels_and_saturated_regions_do_not_change_estimated_bit_depth(
    peak_value, hot_fraction, hot_value, saturated_side_px
):
    pixels = (scenes.render_face()[..., 1] * (peak_value / 255)).astype("<u2")
    message = encodings.make_raw_message(scenes.render_face(), "mono16")
    message.data = pixels.tobytes()
    expected_image = ImageDecoder().decode(message).to_upright_bgr(640, 480)
    is_hot = np.random.default_rng(0).random(pixels.shape) < hot_fraction
    is_hot[:, 320] = True
    pixels[is_hot] = hot_value
    pixels[:saturated_side_px, :saturated_side_px] = 65535
    message.data = pixels.tobytes()
    image = ImageDecoder().decode(message).to_upright_bgr(640, 480)
    assert np.median(np.abs(image - expected_image.astype(int))) == 0
