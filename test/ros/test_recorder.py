"""The recorder beside a real monitor."""

import signal
from itertools import count

import pytest
from mcap.reader import make_reader
from sensor_msgs.msg import CompressedImage, Image, NavSatFix
from std_srvs.srv import Trigger
from support import encodings
from support.ros_harness import TIMEOUT_S, create_frame_sender, create_image_message
from support.scenes import FPS, render_face

STORAGE = "driver_recorder: storage"


def start_recorder(ros_harness, directory, **parameters):
    return ros_harness.start_node(
        program="driver_recorder", wait=False, output_directory=directory, **parameters
    )


def test_shutdown_finishes_file_of_alert_that_analyze_reproduces(ros_harness, run_analyze, tmp_path):
    recorder = start_recorder(ros_harness, tmp_path / "events", extra_topics="[/fix]")
    fixes = ros_harness.node.create_publisher(NavSatFix, "/fix", 10)
    ros_harness.start_node(camera_timeout_s=10)
    camera, indices = ros_harness.create_camera(message_type=Image), count()
    ros_harness.wait_until(lambda: camera.get_subscription_count() == 2 and fixes.get_subscription_count())

    def send_frame(eyelid_closure):
        index = next(indices)
        image = encodings.make_raw_message(render_face(index, eyelid_closure=eyelid_closure)[::2, ::2])
        camera.publish(create_image_message(image, 1000 + index / FPS))
        fixes.publish(NavSatFix(latitude=48.0))

    ros_harness.wait_until(lambda: ros_harness.state.get("alert") == "none", lambda: send_frame(0.0))
    ros_harness.wait_until(
        lambda: ros_harness.get_diagnostic(STORAGE)[1] == "recording", lambda: send_frame(1.0)
    )
    recorder.send_signal(signal.SIGTERM)
    assert recorder.wait(TIMEOUT_S) == 0
    (path,) = (tmp_path / "events").iterdir()
    assert path.name.endswith("eyes_closed.mcap") and path.parent.stat().st_mode & 0o777 == 0o700
    with path.open("rb") as file:
        topics = {channel.topic for channel in make_reader(file).get_summary().channels.values()}
    assert topics == {"/image_raw/compressed", "/driver_state", "/fix"}
    for options in ([], ["--topic", "/driver_state"]):
        assert any(state["eyes"] == "closed" for state in run_analyze(path, *options)[0])


def test_service_saves_file_on_demand(ros_harness, tmp_path):
    start_recorder(ros_harness, tmp_path / "events")
    camera = ros_harness.create_camera(message_type=CompressedImage)
    send_frame = create_frame_sender(camera, encodings.make_compressed_message)
    client, futures = ros_harness.node.create_client(Trigger, "/driver_recorder/save"), []
    ros_harness.wait_until(
        lambda: any(future.done() for future in futures),
        lambda: futures.append(client.call_async(Trigger.Request())),
    )
    response = next(future.result() for future in futures if future.done())
    ros_harness.wait_until(
        lambda: ros_harness.get_diagnostic(STORAGE)[2].get("files written") == "1", send_frame
    )
    assert response.success and [str(path) for path in (tmp_path / "events").iterdir()] == [response.message]


@pytest.mark.parametrize(
    ("parameters", "expected_text"),
    [({}, "output_directory must be set"), ({"quota_mb": 0}, "quota_mb is 0")],
)
def test_invalid_parameter_ends_recorder(ros_harness, tmp_path, parameters, expected_text):
    directory = tmp_path if parameters else "''"
    assert start_recorder(ros_harness, directory, **parameters).wait(TIMEOUT_S) == 1
    assert expected_text in ros_harness.output and "Traceback" not in ros_harness.output
