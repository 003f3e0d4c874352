import math
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support.scenes import (
    DROWSY_EVENTS,
    find_first_stamp,
    get_value_sequence,
    make_drowsy_frames,
    make_frames,
    render_face,
    run_monitor,
    summarize_events,
)

from litefat_ros.camera.image import LazyImage
from litefat_ros.errors import ModelError
from litefat_ros.monitor import Monitor
from litefat_ros.perception.eyes.estimator import fuse_eye_outputs
from litefat_ros.perception.eyes.patches import PatchRoi, extract_eye_patches
from litefat_ros.perception.models import eye_model_file as outputs
from litefat_ros.recordings.readers.video import read_video
from litefat_ros.settings import Settings

OUTPUT_ROWS = st.lists(st.floats(-12, 12), min_size=outputs.OUTPUT_COUNT, max_size=outputs.OUTPUT_COUNT)


def make_confident_output(state):
    return [12.0 if index == state else 0.0 for index in range(outputs.OUTPUT_COUNT)]


@given(OUTPUT_ROWS, OUTPUT_ROWS, st.floats(0, 1))
def test_fusion_returns_valid_probabilities_or_none(right, left, weight):
    eyes = fuse_eye_outputs([right, left], (weight, 1 - weight)).eyes
    assert eyes is None or (
        eyes.closed_probability >= 0
        and eyes.lowered_probability >= 0
        and eyes.closed_probability + eyes.lowered_probability <= 1 + 1e-9
    )


@pytest.mark.parametrize(("state", "closed_probability"), [(outputs.OPEN, 0), (outputs.CLOSED, 1)])
def test_fusion_requires_one_visible_eye(state, closed_probability):
    for rows in (
        [make_confident_output(state), make_confident_output(outputs.OCCLUDED)],
        [make_confident_output(outputs.OCCLUDED), make_confident_output(state)],
    ):
        assert fuse_eye_outputs(rows, (0.5, 0.5)).eyes.closed_probability == approx(
            closed_probability, abs=0.01
        )
    assert fuse_eye_outputs([make_confident_output(outputs.OCCLUDED)] * 2, (0.5, 0.5)).eyes is None


@given(st.floats(200, 440), st.floats(150, 300), st.floats(50, 250), st.floats(-1, 1), st.floats(0.2, 0.7))
def test_strip_extraction_matches_per_eye_training_patches(x, y, scale_px, angle, separation):
    image, dx, dy = (
        LazyImage(render_face()),
        separation * scale_px * math.cos(angle),
        separation * scale_px * math.sin(angle),
    )
    rois = PatchRoi(x, y, scale_px, angle, False), PatchRoi(x + dx, y + dy, scale_px, angle, True)
    for patch, roi in zip(extract_eye_patches(image, *rois), rois, strict=True):
        assert cv2.absdiff(patch, roi.extract_patch(image)).mean() < 4


def get_degraded_flags(images):
    monitor = Monitor()
    results = [monitor.process_frame(LazyImage(image), now_s) for now_s, image in make_frames(*images)]
    return [result.driver.measurement.eyes.is_degraded for result in results]


@pytest.mark.parametrize(
    "degrade_image",
    [
        lambda image: cv2.GaussianBlur(image, (0, 0), 8),
        lambda image: cv2.blur(image, (1, 25)),
        lambda image: cv2.convertScaleAbs(image, alpha=2.6),
        lambda image: cv2.convertScaleAbs(image, alpha=2.6).clip(max=235),
    ],
    ids=["defocus", "vertical motion blur", "overexposure", "overexposure in video range"],
)
def test_eyes_are_degraded_only_while_blurred_or_saturated(degrade_image):
    images = [
        degrade_image(render_face(index)) if 10 <= index < 25 else render_face(index) for index in range(30)
    ]
    flags = get_degraded_flags(images)
    assert not any(flags[:10]) and all(flags[15:25]) and not any(flags[25:])


