import shutil
import signal
import sys
from itertools import count
from types import SimpleNamespace

import pytest
from litefat_ros.msg import DriverState
from pytest import approx
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, Image
from support import encodings, scenes
from support.ros_harness import CAMERA, PIPELINE, create_frame_sender, create_image_message
from support.scenes import (
    DROWSY_EVENTS,
    get_value_sequence,
    make_drowsy_frames,
    make_frames,
    render_face,
    summarize_events,
)

from litefat_ros.messages import stamp_to_seconds
from litefat_ros.perception.models.activity_model_file import ModelFile


def test_node_publishes_the_same_states_as_the_library(ros_harness):
    ros_harness.start_node(camera_timeout_s=10)
    sensor_data = ros_harness.subscribe(DriverState, "/driver_state", qos_profile_sensor_data)
    states = ros_harness.play_frames(ros_harness.create_camera(), make_drowsy_frames())
    assert summarize_events(states) == DROWSY_EVENTS
    for live, offline in zip(states, scenes.run_monitor(make_drowsy_frames()), strict=True):
        assert (live["face"], live["activity"], live["eyes"]) == (
            offline["face"],
            offline["activity"],
            offline["eyes"],
        )
        assert live["latency_s"] > 0 and live["published"] > 1e9
    assert len(sensor_data) > 100
    ros_harness.wait_until(lambda: ros_harness.get_diagnostic(PIPELINE)[2].get("frames processed") == "150")
    level, _, values = ros_harness.get_diagnostic(PIPELINE)
    assert (level, values["share of frames with a face"]) == (0, "1.00")
    assert values["model"] == f"shipped ({ModelFile.load().fingerprint})"
    assert float(values["latency face p99 (ms)"]) > 0 and float(values["processed rate (Hz)"]) > 0


def test_every_encoding_and_size_in_one_stream(ros_harness):
    ros_harness.start_node()
    camera = ros_harness.create_camera()
    for index, encoding in enumerate(encodings.ALL_ENCODINGS):
        image = render_face(index)[: 480 - index, : 640 - index]
        state = ros_harness.send_image(
            camera, encodings.make_raw_message(image, encoding, index % 3, index % 2), index / 10
        )
        assert (state["status"], state["face"]["x_offset"]) == ("ok", approx(226, abs=12)), encoding


def test_invalid_image_reports_a_fault_and_the_next_image_recovers(ros_harness):
    ros_harness.start_node(camera_timeout_s=10)
    camera, stamps = ros_harness.create_camera(), count()
    for change, cause in (
        ({"encoding": "32FC1"}, "32FC1"),
        ({"data": b"1"}, "too short"),
        ({"data": b""}, "0 bytes"),
        ({"width": 9000}, "8192"),
    ):
        assert (
            ros_harness.send_image(
                camera,
                SimpleNamespace(**vars(encodings.make_raw_message(render_face())) | change),
                next(stamps),
            )["status"]
            == "fault"
        )
        ros_harness.wait_until(lambda cause=cause: cause in ros_harness.get_diagnostic(CAMERA)[1])
        assert ros_harness.get_diagnostic(CAMERA)[0] == ros_harness.get_diagnostic(PIPELINE)[0] == 2
        stamp = next(stamps)
        assert ros_harness.send_image(camera, render_face(stamp), stamp)["status"] == "ok"
    assert ros_harness.output.count("32FC1") == ros_harness.output.count("8192") == 1


@pytest.mark.parametrize("topic", ["/image_raw", "/image_raw/compressed"])
def test_compressed_topic_is_selected_automatically(ros_harness, topic):
    camera = ros_harness.node.create_publisher(CompressedImage, topic, 5)
    ros_harness.start_node()
    ros_harness.wait_until(
        lambda: ros_harness.state["status"] == "ok",
        create_frame_sender(camera, encodings.make_compressed_message),
    )
    assert (
        ros_harness.send_image(camera, SimpleNamespace(format="jpeg", data=b"\xff\xd8 no"), 1)["status"]
        == "fault"
    )
    assert (
        ros_harness.send_image(camera, encodings.make_compressed_message(render_face(), ".png"), 2)["status"]
        == "ok"
    )


def test_raw_images_are_preferred_where_a_driver_offers_both(ros_harness):
    raw = ros_harness.node.create_publisher(Image, "/image_raw", 5)
    jpeg = ros_harness.node.create_publisher(CompressedImage, "/image_raw/compressed", 5)
    ros_harness.start_node()
    ros_harness.wait_until(lambda: ros_harness.state["status"] == "ok", create_frame_sender(raw))
    assert jpeg.get_subscription_count() == 0


