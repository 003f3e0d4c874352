import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from litefat_ros.camera.health import CameraHealthChecker
from litefat_ros.camera.image import LazyImage
from litefat_ros.camera.repetition import mark_replay_pass

FPS, FROZEN_S = 10, 5.0
IMAGES = np.random.default_rng(0).integers(100, 103, (100, 36, 48), np.uint8)


def get_fault_times_s(images, get_stamp_s=lambda index: index / FPS):
    """An image of None is a dropped frame."""
    checker = CameraHealthChecker()
    return [
        index / FPS
        for index, image in enumerate(images)
        if image is not None
        and checker.check_frame(
            LazyImage(image), index / FPS, get_stamp_s(index), FROZEN_S, True
        ).error_message
    ]


@given(st.integers(1, 39), st.integers(0, 50))
def test_short_loop_is_a_fault_until_the_first_new_frame(loop_length, live_count):
    loop = [IMAGES[live_count + index % loop_length] for index in range(200)]
    fault_times_s = get_fault_times_s([*IMAGES[:live_count], *loop, IMAGES[-1]])
    assert 0 <= fault_times_s[0] - live_count / FPS - FROZEN_S <= 2 * loop_length / FPS + 1e-6
    assert fault_times_s[-1] == (live_count + 199) / FPS


@pytest.mark.parametrize("seed", range(5))
def test_loop_is_a_fault_although_half_of_the_frames_are_dropped(seed):
    rng = np.random.default_rng(seed)
    assert get_fault_times_s([IMAGES[index % 10] if rng.random() < 0.5 else None for index in range(300)])


@pytest.mark.parametrize(
    "get_stamp_s", [lambda index: index % 10 / FPS, lambda _: 0.0], ids=["looping stamps", "zero stamps"]
)
def test_loop_of_one_second_is_a_fault_regardless_of_stamps(get_stamp_s):
    assert get_fault_times_s([*IMAGES[:10]] * 10, get_stamp_s)


def test_frozen_image_is_a_fault_although_the_stamps_jump():
    assert get_fault_times_s([IMAGES[0]] * 60, lambda index: 500.0 * (index % 2))


@pytest.mark.parametrize("duplicate_count", [1, 3])
def test_long_loop_is_not_a_fault(duplicate_count):
    assert not get_fault_times_s([*IMAGES[:45].repeat(duplicate_count, axis=0)] * 6)


def test_looping_bag_is_not_a_fault():
    assert not get_fault_times_s([*IMAGES[:20]] * 20, lambda index: index % 20 / FPS)


@pytest.mark.parametrize("loop_length", [1, 10])
def test_marked_replay_is_not_a_fault(loop_length):
    images = [mark_replay_pass(IMAGES[index % loop_length], index // loop_length) for index in range(900)]
    assert not get_fault_times_s(images)
