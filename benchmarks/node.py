"""Compares our node with a minimal rclpy node around the peer, over DDS on loopback."""

import os
import subprocess
import sys
import time
from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from enum import Enum
from itertools import count, islice, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
import rclpy
from litefat_ros.msg import DriverState
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header, String

from benchmarks.common import (
    DRIVE_PATHS,
    PEER_PYTHON,
    ROOT,
    encode_jpeg,
    get_peer_environment,
    print_columns,
    read_frames,
    resize_to_640x480,
    resize_to_1080p,
)
from litefat_ros.ros.outputs import create_image_message
from litefat_ros.ros.process import configure_allocator
from litefat_ros.ros.transport import PROFILE_VARIABLES, get_monitor_profile

STARTUP_TRIAL_COUNT, WARM_UP_FRAME_COUNT = 3, 30
MAX_FRAME_COUNT = 660  # per video
_HARNESS_IDS = count()


class NodeCommand(Enum):
    """The command line of each node under test."""

    OURS = (ROOT / "install/lib/litefat_ros/driver_monitor",)
    PEER = PEER_PYTHON, ROOT / "benchmarks/peer_node.py"
    EMPTY = sys.executable, ROOT / "benchmarks/empty_node.py"


class NodeMetrics(NamedTuple):
    """The measurements of one node on one video."""

    cpu_ms: float
    processed_fraction: float
    memory_mb: float
    states: list[Any]


def create_image_messages(
    path: Path, is_1080p: bool, use_jpeg: bool, max_frame_count: int = MAX_FRAME_COUNT
) -> list[Any]:
    images = (
        image
        for _, image in islice(
            read_frames(path, transform=resize_to_1080p if is_1080p else resize_to_640x480), max_frame_count
        )
    )
    if use_jpeg:
        return [CompressedImage(format="jpeg", data=array("B", encode_jpeg(image))) for image in images]
    return [create_image_message(image, Header()) for image in images]


class NodeHarness:
    """An image publisher and a state subscriber for one node under test, in a unique namespace."""

    def __init__(self, message_type: type, command: NodeCommand, reliable: bool) -> None:
        namespace = f"/harness{next(_HARNESS_IDS)}"
        self.node = rclpy.create_node("benchmark", namespace=namespace)
        self.received_states: list[Any] = []
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        self.image_publisher = self.node.create_publisher(
            message_type, "image_raw", QoSProfile(depth=5, reliability=reliability)
        )
        self.node.create_subscription(
            *((String, "peer_state") if command is NodeCommand.PEER else (DriverState, "driver_state")),
            self._record_state,
            500,
        )
        self.start_time_s, profile = (
            time.monotonic(),
            dict.fromkeys(PROFILE_VARIABLES, str(get_monitor_profile())),
        )
        self.process = psutil.Popen(
            [
                *command.value,
                "jpeg" if message_type is CompressedImage else "raw",
                "--ros-args",
                "-r",
                f"__ns:={namespace}",
            ],
            env=get_peer_environment() | profile if command is NodeCommand.PEER else None,
            stderr=subprocess.DEVNULL,
        )

    def get_cpu_time_s(self) -> float:
        """Return the CPU time of all threads from schedstat, because stat has a resolution of only 10 ms."""
        threads = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    def _record_state(self, message: Any) -> None:
        if isinstance(message, String) or message.latency_s >= 0:  # only a state for a frame has a latency
            self.received_states.append(message)

    def publish_image(self, message: Any, deadline_s: float) -> None:
        message.header.stamp = self.node.get_clock().now().to_msg()
        self.image_publisher.publish(message)
        self.spin_until(deadline_s)

    def spin_until(self, deadline_s: float) -> None:
        rclpy.spin_once(self.node, timeout_sec=0)
        while (remaining_s := deadline_s - time.monotonic()) > 0:
            rclpy.spin_once(self.node, timeout_sec=remaining_s)


@contextmanager
def start_node(
    first_message: Any, command: NodeCommand = NodeCommand.OURS, reliable: bool = True
) -> Iterator[NodeHarness]:
    """Start the node, and yield its harness once it has published a state for `first_message`."""
    harness = NodeHarness(type(first_message), command, reliable)
    try:
        while not harness.received_states:
            harness.publish_image(first_message, time.monotonic() + 1 / 30)
            assert time.monotonic() - harness.start_time_s < 60, "the node published no state within 60 s"
        yield harness
    finally:
        harness.process.terminate()
        # The peer's node occasionally does not exit on SIGTERM.
        for remaining_process in psutil.wait_procs([harness.process], timeout=5)[1]:
            remaining_process.kill()
        harness.node.destroy_node()


