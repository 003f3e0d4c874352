"""Soak test: the node's memory must stay constant over 100,000 frames with an intermittent face."""

import time

import rclpy
from std_msgs.msg import Header

from benchmarks.common import DRIVE_PATHS, print_table, read_frames
from benchmarks.node import initialize_ros, start_node
from litefat_ros.ros.outputs import create_image_message

FRAME_COUNT, WARM_UP_FRAME_COUNT = 100_000, 1000


def main() -> None:
    initialize_ros()
    images = [image[::2, ::2] for _, image in read_frames(DRIVE_PATHS[1])]
    messages = [
        create_image_message(image, Header())
        for image in [*images, *(image[:, 240:] for image in images[:150])]
    ]
    rows = []
    with start_node(messages[0]) as harness:
        for index in range(1, FRAME_COUNT + 1):
            message = messages[index % len(messages)]
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(index * 33_333_333, 10**9)
            harness.received_states.clear()
            harness.image_publisher.publish(message)
            deadline_s = time.monotonic() + 5
            while not harness.received_states:
                assert time.monotonic() < deadline_s, f"frame {index} got no state within 5 s"
                rclpy.spin_once(harness.node, timeout_sec=1)
            if index == WARM_UP_FRAME_COUNT or index % (FRAME_COUNT // 4) == 0:
                rows.append(
                    [
                        index,
                        f"{harness.process.memory_info().rss / 1e6:.1f}",
                        harness.received_states[0].yawn_count,
                    ]
                )
    print_table("The node's memory", ["Frames", "MB", "Yawns"], rows)


if __name__ == "__main__":
    main()
