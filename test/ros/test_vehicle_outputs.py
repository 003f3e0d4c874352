"""Tests what the monitor publishes for a vehicle's stack and for standard viewers."""

import math
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from pytest import approx
from sensor_msgs.msg import CompressedImage
from support.cabins import DRIVER_POSITION, generate_cabin_frames
from support.ros_harness import SHARE, create_frame_sender
from support.scenes import make_frames, render_face
from visualization_msgs.msg import Marker, MarkerArray

from litefat_ros.camera.image import LazyImage
from litefat_ros.monitor import Monitor
from litefat_ros.ros.diagnostics import get_driver_entry
from litefat_ros.ros.markers import create_markers
from litefat_ros.settings import Settings
from litefat_ros.state import Alert, Cause, DriverState, Status

DRIVER = "driver_monitor: driver"


@pytest.mark.parametrize(
    ("fields", "expected_level", "expected_text"),
    [
        ({"alert": Alert.NONE}, 0, "alert none"),
        ({"alert": Alert.NOTICE, "causes": Cause.YAWNING}, 0, "alert notice: yawning"),
        ({"alert": Alert.NONE, "eyes_closed_s": 1.5}, 1, "alert none: not trusted"),
        ({"alert": Alert.UNKNOWN}, 1, "alert unknown: not trusted"),
        ({"alert": Alert.NOTICE, "status": Status.NO_FACE}, 1, "alert notice: no_face"),
        ({"alert": Alert.WARNING, "causes": Cause.EYES_CLOSED}, 1, "alert warning: eyes_closed"),
        ({"alert": Alert.CRITICAL, "status": Status.NO_CAMERA}, 2, "alert critical: no_camera"),
    ],
)
def test_driver_diagnostic_level(fields, expected_level, expected_text):
    entry = get_driver_entry(DriverState(**{"status": Status.OK} | fields))
    assert (entry.level[0], entry.text) == (expected_level, expected_text)


def test_driver_diagnostic_is_published_for_a_change_that_lasts_one_frame(ros_harness):
    ros_harness.start_node(camera_timeout_s=10, eyes_closed_critical_s=1.1)
    camera = ros_harness.create_camera()
    ros_harness.wait_until(lambda: ros_harness.get_diagnostic(DRIVER)[0] == 1)
    start_index = len(ros_harness.diagnostics)
    images = (render_face(index, eyelid_closure=float(index >= 15))[::2, ::2] for index in range(45))
    ros_harness.play_frames(camera, make_frames(*images))
    ros_harness.wait_until(lambda: ros_harness.get_diagnostic(DRIVER)[0] == 2)
    statuses = [array.status[0] for array in ros_harness.diagnostics[start_index:]]
    assert {
        (0, "alert none"),
        (1, "alert warning: eyes_closed"),
        (2, "alert critical: eyes_closed"),
    } <= {(status.level[0], status.message) for status in statuses}

    # The shipped examples must match the published names.
    graph = yaml.safe_load((SHARE / "config" / "autoware_diagnostic_graph.yaml").read_text())
    assert [f"{unit['node']}: {unit['name']}" for unit in graph["units"] if unit["type"] == "diag"] == [
        DRIVER
    ]
    analyzers = yaml.safe_load((SHARE / "config" / "diagnostic_aggregator.yaml").read_text())["analyzers"]
    driver, equipment = (analyzers["ros__parameters"][key] for key in ("driver", "equipment"))
    for status in ros_harness.diagnostics[-1].status:
        is_equipment = any(re.fullmatch(pattern, status.name) for pattern in equipment["regex"])
        assert status.name.startswith(tuple(driver["startswith"])) != is_equipment, status.name


def test_two_similar_faces_are_reported_until_driver_region_is_set(ros_harness):
    ros_harness.start_node(camera_timeout_s=10)
    camera = ros_harness.create_camera()
    frames = generate_cabin_frames((60, (200, 240, 122, "awake"), (*DRIVER_POSITION, 130, "awake")))

    def send_frame():
        stamp_s, image = next(frames)
        ros_harness.send_image(camera, image, 1000 + stamp_s)

    def is_reported():
        level, message, _ = ros_harness.get_diagnostic("driver_monitor: view")
        return level == 1 and "driver_region" in message

    ros_harness.wait_until(is_reported, send_frame)
    assert ros_harness.output.count("set driver_region") == 1
    assert ros_harness.set_parameter("driver_region", [0.4, 0.0, 1.0, 1.0]).successful
    ros_harness.wait_until(lambda: not is_reported(), send_frame)


def test_compressed_overlay_and_markers_are_published_to_their_subscribers(ros_harness):
    ros_harness.start_node(camera_timeout_s=10)
    overlays = ros_harness.subscribe(CompressedImage, "/driver_monitor/overlay/compressed")
    arrays = ros_harness.subscribe(MarkerArray, "/driver_monitor/markers")
    ros_harness.wait_until(lambda: overlays and arrays)
    assert [marker.ns for marker in arrays[-1].markers if marker.action == Marker.ADD] == ["alert"]
    ros_harness.wait_until(
        lambda: (
            overlays[-1].header.frame_id == "cabin"
            and arrays[-1].markers[0].text == "NO ALERT"
            and all(marker.action == Marker.ADD for marker in arrays[-1].markers)
        ),
        create_frame_sender(ros_harness.create_camera()),
    )
    assert {marker.header.frame_id for marker in arrays[-1].markers} == {"cabin"}
    assert cv2.imdecode(np.asarray(overlays[-1].data), cv2.IMREAD_COLOR).shape[1:] == (640, 3)


def test_markers_are_in_the_frame_of_the_image_as_received():
    def get_head_arrow(image, **settings):
        result = Monitor(Settings(**settings)).process_frame(LazyImage.from_array(image.copy()), 0.0)
        result = result._replace(
            driver=replace(result.driver, measurement=replace(result.driver.measurement, yaw=0.5, pitch=0.0))
        )
        start, tip = ([point.x, point.y, point.z] for point in create_markers(result, "").markers[2].points)
        return np.array([start, np.subtract(tip, start)])

    image = render_face()[:, 100:]  # the face is left of the centre
    position, direction = arrow = get_head_arrow(image)
    assert position[0] < 0 and 0.3 < position[2] < 0.6
    assert direction == approx([0.2 * math.sin(0.5), 0, -0.2 * math.cos(0.5)])
    assert get_head_arrow(image[::-1, ::-1], rotation=180) == approx(arrow * [-1, -1, 1], abs=0.01)
    assert get_head_arrow(image[:, ::-1], mirrored=True) == approx(arrow * [-1, 1, 1], abs=0.01)