def test_subscription_adapts_to_a_late_or_replaced_camera(ros_harness):
    ros_harness.start_node()
    for message_type, reliable in ((Image, False), (Image, True), (CompressedImage, False), (Image, False)):
        ros_harness.wait_until(lambda: ros_harness.state["status"] == "no_camera")
        camera = ros_harness.create_camera(message_type=message_type, reliable=reliable)
        ros_harness.wait_until(
            lambda: ros_harness.state["status"] == "ok",
            create_frame_sender(
                camera,
                encodings.make_raw_message if message_type is Image else encodings.make_compressed_message,
            ),
        )
        ros_harness.wait_until(
            lambda reliable=reliable: (
                ("reliable" in ros_harness.get_diagnostic(CAMERA)[2]["source"]) == reliable
            )
        )
        ros_harness.node.destroy_publisher(camera)


def test_no_camera_is_published_from_startup_and_escalates(ros_harness):
    ros_harness.start_node(unmonitored_notice_s=1, unmonitored_warning_s=2)
    # Discovery can outlast the escalation, and then the first state received is the warning.
    ros_harness.wait_until(
        lambda: (
            ros_harness.state["alert"] == "warning"
            and len(ros_harness.messages) > 5
            and len(ros_harness.diagnostics) > 2
        )
    )
    stamps = [stamp_to_seconds(message.header.stamp) for message in ros_harness.messages]
    assert (len(stamps) - 1) / (stamps[-1] - stamps[0]) >= 2
    assert (ros_harness.state["status"], ros_harness.state["causes"]) == ("no_camera", ["unmonitored"])
    ros_harness.wait_until(
        lambda: ros_harness.get_diagnostic(CAMERA)[:2] == (2, "no images; nothing publishes /image_raw")
    )


