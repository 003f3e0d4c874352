"""Scenarios in which the monitor must select the right face, or report that it cannot."""

from itertools import islice

import cv2
import numpy as np
import pytest
from pytest import approx
from support.cabins import DRIVER_POSITION, generate_cabin_frames
from support.scenes import (
    FPS,
    get_face_centre,
    load_recording,
    render_face,
)

from litefat_ros.camera.image import LazyImage
from litefat_ros.monitor import Monitor
from litefat_ros.perception.face.geometry import FaceLandmarks
from litefat_ros.perception.face.landmarker import FaceLandmarker
from litefat_ros.settings import Settings

PASSENGER_POSITION = 200, 240


def make_driver(behaviour="awake"):
    return (*DRIVER_POSITION, 130, behaviour)


def make_passenger(width, behaviour="awake"):
    return (*PASSENGER_POSITION, width, behaviour)


def process_frames(frames, monitor=None):
    monitor = monitor or Monitor()
    return [
        monitor.process_frame(LazyImage.from_array(image), now_s, arrival_s=now_s)._replace(image=None)
        for now_s, image in frames
    ]


def get_measurements(results):
    return [result.driver.measurement for result in results if result.driver]


@pytest.mark.parametrize("passenger_width", [90, 115])
def test_driver_replaces_smaller_passenger_who_was_seated_first(passenger_width):
    passenger = make_passenger(passenger_width)
    results = process_frames(
        generate_cabin_frames(
            (5, passenger), (8, passenger, make_driver()), (4, passenger, make_driver("asleep"))
        )
    )
    first_state, last_state = results[4 * FPS].state.as_dict(), results[-1].state.as_dict()
    assert get_face_centre(first_state) == PASSENGER_POSITION
    assert get_face_centre(last_state) == DRIVER_POSITION and last_state["alert"] == "critical"
    assert len({measurement.driver_id for measurement in get_measurements(results)}) == 2


def test_two_live_faces_of_similar_size_are_ambiguous_until_one_leaves():
    results = process_frames(
        generate_cabin_frames((7, make_passenger(122), make_driver()), (12, make_driver()))
    )
    assert results[7 * FPS].driver.measurement.is_ambiguous
    assert not results[-1].driver.measurement.is_ambiguous
    assert [results[index].state.as_dict()["alert"] for index in (7 * FPS, -1)] == ["unknown", "none"]


@pytest.mark.parametrize(
    ("other_face", "driver_region"),
    [
        (make_passenger(130, "static"), (0, 0, 1, 1)),
        (make_passenger(90), (0, 0, 1, 1)),
        (make_passenger(122), (0.4, 0, 1, 1)),
    ],
    ids=["poster", "smaller passenger", "passenger outside driver_region"],
)
def test_other_face_is_not_ambiguous(other_face, driver_region):
    results = process_frames(
        generate_cabin_frames((9, other_face, make_driver())), Monitor(Settings(driver_region=driver_region))
    )
    assert get_face_centre(results[-1].state.as_dict()) == DRIVER_POSITION
    assert not any(measurement.is_ambiguous for measurement in get_measurements(results))


def test_driver_replaces_unknown_face_that_was_reacquired_beside_the_baseline():
    x, y = DRIVER_POSITION
    passenger = x - 190, y, 120, "awake"
    results = process_frames(
        generate_cabin_frames((3, make_driver()), (0.5,), (1, passenger), (6, passenger, make_driver()))
    )
    assert get_face_centre(results[4 * FPS].state.as_dict()) == passenger[:2]
    assert get_face_centre(results[-1].state.as_dict()) == DRIVER_POSITION


def test_real_masked_rear_passenger_is_not_ambiguous(data_directory):
    measurements = get_measurements(process_frames(load_recording("night/n08-yawning006.mp4")[:250]))
    assert {(measurement.driver_id, measurement.is_ambiguous) for measurement in measurements} == {(1, False)}


