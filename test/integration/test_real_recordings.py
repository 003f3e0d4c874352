"""Regression tests on real recordings. Most are in the training set, so they do not measure accuracy."""

import csv
from itertools import pairwise

import numpy as np
import pytest
from support.scenes import find_first_stamp, get_value_sequence, load_recording, make_frames, run_monitor

from litefat_ros.monitor import Monitor

pytestmark = pytest.mark.usefixtures("data_directory")
EXPECTED_YAWN_COUNTS = {
    "17-MaleNoGlasses-Yawning.avi": 1,
    "10-FemaleNoGlasses-Yawning.avi": 2,
    "6-MaleNoGlasses-Normal.avi": 0,
    "dash-closeup-yawn.mp4": 1,
}


def repeat_image(image, duration_s, start_s, fps=20):
    noise = np.random.default_rng(0).integers(0, 2, (2, *image.shape), np.uint8)
    noisy_images = list(np.maximum(image, 1) - noise)
    return make_frames(*noisy_images * (duration_s * fps // 2), fps=fps, start_s=start_s)


@pytest.mark.parametrize("name", EXPECTED_YAWN_COUNTS)
def test_each_yawn_is_counted_once_without_eyes_closed_cause(name):
    states = run_monitor(load_recording(f"drives/{name}"))
    assert states[-1]["yawn_count"] == EXPECTED_YAWN_COUNTS[name]
    assert not any("eyes_closed" in state["causes"] for state in states)


@pytest.mark.parametrize(
    ("name", "occluded_time_s", "visible_time_s"),
    [
        ("colour/hw-078-yawn-hand", 5.0, 2.0),
        ("infrared/truck11-14", 1.2, 2.2),
        ("infrared/truck03-12", 9.0, 1.0),
    ],
)
def test_activity_is_unknown_when_hand_or_phone_occludes_mouth(name, occluded_time_s, visible_time_s):
    states = run_monitor(load_recording(f"cabins/{name}.mp4"))
    occluded, visible = (
        next(state for state in states if state["stamp_s"] >= time_s)
        for time_s in (occluded_time_s, visible_time_s)
    )
    assert (occluded["status"], occluded["activity"]) == ("ok", "unknown")
    assert visible["activity"] != "unknown"


def test_real_microsleep_raises_warning_then_critical_alert():
    states = run_monitor(load_recording("poses/eyes-closed.mp4"))
    assert 5.2 < find_first_stamp(states, alert="warning") <= 4.3 + 1.3
    assert 7.2 < find_first_stamp(states, alert="critical") <= 4.3 + 3.3


def test_real_right_profile_is_away_with_negative_yaw():
    frames = load_recording("poses/profile.mp4")
    calibration_frames = repeat_image(frames[0][1], 10, -10)
    states = run_monitor(calibration_frames + frames[:60] + repeat_image(frames[60][1], 4, frames[60][0]))
    assert get_value_sequence([state for state in states if state["stamp_s"] >= 0.7], "attention") == ["away"]
    assert find_first_stamp(states, alert="warning") < 6.5
    assert states[-1]["head_yaw"] < -0.6
    assert states[-1]["eyes"] == "open"  # the eye nearer to the camera is sufficient


def test_real_open_mouth_with_closed_eyes_is_critical():
    frames = load_recording("drives/17-MaleNoGlasses-Yawning.avi")
    assert (
        find_first_stamp(run_monitor(frames[:140] + repeat_image(frames[210][1], 8, 4.7)), alert="critical")
        <= 4.7 + 6.3
    )


def test_blinks_are_detected_and_blinking_or_talking_raises_no_alert(data_directory):
    monitor, matched_count, detected_count = Monitor(), 0, 0
    with (data_directory / "events.csv").open() as file:
        blinks = [row for row in csv.DictReader(file) if row["kind"] == "blink"]
    for path in sorted([*data_directory.glob("blinks/*"), *data_directory.glob("talking/*")]):
        name = f"{path.parent.name}/{path.name}"
        monitor.reset()
        states = run_monitor(load_recording(name), monitor)
        assert get_value_sequence(states, "alert") in (["none"], ["unknown", "none"]), name
        blink_times_s = [
            state["stamp_s"]
            for previous, state in pairwise(states)
            if state["blink_count"] > previous["blink_count"]
        ]
        detected_count += len(blink_times_s) if name.startswith("blinks") else 0
        for blink in (row for row in blinks if row["path"] == name):
            if matching_times_s := [
                time_s
                for time_s in blink_times_s
                if float(blink["start_s"]) - 0.3 <= time_s <= float(blink["end_s"]) + 0.3
            ]:
                blink_times_s.remove(matching_times_s[0])
                matched_count += 1
    assert 2 * matched_count / (detected_count + len(blinks)) >= 0.98