def test_frozen_and_black_cameras_are_faults(ros_harness):
    ros_harness.start_node(camera_timeout_s=10)
    camera = ros_harness.create_camera()
    for start_s, frames, cause in (
        (0, [render_face()] * 30, "frozen"),
        (6, [scenes.render_empty_image(i) // 20 for i in range(9)], "black"),
    ):
        assert ros_harness.play_frames(camera, make_frames(*frames, fps=5), start_s)[-1]["status"] == "fault"
        ros_harness.wait_until(lambda cause=cause: cause in ros_harness.get_diagnostic(CAMERA)[1])


def test_pipeline_exception_reports_a_fault_and_the_node_continues(ros_harness):
    ros_harness.spawn_process(
        sys.executable,
        "-c",
        """
from litefat_ros.perception.face.landmarker import FaceLandmarker
from litefat_ros.ros.nodes.driver_monitor import main
detect = FaceLandmarker.detect_landmarks
FaceLandmarker.detect_landmarks = lambda self, image, *rest: (
    detect(self, image, *rest) if image.width == 640 else 1 / 0
)
main()""",
    )
    ros_harness.wait_until(lambda: ros_harness.messages)
    camera = ros_harness.create_camera()
    assert ros_harness.send_image(camera, render_face()[:, :600], 1)["status"] == "fault"
    ros_harness.wait_until(lambda: "ZeroDivisionError" in ros_harness.get_diagnostic(PIPELINE)[1])
    assert ros_harness.send_image(camera, render_face(), 1.1)["status"] == "ok"


def test_stamp_jumps_raise_no_alert_and_zero_stamps_do_not_suppress_one(ros_harness):
    ros_harness.start_node(camera_timeout_s=10)
    camera = ros_harness.create_camera()
    stamps = [5, 5.03, 5.03, 5.01, 1e9, 1e9 + 0.03, 3, 3.03, 5, 5.03, 2e9, 0]
    states = [
        ros_harness.send_image(
            camera, render_face(index, eyelid_closure=float(index in (3, 4, 9, 10))), stamp
        )
        for index, stamp in enumerate(stamps)
    ]
    assert get_value_sequence(states, "alert") == ["none"]
    ros_harness.wait_until(
        lambda: "eyes_closed" in ros_harness.state["causes"],
        lambda: camera.publish(
            create_image_message(
                encodings.make_raw_message(render_face(len(ros_harness.messages), eyelid_closure=1.0))
            )
        ),
    )
    assert ros_harness.state["stamp_s"] == 0


def test_a_paused_jumping_or_fast_simulated_clock(ros_harness):
    clock = ros_harness.node.create_publisher(Clock, "/clock", 10)
    ros_harness.start_node(use_sim_time=True)

    def publish_clock(seconds):
        message = Clock()
        message.clock.sec, message.clock.nanosec = divmod(round(seconds * 1e9), 10**9)
        clock.publish(message)

    for seconds in (1.7e9, 1000, 5000):
        ros_harness.wait_until(
            lambda seconds=seconds: ros_harness.state["published"] == seconds,
            lambda seconds=seconds: publish_clock(seconds),
        )
    received = len(ros_harness.messages)
    ros_harness.spin_for(2.5)
    assert len(ros_harness.messages) > received + 5
    assert (ros_harness.state["status"], ros_harness.state["alert"]) == ("no_camera", "unknown")
    steps = count()
    ros_harness.wait_until(
        lambda: ros_harness.state["alert"] == "warning", lambda: publish_clock(5000 + next(steps) * 0.3)
    )
    assert ros_harness.state["published"] == approx(5010, abs=2.5)


def test_burst_is_skipped_and_the_newest_frame_is_processed(ros_harness):
    node = ros_harness.start_node(camera_timeout_s=10)
    camera = ros_harness.create_camera()
    ros_harness.play_frames(camera, make_frames(*[render_face()[::4, ::4]] * 3, fps=10), 0.8)
    node.send_signal(signal.SIGSTOP)
    for index in range(2, 22):
        camera.publish(
            create_image_message(encodings.make_raw_message(render_face()[::8, ::8]), 0.9 + index / 10)
        )
    node.send_signal(signal.SIGCONT)
    ros_harness.wait_until(lambda: ros_harness.state["stamp_s"] == 3)
    processed_count = [message.header.frame_id for message in ros_harness.messages].count("cabin")
    assert processed_count < 23
    ros_harness.wait_until(
        lambda: ros_harness.get_diagnostic(CAMERA)[2]["frames skipped"] == str(23 - processed_count)
    )


@pytest.mark.parametrize("rate", [1.0, 4.0])
def test_the_camera_node_at_any_speed_gives_the_same_events(ros_harness, short_video, rate):
    ros_harness.start_node()
    camera = ros_harness.start_node(program="video_camera", source=short_video, rate=rate)
    ros_harness.wait_until(lambda: camera.poll() is not None)
    assert (camera.returncode, summarize_events(ros_harness.states)) == (0, DROWSY_EVENTS)


def test_simulated_time_without_clock_or_camera_sounds_the_alarm(ros_harness):
    ros_harness.start_node(use_sim_time=True, unmonitored_notice_s=0.5, unmonitored_warning_s=1)
    ros_harness.start_node(program="driver_alarm", use_sim_time=True, device='"null"')
    ros_harness.wait_until(lambda: "use_sim_time" in ros_harness.get_diagnostic(CAMERA)[1])
    assert (ros_harness.state["alert"], ros_harness.state["causes"]) == ("warning", ["unmonitored"])
    if shutil.which("aplay"):
        ros_harness.wait_until(
            lambda: ros_harness.get_diagnostic("driver_alarm: sound")[1] == "sounding: warning"
        )
    # A simulation that starts paused at time 0 does have a clock.
    clock = ros_harness.node.create_publisher(Clock, "/clock", 10)
    ros_harness.wait_until(lambda: ros_harness.state["alert"] == "unknown", lambda: clock.publish(Clock()))
    ros_harness.messages.clear()
    ros_harness.wait_until(lambda: len(ros_harness.messages) > 12)
    assert get_value_sequence(ros_harness.states, "alert") == ["unknown"]


def test_camera_timeout_raises_an_alert_after_the_clock_stopped_while_frames_arrived(ros_harness):
    clock, message = ros_harness.node.create_publisher(Clock, "/clock", 10), Clock()
    message.clock.sec = 50
    ros_harness.start_node(use_sim_time=True, unmonitored_notice_s=0.5, unmonitored_warning_s=1)
    ros_harness.wait_until(lambda: ros_harness.state["published"] == 50, lambda: clock.publish(message))
    ros_harness.wait_until(
        lambda: "use_sim_time" in ros_harness.get_diagnostic(CAMERA)[1],
        create_frame_sender(ros_harness.create_camera()),
    )
    ros_harness.wait_until(
        lambda: (ros_harness.state["status"], ros_harness.state["alert"]) == ("no_camera", "warning")
    )
