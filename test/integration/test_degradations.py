"""A real eye closure under common degradations, each with its expected outcome."""

from functools import cache

import cv2
import numpy as np
import pytest
from pytest import approx
from support.scenes import load_recording

from litefat_ros.monitor import Monitor
from litefat_ros.state import Alert, Eyes, Status

pytestmark = pytest.mark.usefixtures("data_directory")
DEGRADATION_START_S = 3.75
AWAKE_INTERVAL_S = 4.1, 4.3  # the degradation has been noticed, and the eyes are still open
CLOSURE_START_S, CLOSURE_END_S = 4.4, 8.7
EYEBROW_ROWS, EYE_ROWS = slice(330, 420), slice(380, 470)


@cache
def load_sleeping_driver_frames():
    return load_recording("poses/eyes-closed.mp4")


def rotate_image(image, degrees):
    return cv2.warpAffine(image, cv2.getRotationMatrix2D((270, 480), degrees, 1), image.shape[1::-1])


def draw_visor(image, rows):
    image = image.copy()
    image[rows] = 120, 150, 190
    return image


def add_interlacing(image):
    image = image.copy()
    image[::2] = np.roll(image[::2], 12, axis=1)
    return image


IMAGE_DEGRADATIONS = {
    "fogged lens": lambda image, _: cv2.addWeighted(cv2.blur(image, (45, 45)), 0.5, image, 0, 110),
    "overexposure": lambda image, _: cv2.convertScaleAbs(image, alpha=2.6),
    "underexposure": lambda image, _: image // 14,
    "brightness flicker": lambda image, index: image // 2 if index % 3 else image,
    "five times the light": lambda image, _: cv2.convertScaleAbs(image, alpha=5),
    "defocus": lambda image, _: cv2.blur(cv2.blur(image, (35, 35)), (35, 35)),
    "eyebrows occluded by a visor": lambda image, _: draw_visor(image, EYEBROW_ROWS),
    "eyes occluded by a visor": lambda image, _: draw_visor(image, EYE_ROWS),
    "eyes outside the image": lambda image, _: np.pad(image[430:], ((0, 430), (0, 0), (0, 0))),
    "camera rotated by 40 degrees": lambda image, _: rotate_image(image, 40),
    "camera vibration": lambda image, index: np.roll(image, 25 * (index % 3 - 1), axis=0),
    "red and blue swapped": lambda image, _: image[..., ::-1],
    "interlacing": lambda image, _: add_interlacing(image),
    "a second camera on the topic": lambda image, index: (
        image if index % 2 else np.full_like(image, 120 + index % 7)
    ),
    "reduced resolution": lambda image, _: cv2.resize(
        image, None, fx=0.15, fy=0.15, interpolation=cv2.INTER_AREA
    ),
}
TIMING_DEGRADATIONS = {
    "2 fps": lambda frames: [(now_s, now_s, image) for now_s, image in frames[::10]],
    "each frame three times": lambda frames: [
        (now_s, now_s + repeat_index / 100, image) for now_s, image in frames for repeat_index in range(3)
    ],
    "decreasing stamps": lambda frames: [(100 - now_s, now_s, image) for now_s, image in frames],
    "stamps in whole seconds": lambda frames: [(int(now_s), now_s, image) for now_s, image in frames],
    "stamps alternating between two clocks": lambda frames: [
        (now_s + 500 * (index % 2), now_s, image) for index, (now_s, image) in enumerate(frames)
    ],
}
# Under these, closed eyes are detected but open ones are `unknown`.
BLURRED_OR_SATURATED = "fogged lens", "overexposure", "five times the light", "defocus"
EYES_NOT_VISIBLE = "eyes occluded by a visor", "eyes outside the image"


def run_monitor_on_frames(frames):
    """Each of `frames` is (stamp_s, arrival_s, image). Return (arrival_s, state) until the closure ends."""
    monitor = Monitor()
    return [
        (arrival_s, monitor.update(image, stamp_s, arrival_s=arrival_s))
        for stamp_s, arrival_s, image in frames
        if arrival_s <= CLOSURE_END_S
    ]


def run_monitor_with_image_degradation(degrade_image):
    return run_monitor_on_frames(
        (now_s, now_s, degrade_image(image, index) if now_s >= DEGRADATION_START_S else image)
        for index, (now_s, image) in enumerate(load_sleeping_driver_frames()[:175])
    )


def get_eye_states(states, start_s, end_s):
    """Return the eye states of the frames with a face."""
    return {state.eyes for now_s, state in states if start_s <= now_s <= end_s and state.status is Status.OK}


def assert_closure_is_alerted_on_time(states):
    for level, delay_s in (Alert.WARNING, 1), (Alert.CRITICAL, 3):
        alert_times_s = [now_s for now_s, state in states if state.alert >= level]
        assert alert_times_s[:1] == approx([CLOSURE_START_S + delay_s], abs=0.3)
        assert alert_times_s == [now_s for now_s, _ in states if now_s >= alert_times_s[0]]
    assert get_eye_states(states, CLOSURE_START_S + 0.1, CLOSURE_END_S) - {Eyes.UNKNOWN} == {Eyes.CLOSED}


@pytest.mark.parametrize("name", [name for name in IMAGE_DEGRADATIONS if name not in EYES_NOT_VISIBLE])
def test_closure_is_alerted_under_image_degradation(name):
    states = run_monitor_with_image_degradation(IMAGE_DEGRADATIONS[name])
    expected_eyes = Eyes.UNKNOWN if name in BLURRED_OR_SATURATED else Eyes.OPEN
    assert get_eye_states(states, *AWAKE_INTERVAL_S) == {expected_eyes}
    assert_closure_is_alerted_on_time(states)


@pytest.mark.parametrize("name", EYES_NOT_VISIBLE)
def test_eyes_that_are_not_visible_are_unknown(name):
    states = run_monitor_with_image_degradation(IMAGE_DEGRADATIONS[name])
    assert get_eye_states(states, 3.5, DEGRADATION_START_S - 0.01) == {Eyes.OPEN}
    assert get_eye_states(states, AWAKE_INTERVAL_S[0], CLOSURE_END_S) == {Eyes.UNKNOWN}


def test_camera_that_turns_upside_down_during_the_drive_alerts_no_later():
    """The face appears to drop, so the alert may start before the closure is 1 s old."""
    states = run_monitor_with_image_degradation(lambda image, _: image[::-1, ::-1])
    assert Eyes.OPEN not in get_eye_states(states, CLOSURE_START_S, CLOSURE_END_S)
    assert min(state.alert for now_s, state in states if now_s > CLOSURE_START_S + 1.1) >= Alert.WARNING
    assert states[-1][1].alert is Alert.CRITICAL


@pytest.mark.parametrize("name", TIMING_DEGRADATIONS)
def test_closure_is_alerted_under_timing_degradation(name):
    states = run_monitor_on_frames(TIMING_DEGRADATIONS[name](load_sleeping_driver_frames()))
    assert get_eye_states(states, 3.5, AWAKE_INTERVAL_S[1]) == {Eyes.OPEN}
    assert_closure_is_alerted_on_time(states)
