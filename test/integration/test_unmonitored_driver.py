"""A wrong face, image, timestamp or speed must not make a sleeping driver appear monitored and awake."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support import bags
from support.cabins import DRIVER_POSITION, generate_cabin_frames
from support.scenes import (
    FPS,
    find_first_stamp,
    get_face_centre,
    get_value_sequence,
    load_recording,
    make_drowsy_frames,
    make_frames,
    render_face,
    run_monitor,
    write_video,
)

from litefat_ros.camera.timestamps import TimestampFilter
from litefat_ros.monitor import Monitor
from litefat_ros.perception.face.roi import RotatedRoi
from litefat_ros.perception.tracking.track import FaceTrack
from litefat_ros.settings import Settings

FACE_WIDTH = 130


def generate_noisy_frames(images, duration_s, fps=5):
    noise = np.random.default_rng(0).integers(0, 7, (41, *images[0].shape), np.uint8)
    return (
        (index / fps, cv2.add(images[index % len(images)], noise[index % len(noise)]))
        for index in range(duration_s * fps)
    )


@pytest.mark.parametrize("passenger_distance", [1.2, 1.6, 2.0])
def test_passenger_does_not_replace_sleeping_driver_who_leaves_the_image(passenger_distance):
    passenger = (
        DRIVER_POSITION[0] - passenger_distance * 1.15 * FACE_WIDTH,
        DRIVER_POSITION[1],
        0.9 * FACE_WIDTH,
        "awake",
    )
    states = run_monitor(
        generate_cabin_frames(
            (3, passenger, (*DRIVER_POSITION, FACE_WIDTH, "awake")),
            (4, passenger, (*DRIVER_POSITION, FACE_WIDTH, "asleep")),
            (8, passenger),
        )
    )
    assert {(state["status"], state["alert"]) for state in states[-7 * FPS :]} == {("no_face", "critical")}


def test_driver_is_reacquired_after_short_occlusion():
    driver, passenger = (
        (*DRIVER_POSITION, FACE_WIDTH, "awake"),
        (DRIVER_POSITION[0] - 1.4 * FACE_WIDTH, DRIVER_POSITION[1], 0.9 * FACE_WIDTH, "awake"),
    )
    states = run_monitor(
        generate_cabin_frames((3, passenger, driver), (0.5, passenger), (2, passenger, driver))
    )
    assert all(get_face_centre(state) == DRIVER_POSITION for state in states if state["status"] == "ok")
    assert states[-FPS]["status"] == "ok"


@pytest.mark.parametrize("pattern_width", [100, 170])
def test_live_driver_replaces_static_face_in_empty_cabin(pattern_width):
    pattern = 150, 200, pattern_width, "static"
    states = run_monitor(
        generate_cabin_frames(
            (6, pattern),
            (14, pattern, (*DRIVER_POSITION, FACE_WIDTH, "awake")),
            (4, pattern, (*DRIVER_POSITION, FACE_WIDTH, "asleep")),
        )
    )
    assert get_face_centre(states[-1]) == DRIVER_POSITION and states[-1]["alert"] == "critical"


def test_driver_replaces_false_positive_on_real_headrest(data_directory):
    states = run_monitor(load_recording("cabins/colour/hw-087-phone.mp4"))[36:]
    assert all(state["status"] == "ok" and state["face"]["x_offset"] > 640 for state in states)


def test_driver_is_tracked_after_large_position_change():
    trajectory = [
        (0.2, (DRIVER_POSITION[0] - step * 20, DRIVER_POSITION[1] + step * 3, FACE_WIDTH + 2 * step, "awake"))
        for step in range(15)
    ]
    states = run_monitor(
        generate_cabin_frames(
            (3, (*DRIVER_POSITION, FACE_WIDTH, "awake")), *trajectory, (0.5,), (2, trajectory[-1][1])
        )
    )
    assert get_value_sequence(states[FPS:], "status") == ["ok", "no_face", "ok"]


def test_driver_reacquired_far_away_is_tracked_back_to_seated_position():
    trajectory = [
        (0.15, (DRIVER_POSITION[0] - step * 20, DRIVER_POSITION[1], FACE_WIDTH, "awake"))
        for step in range(14, 0, -1)
    ]
    states = run_monitor(
        generate_cabin_frames(
            (0.4, (*DRIVER_POSITION, FACE_WIDTH, "awake")),
            (1,),
            (1, trajectory[0][1]),
            *trajectory,
            (2, (*DRIVER_POSITION, FACE_WIDTH, "awake")),
        )
    )
    assert (
        get_value_sequence(states, "status")[-3:] == ["ok", "no_face", "ok"]
        and get_face_centre(states[-1]) == DRIVER_POSITION
    )


def test_leaning_at_first_detection_does_not_make_seated_position_away():
    trajectory = [
        (0.1, (DRIVER_POSITION[0] - step * 20, DRIVER_POSITION[1], FACE_WIDTH, "awake"))
        for step in range(12, 0, -1)
    ]
    states = run_monitor(
        generate_cabin_frames(
            (2, trajectory[0][1]), *trajectory, (12, (*DRIVER_POSITION, FACE_WIDTH, "awake"))
        )
    )
    assert states[-1]["attention"] == "road" and "warning" not in get_value_sequence(states, "alert")


def test_real_turned_head_is_away_and_hair_is_not_detected_as_face(data_directory):
    """Tracking a profile is sensitive to noise, so each run adds different noise of one grey level."""
    clip, rng = load_recording("cabins/colour/hw-094-away.mp4"), np.random.default_rng(0)
    for _ in range(12):
        noise = (rng.random(clip[0][1].shape) < 0.07).astype(np.uint8)
        frames = ((now_s, cv2.add(image, noise)) for now_s, image in clip)
        states = run_monitor(frames, forward_yaw_deg=4, forward_pitch_deg=0)
        turned_states = {
            (state["status"], state["attention"]) for state in states if 1.3 < state["stamp_s"] < 3.3
        }
        assert turned_states == {("no_face", "away")} and states[-1]["status"] == "ok"


@pytest.mark.parametrize(
    ("mean_logit", "last_yaw", "lost_s", "expected_logit"),
    [(20, 0.6, 1, 10), (20, -0.6, 1, 10), (4, 0.6, 1, 2), (20, 0.1, 1, 0), (20, 0.6, 11, 0)],
)
def test_reacquisition_requires_half_of_mean_logit_after_yaw_loss(
    mean_logit, last_yaw, lost_s, expected_logit
):
    roi = RotatedRoi(300, 200, 150)
    track = FaceTrack(roi, 0)
    for step in range(101):
        yaw = last_yaw if step == 100 else 0
        track.record_face(SimpleNamespace(roi=roi, logit=mean_logit, yaw=yaw), step / 10)
    assert track.get_reacquisition_logit(10 + lost_s) == approx(expected_logit)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_rotated_image_is_not_ok_after_half_a_second(quarter_turns, mirrored):
    monitor = Monitor(Settings(mirrored=mirrored))
    states = run_monitor(
        [(now_s, np.rot90(image, quarter_turns)) for now_s, image in make_drowsy_frames()], monitor
    )
    assert not any(state["status"] == "ok" for state in states[FPS // 2 :])


def test_real_inverted_video_reports_required_rotation(run_litefat, data_directory, tmp_path):
    frames = [(now_s, image[::-1, ::-1]) for now_s, image in load_recording("poses/eyes-closed.mp4")[:60]]
    assert "ok" not in get_value_sequence(run_monitor(frames)[10:], "status")
    assert "set rotation to 180" in run_litefat("analyze", write_video(tmp_path / "a.mkv", frames))[1]


def add_time_overlay(frames):
    for now_s, image in frames:
        yield now_s, cv2.putText(image, f"{now_s:.1f}", (10, 470), cv2.FONT_HERSHEY_PLAIN, 2, (255, 255, 255))


@pytest.mark.parametrize(
    "generate_frames",
    [
        lambda: generate_noisy_frames([render_face()], 64),
        lambda: add_time_overlay((index / 5, render_face().copy()) for index in range(320)),
        lambda: ((index / 5, render_face(index)) for index in range(320)),
    ],
    ids=[
        "frozen with noise",
        "frozen with a time overlay",
        "an oscillating photograph",
    ],
)
def test_static_face_is_fault_after_liveness_timeout(generate_frames):
    states = run_monitor(generate_frames())
    assert get_value_sequence(states, "status") == ["ok", "fault"] and find_first_stamp(
        states, status="fault"
    ) == approx(60, abs=1)


def test_motionless_sleeping_driver_keeps_critical_alert():
    assert get_value_sequence(
        run_monitor(generate_noisy_frames([render_face(eyelid_closure=1.0)], 75)), "alert"
    ) == ["unknown", "warning", "critical"]


INVALID_STAMPS = {
    "microseconds in nanosec": lambda now_s: int(now_s) + now_s % 1 / 1000,
    "a thousand times slow": lambda now_s: 5 + now_s / 1000,
    "a thousand times fast": lambda now_s: 5 + now_s * 1000,
}


@pytest.mark.parametrize("name", INVALID_STAMPS)
def test_invalid_bag_stamps_fall_back_to_log_time(run_analyze, tmp_path, name):
    states, _ = run_analyze(
        bags.write_records(
            tmp_path / "a", bags.create_jpeg_records(make_drowsy_frames(), INVALID_STAMPS[name])
        )
    )
    assert [state["alert"] for state in states].index("warning") == approx(8 * FPS, abs=2)


@given(st.sampled_from(list(INVALID_STAMPS)), st.floats(5, 120))
def test_time_advances_with_invalid_stamps_at_any_frame_rate(name, fps):
    timestamp_filter = TimestampFilter()
    elapsed_s = [
        timestamp_filter.record_frame(INVALID_STAMPS[name](index / fps), index / fps)
        for index in range(int(10 * fps))
    ]
    assert elapsed_s[-1] == approx(10, abs=1) and "impossible" in timestamp_filter.error_message


@given(st.floats(5, 120), st.floats(0.05, 100))
def test_valid_stamps_are_used_at_any_replay_rate(fps, rate):
    timestamp_filter = TimestampFilter()
    assert [timestamp_filter.record_frame(index / fps, index / fps / rate) for index in range(50)] == approx(
        [index / fps for index in range(50)]
    )


@given(st.floats(5, 60), st.integers(2, 6))
def test_duplicate_frames_do_not_increase_elapsed_time(fps, repeat_count):
    timestamp_filter = TimestampFilter()
    elapsed_s = [
        timestamp_filter.record_frame(index // repeat_count / fps, index / repeat_count / fps)
        for index in range(int(10 * fps) * repeat_count)
    ]
    assert elapsed_s[-1] == approx(10, abs=0.5)


def test_eyes_closed_from_first_frame_never_give_alert_none():
    states = run_monitor(make_frames(*(render_face(index, eyelid_closure=1.0) for index in range(4 * FPS))))
    assert get_value_sequence(states, "alert") == ["unknown", "warning", "critical"]


def create_twist(speed_mps):
    vector_type = "geometry_msgs/msg/Vector3"
    linear, angular = (bags.create_message(vector_type, x=x, y=0.0, z=0.0) for x in (speed_mps, 0.0))
    return bags.create_message("geometry_msgs/msg/Twist", linear=linear, angular=angular)


def create_velocity_report(now_s, speed_mps):
    other_fields = {"lateral_velocity": 0.0, "heading_rate": 0.0}
    return bags.create_message(
        "autoware_vehicle_msgs/msg/VelocityReport", now_s, longitudinal_velocity=speed_mps, **other_fields
    )


@pytest.mark.parametrize(
    ("create_speed_message", "expected_speed_mps"),
    [
        (lambda now_s: create_twist(-12.5), 12.5),
        (lambda now_s: bags.create_message("std_msgs/msg/Float32", data=12.5), 12.5),
        (lambda now_s: bags.create_message("std_msgs/msg/Float64", data=12.5), 12.5),
        (lambda now_s: create_velocity_report(now_s, 12.5), 12.5),
        (
            lambda now_s: bags.create_message(
                "geometry_msgs/msg/TwistStamped", now_s - 600, twist=create_twist(0.0)
            ),
            None,
        ),
    ],
    ids=["Twist", "Float32", "Float64", "VelocityReport", "stale"],
)
def test_each_speed_message_type_in_bag_is_used_unless_stale(
    run_analyze, tmp_path, create_speed_message, expected_speed_mps
):
    frames = make_drowsy_frames()[6 * FPS :]
    speeds = [("/speed", now_s, create_speed_message(bags.EPOCH_S + now_s)) for now_s, _ in frames]
    bag = bags.write_records(
        tmp_path / "a", sorted(speeds + bags.create_jpeg_records(frames), key=lambda record: record[1])
    )
    states, _ = run_analyze(bag, "--speed-topic", "/speed", expected_status=int(expected_speed_mps is None))
    assert states[-1]["speed_mps"] == expected_speed_mps and "warning" in get_value_sequence(states, "alert")
