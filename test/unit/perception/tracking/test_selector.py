import math
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from litefat_ros.measurements import EyeMeasurement, FaceMeasurement
from litefat_ros.perception.face.roi import RotatedRoi
from litefat_ros.perception.tracking.selector import DriverSelector
from litefat_ros.perception.tracking.track import FaceTrack, TrackState

DRIVER_ROI = RotatedRoi(600, 200, 150)  # the face is 100 px wide
CLOSED_PROBABILITIES = {
    "static": lambda index: 0.0,
    "awake": lambda index: float(index % 20 == 10),
    "asleep": lambda index: 1.0,
}


def make_face(roi, logit=20.0):
    return SimpleNamespace(roi=roi, logit=logit, yaw=0.0)


def observe_track(track, behaviour, duration_s=3.0, logit=20.0, start_s=0.0):
    for index in range(round(duration_s * 10)):
        now_s, eyes = start_s + index / 10, EyeMeasurement(CLOSED_PROBABILITIES[behaviour](index))
        track.record_face(make_face(track.last_roi, logit), now_s)
        track.update_state(now_s, FaceMeasurement(eyes=eyes), logit)
    return track


def make_selector(driver_behaviour, other_behaviour, size_ratio, duration_s=3.0):
    selector = DriverSelector()
    selector.select_driver(observe_track(FaceTrack(DRIVER_ROI, 0), driver_behaviour, duration_s), 0)
    other = selector.record_other_face(RotatedRoi(200, 200, size_ratio * DRIVER_ROI.side), 0)
    return selector, observe_track(other, other_behaviour)


@pytest.mark.parametrize(
    ("behaviour", "logit", "expected_state"),
    [
        ("static", 20, TrackState.CONFIRMED),
        ("awake", 20, TrackState.LIVE),
        ("asleep", 20, TrackState.ASLEEP),
        ("static", 4, TrackState.TENTATIVE),
        ("awake", 4, TrackState.LIVE),
        ("awake", 1, TrackState.TENTATIVE),
    ],
)
def test_track_state_follows_eyes_and_logit(behaviour, logit, expected_state):
    assert observe_track(FaceTrack(DRIVER_ROI, 0), behaviour, logit=logit).state is expected_state


@given(st.floats(2.5, 30))
def test_closed_eyes_never_count_as_static(logit):
    assert observe_track(FaceTrack(DRIVER_ROI, 0), "asleep", 5, logit).static_duration_s == 0


@pytest.mark.parametrize(
    ("is_driver", "rotation_deg", "logit", "is_motion"),
    [
        (True, 4, 8, True),
        (True, 20, 2, False),
        (False, 4, 20, False),
        (False, 8, 20, True),
        (False, 20, 8, False),
    ],
)
def test_motion_needs_a_minimum_rotation_and_logit(is_driver, rotation_deg, logit, is_motion):
    track = observe_track(FaceTrack(DRIVER_ROI, 0), "static")
    for index in range(30, 60):
        measurement = FaceMeasurement(yaw=math.radians(rotation_deg))
        track.update_state(index / 10, measurement, logit, is_driver=is_driver)
    assert track.is_live == is_motion


def test_mouth_occlusion_is_not_motion():
    track = FaceTrack(DRIVER_ROI, 0)
    for index in range(100):
        mouth_aspect_ratio = math.nan if index // 25 % 2 else 0.3
        track.update_state(index / 10, FaceMeasurement(mouth_aspect_ratio=mouth_aspect_ratio), 20)
    assert track.state is TrackState.CONFIRMED and track.last_motion_time_s == -math.inf


@given(st.sampled_from(list(CLOSED_PROBABILITIES)), st.floats(0.3, 3), st.floats(3, 1000))
def test_sleeping_driver_is_never_replaced(other_behaviour, size_ratio, now_s):
    selector, other = make_selector("asleep", other_behaviour, size_ratio)
    assert not selector.should_replace_driver(other, now_s)


@given(st.sampled_from(list(CLOSED_PROBABILITIES)), st.floats(0.3, 3), st.floats(3, 1000))
def test_static_face_neither_replaces_driver_nor_is_ambiguous(driver_behaviour, size_ratio, now_s):
    selector, other = make_selector(driver_behaviour, "static", size_ratio)
    assert not selector.should_replace_driver(other, now_s) and not selector.is_ambiguous()


@given(st.floats(0.85, 3), st.floats(3, 1000))
def test_live_face_of_at_least_similar_size_is_never_ignored(size_ratio, now_s):
    selector, other = make_selector("awake", "awake", size_ratio)
    if selector.should_replace_driver(other, now_s):
        assert size_ratio > 1 and now_s < 60
    else:
        assert selector.is_ambiguous()


@pytest.mark.parametrize(("duration_s", "is_replaced"), [(3, False), (6, True)])
def test_smaller_live_face_replaces_static_face_after_timeout(duration_s, is_replaced):
    selector, other = make_selector("static", "awake", 0.6, duration_s)
    assert selector.should_replace_driver(other, duration_s) == is_replaced


def test_replaced_driver_can_be_selected_again():
    selector, other = make_selector("static", "awake", 0.6, 6)
    previous_driver = selector.driver
    selector.select_driver(other, 6)
    assert selector.others == [previous_driver]
    assert selector.should_replace_driver(observe_track(previous_driver, "awake", start_s=6), 9)


@pytest.mark.parametrize(("behaviour", "is_accepted"), [("awake", True), ("asleep", False)])
def test_only_awake_driver_is_reacquired_away_from_baseline(behaviour, is_accepted):
    selector, _ = make_selector(behaviour, "awake", 1)
    assert selector.may_be_driver(DRIVER_ROI._replace(x=DRIVER_ROI.x + 120)) == is_accepted
