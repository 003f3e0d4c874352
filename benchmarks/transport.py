"""The node's throughput and latency with high-rate, best-effort and H.264 image publishers.

If FASTRTPS_DEFAULT_PROFILES_FILE is set, it applies only to the publisher.
"""

import os
from array import array

import numpy as np
import rclpy
from sensor_msgs.msg import CompressedImage

from benchmarks.common import DRIVE_PATHS, create_h264_encoder, print_table
from benchmarks.node import NodeMetrics, create_image_messages, initialize_ros, measure_nodes
from litefat_ros.messages import stamp_to_seconds

PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"


def _format_row(name: str, fps: int, reliable: bool, metrics: NodeMetrics) -> list[object]:
    latencies_s = [
        stamp_to_seconds(state.published) - stamp_to_seconds(state.header.stamp) for state in metrics.states
    ]
    p99_ms, reliability = (
        1000 * np.percentile(latencies_s or [np.nan], 99),
        "reliable" if reliable else "best effort",
    )
    return [
        name,
        fps,
        reliability,
        f"{metrics.processed_fraction:.1%}",
        f"{p99_ms:.1f}",
        f"{metrics.cpu_ms:.2f}",
    ]


def main() -> None:
    initialize_ros()
    first_node = rclpy.create_node("profiles")  # Fast DDS reads its profiles once, for the first node
    profile, rows = os.environ.pop(PROFILE_VARIABLE, "Fast DDS's defaults"), []
    for name, is_1080p in (("640x480", False), ("1080p", True)):
        messages = create_image_messages(DRIVE_PATHS[1], is_1080p, use_jpeg=False, max_frame_count=180)
        for fps, reliable in ((30, False), (120, True), (240, True)):
            (metrics,) = measure_nodes(messages, fps=fps, reliable=reliable)
            rows.append(_format_row(name, fps, reliable, metrics))
        size = (1920, 1080) if is_1080p else (640, 480)
        encode = create_h264_encoder(*size)
        images = (np.frombuffer(message.data, np.uint8).reshape(size[1], size[0], 3) for message in messages)
        (metrics,) = measure_nodes(
            [CompressedImage(format="h264", data=array("B", encode(image))) for image in images]
        )
        rows.append(_format_row(f"{name} H.264", 30, True, metrics))
    print_table(
        profile,
        ["Images", "Offered fps", "Reliability", "Processed", "p99 latency from the stamp, ms", "CPU, ms"],
        rows,
    )
    first_node.destroy_node()


if __name__ == "__main__":
    main()
