"""Tests `litefat check` on a live topic, and the alarm node."""

import shutil
import time
from itertools import count

import cv2
import numpy as np
import pytest
from litefat_ros.msg import DriverState
from support import encodings
from support.ros_harness import PREFIX, create_frame_sender, create_image_message
from support.scenes import render_face

from litefat_ros.audio.tones import RATE_HZ

VIEW, SOUND = "driver_monitor: view", "driver_alarm: sound"


def test_a_live_topic_is_checked(ros_harness):
    check = ros_harness.spawn_process(PREFIX / "bin" / "litefat", "check", "/cabin/image_raw")
    ros_harness.wait_until(
        lambda: check.poll() is not None, create_frame_sender(ros_harness.create_camera("/cabin/image_raw"))
    )
    assert check.returncode == 0 and "forward_yaw_deg" in ros_harness.output, ros_harness.output


def test_diagnostics_report_image_quality_and_the_neutral_pose(ros_harness):
    ros_harness.start_node()
    camera, frames = ros_harness.create_camera(), count()

    def send_frame():
        index = next(frames)
        blurred = cv2.GaussianBlur(render_face(index)[::2, ::2], (0, 0), 4.5)
        camera.publish(create_image_message(encodings.make_raw_message(blurred), index / 10))

    ros_harness.wait_until(
        lambda: (
            "blurred" in ros_harness.get_diagnostic(VIEW)[1]
            and "forward_yaw_deg" in ros_harness.get_diagnostic(VIEW)[2]
        ),
        send_frame,
    )
    assert abs(float(ros_harness.get_diagnostic(VIEW)[2]["forward_yaw_deg"])) < 15


def get_dominant_frequency(recording):
    """Return the dominant frequency of the last tone in Hz, or 0 for silence."""
    samples = np.frombuffer(recording.read_bytes() if recording.exists() else b"", np.int16)
    if not samples.any():
        return 0
    return round(np.abs(np.fft.rfft(samples)).argmax() * RATE_HZ / len(samples))


@pytest.mark.skipif(not shutil.which("aplay"), reason="alsa-utils is not installed")
def test_alarm_plays_a_tone_for_each_alert_and_for_a_state_timeout(ros_harness, tmp_path):
    recording = tmp_path / "played.raw"
    ros_harness.start_node(
        program="driver_alarm", wait=False, device=f"'file:FILE=\"{recording}\",FORMAT=raw'"
    )
    states = ros_harness.create_camera("/driver_state", DriverState)
    for alert, pitches in (
        (DriverState.ALERT_WARNING, range(870, 890)),
        (DriverState.ALERT_NOTICE, [0]),
        (DriverState.ALERT_CRITICAL, range(1300, 1780)),
        (DriverState.ALERT_NONE, [0]),
    ):
        ros_harness.wait_until(
            lambda expected=pitches: get_dominant_frequency(recording) in expected,
            lambda level=alert: states.publish(DriverState(alert=level)),
        )
    last_state_time_s = time.monotonic()
    ros_harness.wait_until(lambda: get_dominant_frequency(recording) in range(430, 600))
    assert time.monotonic() - last_state_time_s > 0.9
    ros_harness.wait_until(lambda: "no state from the monitor" in ros_harness.get_diagnostic(SOUND)[1])


def test_alarm_reports_a_missing_device(ros_harness):
    ros_harness.start_node(program="driver_alarm", wait=False, device="hw:29")
    ros_harness.wait_until(
        lambda: ros_harness.get_diagnostic(SOUND)[0] == 2 and "no sound" in ros_harness.output
    )