def test_real_motionless_driver_is_not_replaced_by_face_like_pattern(data_directory):
    image, rng = load_recording("night/n15-yawning019.mp4")[5][1], np.random.default_rng(0)
    noise = rng.normal(0, 6, image.shape).astype(np.int16)
    frames = (
        (index / 10, cv2.add(image, np.roll(noise, rng.integers(500, size=2), (0, 1)), dtype=cv2.CV_8U))
        for index in range(200)
    )
    measurements = get_measurements(process_frames(frames)[30:])
    assert len({measurement.driver_id for measurement in measurements}) == 1
    assert {(each.motionless_s, each.is_ambiguous) for each in measurements} == {(np.inf, False)}


def test_changing_driver_region_to_another_face_changes_driver_id():
    monitor = Monitor(Settings(driver_region=(0, 0, 0.4, 1)))
    frames = generate_cabin_frames((2, make_passenger(122), make_driver()))
    before = process_frames(islice(frames, FPS), monitor)[-1]
    monitor.settings = Settings(driver_region=(0.4, 0, 1, 1))
    after = process_frames(frames, monitor)[-1]
    assert get_face_centre(before.state.as_dict()) == PASSENGER_POSITION
    assert get_face_centre(after.state.as_dict()) == DRIVER_POSITION
    assert after.driver.measurement.driver_id != before.driver.measurement.driver_id


def test_blinking_face_with_low_landmarker_logit_is_never_a_fault(monkeypatch):
    detect_landmarks = FaceLandmarker.detect_landmarks

    def detect_with_low_logit(*arguments):
        face = detect_landmarks(*arguments)
        return face and FaceLandmarks(face.points, face.logit / 7)

    frames = [(index / 4, render_face(index, eyelid_closure=float(index % 16 == 15))) for index in range(264)]
    monkeypatch.setattr(FaceLandmarker, "detect_landmarks", detect_with_low_logit)
    results = process_frames(frames)[10:]
    assert max(result.driver.face.logit for result in results) < 5
    assert {result.state.as_dict()["status"] for result in results} == {"ok"}


@pytest.mark.parametrize("name", ["truck13-02", "truck03-17", "truck03-20"])
def test_real_upright_driver_with_occluded_face_gets_no_rotation_error(data_directory, name):
    results = process_frames(load_recording(f"cabins/infrared/{name}.mp4")[:30])
    assert get_measurements(results) and not any(result.error_message for result in results)


def test_noise_and_vibration_behind_sunglasses_are_not_motion():
    rng, frames = np.random.default_rng(0), []
    for index in range(150):
        image = render_face(index).copy()
        for eye in ((277, 182), (362, 187)):
            cv2.ellipse(image, eye, (36, 26), 0, 0, 360, (10, 10, 10), -1)
        frames.append((index / 5, cv2.add(image, rng.integers(0, 25, image.shape, np.uint8))))
    measurements = get_measurements(process_frames(frames))
    assert {(measurement.eyes, measurement.motionless_s) for measurement in measurements} == {(None, np.inf)}


def test_lip_movement_restarts_motionless_time():
    frames = [(index / FPS, render_face(index, 0.5 * (index >= 3 * FPS))) for index in range(8 * FPS)]
    measurements = get_measurements(process_frames(frames))
    assert measurements[3 * FPS].motionless_s == np.inf and 2 < measurements[-1].motionless_s < 5


def test_drop_distance_of_sleeping_driver_does_not_decay():
    x, y = DRIVER_POSITION
    descent = [(0.2, (x, y + 13 * step, 130, "asleep")) for step in range(6)]
    measurements = get_measurements(
        process_frames(
            generate_cabin_frames(
                (3, make_driver()), (1, make_driver("asleep")), *descent, (5, descent[-1][1])
            )
        )
    )
    assert measurements[3 * FPS].drop_distance == approx(0, abs=0.05)
    assert measurements[-1].drop_distance == approx(0.45, abs=0.1)
