"""A minimal rclpy node around the peer, as a user would write it. It runs in the peer's environment."""

import json
import sys

import cv2
import numpy as np
import rclpy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

from benchmarks.peer import Peer
from litefat_ros.ros.process import configure_allocator


def main(is_compressed: bool) -> None:
    configure_allocator()  # the same allocator settings and thread count as our node
    cv2.setNumThreads(1)
    rclpy.init()
    node, peer = rclpy.create_node("peer"), Peer()
    publisher = node.create_publisher(String, "peer_state", 10)

    def handle_image(message: Image | CompressedImage) -> None:
        data = np.frombuffer(message.data, np.uint8)
        image_bgr = (
            cv2.imdecode(data, cv2.IMREAD_COLOR)
            if is_compressed
            else data.reshape(message.height, message.width, 3)
        )
        assert image_bgr is not None
        stamp = message.header.stamp
        state = peer.update(cv2.cvtColor(image_bgr, cv2.COLOR_BGR2RGB), stamp.sec + stamp.nanosec * 1e-9)
        publisher.publish(String(data=json.dumps(state)))

    node.create_subscription(CompressedImage if is_compressed else Image, "image_raw", handle_image, 1)
    rclpy.spin(node)


if __name__ == "__main__":
    main("jpeg" in sys.argv)
