"""The node among other DDS participants."""

import time
from itertools import count

import pytest
from litefat_ros.msg import DriverState
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger
from support import encodings, scenes
from support.ros_harness import CAMERA, create_frame_sender, create_image_message
from support.scenes import (
    DROWSY_EVENTS,
    make_drowsy_frames,
    render_face,
    summarize_events,
)

from litefat_ros.ros.transport import get_monitor_profile


def test_services_and_timers_are_served_under_a_flood_of_frames(ros_harness):
    ros_harness.start_node()
    camera, message = (
        ros_harness.create_camera(),
        create_image_message(encodings.make_raw_message(scenes.render_empty_image(size=(48, 64)))),
    )
    ros_harness.node.create_timer(0.002, lambda: camera.publish(message))
    reports = len(ros_harness.diagnostics)
    assert ros_harness.call_service(Trigger, "reset").success
    ros_harness.wait_until(lambda: len(ros_harness.diagnostics) > reports + 3)


def test_incompatible_subscriber_qos_is_logged(ros_harness):
    ros_harness.start_node()
    ros_harness.subscribe(
        DriverState, "/driver_state", QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    )
    ros_harness.wait_until(lambda: "incompatible QoS" in ros_harness.output)


def test_overlay_subscription_loses_no_best_effort_state(ros_harness):
    ros_harness.start_node(camera_timeout_s=10)
    received = ros_harness.subscribe(DriverState, "/driver_state", qos_profile_sensor_data)
    overlays, camera = ros_harness.subscribe(Image, "/driver_monitor/overlay", 1), ros_harness.create_camera()
    ros_harness.play_frames(camera, [(stamp_s, image[::2, ::2]) for stamp_s, image in make_drowsy_frames()])
    ros_harness.spin_for(0.2)
    assert len(overlays) > 50 and len([state for state in received if state.latency_s > 0]) == 150


@pytest.mark.skipif("udp" not in get_monitor_profile().name, reason="this system allows no large UDP buffer")
def test_large_best_effort_images_arrive_from_a_camera_with_default_settings(ros_harness):
    ros_harness.start_node(camera_timeout_s=10)
    assert (
        summarize_events(
            ros_harness.play_frames(ros_harness.create_camera(reliable=False), make_drowsy_frames())
        )
        == DROWSY_EVENTS
    )  # each image must produce a state


def test_two_publishers_on_one_topic_are_reported(ros_harness):
    ros_harness.start_node()
    camera, _ = ros_harness.create_camera(), ros_harness.create_camera()
    ros_harness.wait_until(
        lambda: "several publishers" in ros_harness.get_diagnostic(CAMERA)[1], create_frame_sender(camera)
    )
    assert ros_harness.output.count("several publishers") == 1


def test_slow_best_effort_camera_is_reported_with_a_remediation(ros_harness):
    ros_harness.start_node()
    send_frame, ticks = create_frame_sender(ros_harness.create_camera(reliable=False)), count()
    ros_harness.wait_until(
        lambda: "too low to detect a blink" in ros_harness.get_diagnostic(CAMERA)[1],
        lambda: next(ticks) % 7 or send_frame(),
    )
    assert (
        "make the camera's publisher reliable" in ros_harness.get_diagnostic(CAMERA)[1]
        and "reliable" in ros_harness.output
    )


def test_invalid_stamps_are_replaced_by_arrival_time_and_reported(ros_harness):
    ros_harness.start_node()
    camera, frames = ros_harness.create_camera(), count()

    def send_frame():
        camera.publish(
            create_image_message(
                encodings.make_raw_message(render_face(next(frames), eyelid_closure=1.0)[::2, ::2]),
                time.time() / 1000,
            )
        )

    ros_harness.wait_until(
        lambda: (
            "eyes_closed" in ros_harness.state["causes"]
            and "impossible" in ros_harness.get_diagnostic(CAMERA)[1]
        ),
        send_frame,
    )


def test_each_alert_and_change_of_status_is_logged_once(ros_harness):
    ros_harness.start_node(camera_timeout_s=10)
    ros_harness.play_frames(
        ros_harness.create_camera(),
        scenes.make_frames(*(render_face(index, eyelid_closure=1.0) for index in range(60))),
    )
    ros_harness.spin_for(0.2)
    assert [ros_harness.output.count(line) for line in ("status ok", "alert warning", "alert critical")] == [
        1,
        1,
        1,
    ]
