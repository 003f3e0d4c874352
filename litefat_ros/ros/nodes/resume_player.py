"""The `resume_player` node of replay.launch.py: resumes the bag player once the monitor has subscribed."""

import math
import time

from rclpy.node import Node
from rclpy.task import Future
from rosbag2_interfaces.srv import Resume

from litefat_ros import messages
from litefat_ros.ros import process

PLAYER_NODE, MONITOR_NODE = "rosbag2_player", "driver_monitor"
POLL_PERIOD_S = 0.1
MATCHING_DELAY_S = 1.0  # for the player to discover the subscription that this node has discovered
SUBSCRIPTION_TIMEOUT_S = 15.0  # the bag then plays anyway, and the monitor reports the missing camera
RETRY_PERIOD_S = 1.0


class PlayerResumer(Node):
    """Without it, the first frames would be lost, and with them the first key frame of a video stream."""

    def __init__(self) -> None:
        super().__init__("resume_player")
        self._client = self.create_client(Resume, f"/{PLAYER_NODE}/resume")
        self._request_time_s = math.inf
        self._responses: list[Future] = []
        self.create_timer(POLL_PERIOD_S, self._resume_when_subscribed)

    @property
    def is_done(self) -> bool:
        return any(response.done() for response in self._responses)

    def _resume_when_subscribed(self) -> None:
        if not self._client.service_is_ready():
            return
        now_s = time.monotonic()
        delay_s = MATCHING_DELAY_S if self._is_monitor_subscribed() else SUBSCRIPTION_TIMEOUT_S
        self._request_time_s = min(self._request_time_s, now_s + delay_s)
        if now_s >= self._request_time_s:
            self._responses.append(self._client.call_async(Resume.Request()))
            self._request_time_s = now_s + RETRY_PERIOD_S

    def _is_monitor_subscribed(self) -> bool:
        return any(
            (publisher.node_name, subscription.node_name) == (PLAYER_NODE, MONITOR_NODE)
            and publisher.topic_type == subscription.topic_type in messages.CAMERA_TYPES
            for topic, _ in self.get_topic_names_and_types()
            for publisher in self.get_publishers_info_by_topic(topic)
            for subscription in self.get_subscriptions_info_by_topic(topic)
        )


def main() -> int:
    return process.run_node(PlayerResumer)