def test_degradation_during_closure_is_flagged_in_its_first_frame():
    images = [render_face(index, eyelid_closure=1.0) for index in range(8)]
    assert get_degraded_flags([*images[:-1], cv2.GaussianBlur(images[-1], (0, 0), 8)]) == [False] * 7 + [True]


def test_one_saturated_eye_does_not_degrade_the_measurement():
    image = render_face()
    image[:, :320] = cv2.convertScaleAbs(image[:, :320], alpha=2.6)
    assert not any(get_degraded_flags([image] * 5))


def test_eye_closure_is_detected_with_one_eye_occluded():
    occluded_frames = [
        (now_s, cv2.ellipse(image.copy(), (277, 182), (32, 22), 0, 0, 360, (20,) * 3, -1))
        for now_s, image in make_drowsy_frames()
    ]
    assert summarize_events(run_monitor(occluded_frames)) == DROWSY_EVENTS


def test_face_roi_tracks_eye_offset_between_landmarker_runs():
    monitor = Monitor()
    for index in range(60):
        shift = round(40 * math.sin(index / 8))
        roi = monitor.process_frame(LazyImage(np.roll(render_face(), shift, axis=1)), index / 30).state.face
        assert roi.x_offset - shift == approx(228, abs=10)


def test_masked_mouth_gives_unknown_activity_and_no_yawn():
    masked_frames = [
        (now_s, cv2.ellipse(image.copy(), (320, 290), (85, 70), 0, 0, 360, (15,) * 3, -1))
        for now_s, image in make_drowsy_frames()
    ]
    states = run_monitor(masked_frames)
    assert get_value_sequence(states[5:], "activity") == ["unknown"] and summarize_events(states)[
        "causes"
    ] == ["eyes_closed"]


@pytest.mark.parametrize("seed", range(4))
def test_mouth_occluded_by_textured_object_gives_unknown_activity(seed):
    pattern = np.random.default_rng(seed).integers(0, 256, (5 + seed, 6 + seed, 1), np.uint8)
    image = render_face().copy()
    image[245:345, 260:380] = cv2.resize(pattern, (120, 100), interpolation=cv2.INTER_CUBIC)[..., None]
    last_state = run_monitor(make_frames(*[render_face()] * 15, *[image] * 30))[-1]
    assert (last_state["status"], last_state["activity"]) == ("ok", "unknown")


def run_monitor_in_low_light(image, seed):
    """Return the states for 6 s of `image`, darkened and with new noise in each frame."""
    grey, rng = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.random.default_rng(seed)
    frames = [(0.3 * grey + rng.normal(0, 6, grey.shape)).clip(0, 255).astype(np.uint8) for _ in range(90)]
    return run_monitor(make_frames(*frames))


@pytest.mark.parametrize("seed", range(3))
def test_closed_eyes_in_static_noisy_image_warn_after_one_second(seed):
    assert find_first_stamp(
        run_monitor_in_low_light(render_face(eyelid_closure=1.0), seed), alert="warning"
    ) == approx(1, abs=0.2)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["10-FemaleNoGlasses-Yawning.avi", "6-MaleNoGlasses-Normal.avi"])
def test_static_noisy_face_is_not_classified_as_talking(data_directory, name, seed):
    states = run_monitor_in_low_light(next(read_video(data_directory / "drives" / name)).to_bgr(), seed)
    assert [state["activity"] for state in states].count("talking") < len(states) / 8


def test_networks_run_under_profiler_that_retains_stack_frames():
    monitor, frames, stack_frames = Monitor(), make_drowsy_frames()[:5], []
    sys.setprofile(lambda frame, *_: stack_frames.append(frame))
    try:
        states = run_monitor(frames, monitor)
    finally:
        sys.setprofile(None)
    assert states[-1]["status"] == "ok"


def test_invalid_eye_model_file_raises_model_error():
    with pytest.raises(ModelError, match="litefat train-eyes"):
        Monitor(Settings(eye_model=__file__))
