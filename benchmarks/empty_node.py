"""A lifecycle node that publishes a constant state per image, to measure the overhead of rclpy and DDS."""

import sys

from litefat_ros.msg import DriverState
from rclpy.lifecycle import LifecycleNode
from sensor_msgs.msg import CompressedImage, Image

from litefat_ros.ros import process, transport

SHUTDOWN_POLL_PERIOD_S = 1.0


def create_empty_node() -> LifecycleNode:
    node, state = LifecycleNode("empty"), DriverState()
    publisher = node.create_publisher(DriverState, "driver_state", 10)
    message_type = CompressedImage if "jpeg" in sys.argv else Image
    node.create_subscription(message_type, "image_raw", lambda _: publisher.publish(state), 1)
    node.create_timer(SHUTDOWN_POLL_PERIOD_S, lambda: None)
    return node


if __name__ == "__main__":
    transport.apply_profile(transport.get_monitor_profile())
    sys.exit(process.run_node(create_empty_node))