def measure_nodes(
    messages: list[Any],
    commands: Sequence[NodeCommand] = (NodeCommand.OURS,),
    fps: float = 30,
    reliable: bool = True,
) -> list[NodeMetrics]:
    """Interleave the nodes in each frame period, so that a change in system load affects all equally."""
    with ExitStack() as stack:
        harnesses = [stack.enter_context(start_node(messages[0], command, reliable)) for command in commands]
        for batch in (
            messages[:WARM_UP_FRAME_COUNT],
            messages[WARM_UP_FRAME_COUNT:] * max(1, round(fps / 60)),
        ):
            for harness in harnesses:
                harness.received_states.clear()
            start_cpu_times_s, start_time_s = (
                [harness.get_cpu_time_s() for harness in harnesses],
                time.monotonic(),
            )
            for slot_number, (message, harness) in enumerate(product(batch, harnesses), 1):
                harness.publish_image(message, start_time_s + slot_number / len(harnesses) / fps)
            for harness in harnesses:
                harness.spin_until(time.monotonic() + 0.1)
        return [
            NodeMetrics(
                1000 * (harness.get_cpu_time_s() - start_cpu_time_s) / max(len(harness.received_states), 1),
                len(harness.received_states) / len(batch),
                harness.process.memory_info().rss / 1e6,
                harness.received_states,
            )
            for harness, start_cpu_time_s in zip(harnesses, start_cpu_times_s, strict=True)
        ]


def initialize_ros() -> None:
    os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": "5"}
    configure_allocator()
    rclpy.init()


def _measure_startup_s(first_message: Any, command: NodeCommand) -> float:
    """Return the minimum of `STARTUP_TRIAL_COUNT` trials, because DDS discovery occasionally takes 3 s."""
    durations_s = []
    for _ in range(STARTUP_TRIAL_COUNT):
        with start_node(first_message, command) as harness:
            durations_s.append(time.monotonic() - harness.start_time_s)
    return min(durations_s)


def _measure_images(paths: list[Path], is_1080p: bool, use_jpeg: bool) -> dict[str, str]:
    """The empty node's CPU is the cost of rclpy and DDS, which the net ratio subtracts from both sides."""
    results = []
    for path in paths:
        messages = create_image_messages(path, is_1080p, use_jpeg)
        results.append(measure_nodes(messages, list(NodeCommand)))
    our_runs, peer_runs, empty_runs = zip(*results, strict=True)
    our_ms, peer_ms, empty_ms = (
        np.mean([run.cpu_ms for run in runs]) for runs in (our_runs, peer_runs, empty_runs)
    )
    latencies_s = [state.latency_s for run in our_runs for state in run.states]
    return {
        "Our CPU per frame (ms)": f"{our_ms:.2f}",
        "The peer's (ms)": f"{peer_ms:.2f}",
        "The empty node's (ms)": f"{empty_ms:.2f}",
        "Ours over the peer's": f"{our_ms / peer_ms:.2f}",
        "The same, net of the empty node's": f"{(our_ms - empty_ms) / (peer_ms - empty_ms):.2f}",
        "Our memory (MB)": f"{np.mean([run.memory_mb for run in our_runs]):.0f}",
        "The peer's memory (MB)": f"{np.mean([run.memory_mb for run in peer_runs]):.0f}",
        "Frames that we processed": f"{np.mean([run.processed_fraction for run in our_runs]):.1%}",
        "Our p99 from receipt to publication (ms)": f"{1000 * np.percentile(latencies_s, 99):.1f}",
        "Our start to the first state (s)": f"{_measure_startup_s(messages[0], NodeCommand.OURS):.1f}",
    }


def compare_with_peer(paths: list[Path]) -> None:
    initialize_ros()
    columns = {
        f"{'1080p' if is_1080p else '640x480'} {'JPEG' if use_jpeg else 'raw'}": _measure_images(
            paths, is_1080p, use_jpeg
        )
        for is_1080p, use_jpeg in product((False, True), repeat=2)
    }
    print_columns("At 30 fps from a reliable publisher", columns)


if __name__ == "__main__":
    compare_with_peer(DRIVE_PATHS)
