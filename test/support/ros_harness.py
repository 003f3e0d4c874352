"""Runs the installed programs in separate processes, and communicates with them over DDS."""

import os
import signal
import subprocess
import time
from array import array
from itertools import count
from pathlib import Path

import rclpy
from ament_index_python import get_package_prefix
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from litefat_ros.msg import DriverState
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from support import encodings
from support.scenes import render_face

from litefat_ros.messages import message_to_state

PREFIX = Path(get_package_prefix("litefat_ros"))
SHARE = PREFIX / "share" / "litefat_ros"
TIMEOUT_S = 30
CAMERA, PIPELINE = "driver_monitor: camera", "driver_monitor: pipeline"


def create_image_message(fields, stamp_s=0.0):
    message_type = Image if hasattr(fields, "encoding") else CompressedImage
    sec, nanosec = divmod(round(stamp_s * 1e9), 10**9)
    header = Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id="cabin")
    return message_type(header=header, **vars(fields) | {"data": array("B", fields.data)})


def create_frame_sender(publisher, encode=encodings.make_raw_message):
    frames = count()
    return lambda: publisher.publish(
        create_image_message(encode(render_face(next(frames))[::2, ::2]), time.time())
    )


class RosTestHarness:
    """One test's ROS domain: starts programs, publishes to them, and records what they publish."""

    def __init__(self, domain_id, directory):
        self.environment = os.environ | {"ROS_DOMAIN_ID": str(domain_id), "ROS_LOG_DIR": str(directory)}
        self._context, self._log, self.processes = rclpy.Context(), directory / "output.txt", []
        rclpy.init(context=self._context, domain_id=domain_id)
        self.node = rclpy.create_node("test_harness", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self.messages, self.diagnostics = (
            self.subscribe(DriverState, "/driver_state"),
            self.subscribe(DiagnosticArray, "/diagnostics"),
        )

    def close(self):
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGINT)
                process.wait(TIMEOUT_S)
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    @property
    def output(self):
        return self._log.read_text() if self._log.exists() else ""

    @property
    def state(self):
        return message_to_state(self.messages[-1]).as_dict() if self.messages else {}

    @property
    def states(self):
        return [message_to_state(message).as_dict() for message in self.messages]

    def spawn_process(self, *command):
        with self._log.open("a") as log:
            self.processes.append(
                subprocess.Popen(
                    command, env=self.environment, stdout=log, stderr=log, start_new_session=True
                )
            )
        return self.processes[-1]

    def start_node(self, *arguments, program="driver_monitor", wait=True, **parameters):
        flags = [argument for name, value in parameters.items() for argument in ("-p", f"{name}:={value}")]
        process = self.spawn_process(
            PREFIX / "lib" / "litefat_ros" / program, "--ros-args", *arguments, *flags
        )
        if wait:
            self.wait_until(lambda: self.messages)
        return process

    def subscribe(self, message_type, topic, qos=200):
        received = []
        self.node.create_subscription(message_type, topic, received.append, qos)
        return received

    def wait_until(self, condition, action=None):
        """Spin until `condition` is true, and call `action` about 30 times per second."""
        deadline = time.monotonic() + TIMEOUT_S
        while not condition():
            assert time.monotonic() < deadline, f"timed out in state {self.state}\n{self.output}"
            if action:
                action()
            self.spin_for(0.033 if action else 0.001)

    def spin_for(self, duration_s):
        end_time_s = time.monotonic() + duration_s
        while (remaining_s := end_time_s - time.monotonic()) > 0:
            self._executor.spin_once(remaining_s)

    def create_camera(self, topic="/image_raw", message_type=Image, reliable=True):
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        publisher = self.node.create_publisher(
            message_type, topic, QoSProfile(depth=5, reliability=reliability)
        )
        self.wait_until(publisher.get_subscription_count)
        self.spin_for(0.3)
        return publisher

    def send_image(self, camera, image, stamp_s=0.0, received=None):
        """Publish one image, as pixels or as message fields, and return the state with its header."""
        received = self.messages if received is None else received
        message = create_image_message(
            image
            if hasattr(image, "width") or hasattr(image, "format")
            else encodings.make_raw_message(image),
            stamp_s,
        )
        start_index = len(received)
        camera.publish(message)
        self.wait_until(lambda: any(response.header == message.header for response in received[start_index:]))
        return message_to_state(
            next(response for response in received[start_index:] if response.header == message.header)
        ).as_dict()

    def play_frames(self, camera, frames, start_s=1000.0):
        return [self.send_image(camera, image, start_s + stamp_s) for stamp_s, image in frames]

    def call_service(self, message_type, name, **request):
        client = self.node.create_client(message_type, f"/driver_monitor/{name}")
        self.wait_until(client.service_is_ready)
        self._wait_until_discovered()
        future = client.call_async(message_type.Request(**request))
        self.wait_until(future.done)
        self.node.destroy_client(client)
        return future.result()

    def _wait_until_discovered(self):
        """Wait until the node has discovered every client; it drops responses to undiscovered ones.

        Discovery is ordered, so a response to a new client proves that earlier ones are known.
        """
        probe, futures = self.node.create_client(GetState, "/driver_monitor/get_state"), []
        self.wait_until(
            lambda: any(future.done() for future in futures),
            lambda: futures.append(probe.call_async(GetState.Request())),
        )
        self.node.destroy_client(probe)

    def change_state(self, label):
        return self.call_service(ChangeState, "change_state", transition=Transition(label=label)).success

    def set_parameter(self, name, value):
        return self.call_service(
            SetParameters, "set_parameters", parameters=[Parameter(name, value=value).to_parameter_msg()]
        ).results[0]

    def get_diagnostic(self, name):
        """Return the latest level, message and values of the diagnostic `name`."""
        for report in reversed(self.diagnostics):
            for status in report.status:
                if status.name == name:
                    return status.level[0], status.message, {pair.key: pair.value for pair in status.values}
        return None, "", {}
