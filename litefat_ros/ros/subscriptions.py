"""Subscriptions that adapt to the publisher's topic, message type and reliability."""

import time
from collections import deque
from collections.abc import Callable, Collection
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from litefat_ros import messages

IDLE_TIMEOUT_S = 0.25  # without a message for this long, the graph is checked at every tick
GRAPH_CHECK_PERIOD_S = 2.0
STREAM_QUEUE_DEPTH = 256  # a dropped packet makes a stream undecodable, and the first frame can take seconds
PUBLISHER_GROUP_WINDOW_S = 0.5  # publishers that appear within this time belong to one camera driver


class TopicSource(NamedTuple):
    """The topic, type and reliability of a subscription."""

    topic: str
    message_type: str
    is_reliable: bool

    def __str__(self) -> str:
        return f"{self.topic} ({self.message_type}, {'reliable' if self.is_reliable else 'best effort'})"


@cache
def import_message_class(message_type: str) -> type | None:
    package, _, name = message_type.rpartition("/")
    try:
        return getattr(import_module(package.replace("/", ".")), name)
    except ImportError:
        return None


class AdaptiveSubscription:
    """Queues only the newest message, unless its type may carry a video stream.

    Such a subscription starts with `STREAM_QUEUE_DEPTH`, so that the first packets need no resubscription.
    It copies the publisher's reliability, because a best-effort subscriber loses most large frames,
    and a reliable one does not match a best-effort publisher.
    """

    def __init__(
        self, node: Node, topics: list[str], message_types: Collection[str], callback: Callable[[Any], None]
    ) -> None:
        """Subscribe to the first of `topics` that has a publisher of one of `message_types`."""
        self._node, self._topics, self._message_types, self._callback = node, topics, message_types, callback
        self._subscription: Subscription | None = None
        self._last_message_time_s = self._last_check_time_s = -GRAPH_CHECK_PERIOD_S
        self._discovery_times_s: dict[bytes, float] = {}
        self._depth = 1
        self._requested_depth: int | None = None
        self._replacement: Subscription | None = None  # with another depth, until it receives a message
        self._is_replaced = False
        self._overlap_messages: deque[Any] = deque(maxlen=STREAM_QUEUE_DEPTH)  # both may receive these
        self.source = TopicSource(topics[0], next(iter(message_types)), is_reliable=True)
        self.publisher_count = 0  # of the source
        self.error_message = ""  # why no message can be received
        self.update_subscription()

    def set_queue_depth(self, depth: int) -> None:
        """Set the depth that the next call of `update_subscription` applies."""
        self._requested_depth = depth

    def update_subscription(self) -> None:
        now_s = time.monotonic()
        is_idle = now_s - self._last_message_time_s >= IDLE_TIMEOUT_S
        if is_idle or now_s - self._last_check_time_s >= GRAPH_CHECK_PERIOD_S:
            self._last_check_time_s, had_publisher = now_s, self.publisher_count > 0
            source = self._select_source(is_idle)
            if source != self.source or (had_publisher and not self.publisher_count):
                self._requested_depth = None  # the next publisher may send a video stream
            if not self._subscription or source != self.source:
                self.close()
                self.source, self._depth = source, self._get_target_depth(source)
                self._subscription = self._create_subscription()
        self._update_queue_depth()

    def close(self) -> None:
        for subscription in filter(None, (self._subscription, self._replacement)):
            self._node.destroy_subscription(subscription)
        self._subscription = self._replacement = None
        self._is_replaced = False
        self._overlap_messages.clear()

    def _get_target_depth(self, source: TopicSource) -> int:
        may_be_stream = source.message_type in messages.CAMERA_TYPES and source.message_type != messages.IMAGE
        return self._requested_depth or (STREAM_QUEUE_DEPTH if may_be_stream else 1)

    def _create_subscription(self) -> Subscription:
        reliability = ReliabilityPolicy.RELIABLE if self.source.is_reliable else ReliabilityPolicy.BEST_EFFORT
        subscription: Subscription = self._node.create_subscription(
            import_message_class(self.source.message_type),
            self.source.topic,
            lambda message: self._on_message(message, subscription),
            QoSProfile(depth=self._depth, reliability=reliability),
        )
        return subscription

    def _update_queue_depth(self) -> None:
        """A depth is immutable. The old subscription stays until the new one receives, to lose no message."""
        if self._is_replaced:
            self._node.destroy_subscription(self._subscription)
            self._subscription, self._replacement, self._is_replaced = self._replacement, None, False
        if self._depth != (depth := self._get_target_depth(self.source)):
            if self._replacement:
                self._node.destroy_subscription(self._replacement)
            self._depth = depth
            self._replacement = self._create_subscription()

    def _on_message(self, message: Any, subscription: Subscription) -> None:
        if self._replacement and subscription is not self._replacement:
            if self._is_replaced:
                return
            self._overlap_messages.append(message)
        else:
            self._is_replaced = self._replacement is not None
            if message in self._overlap_messages:
                self._overlap_messages.remove(message)
                return
            self._overlap_messages.clear()
        self._last_message_time_s = time.monotonic()
        self._callback(message)

    def _select_source(self, is_idle: bool) -> TopicSource:
        """Without a publisher, keep the source: lazy publishers start only when they have a subscriber."""
        endpoints = [
            (topic, endpoint)
            for topic in self._topics
            for endpoint in self._node.get_publishers_info_by_topic(topic)
        ]
        reliabilities: dict[tuple[str, str], list[bool]] = {}  # whether each publisher is reliable
        discoveries = []
        for topic, publisher in endpoints:
            if publisher.topic_type in self._message_types and import_message_class(publisher.topic_type):
                key, reliability = (topic, publisher.topic_type), publisher.qos_profile.reliability
                reliabilities.setdefault(key, []).append(reliability == ReliabilityPolicy.RELIABLE)
                discoveries.append(
                    (
                        key,
                        self._discovery_times_s.setdefault(
                            bytes(publisher.endpoint_gid), self._last_check_time_s
                        ),
                    )
                )
        if not reliabilities:
            self.publisher_count, self.error_message = (
                0,
                self._describe_missing_publisher([endpoint.topic_type for _, endpoint in endpoints]),
            )
            return self.source
        selected = self.source.topic, self.source.message_type
        if is_idle or selected not in reliabilities:
            # A publisher that was killed stays in the graph for a while, beside its successor.
            latest_s = max(time_s for _, time_s in discoveries)
            selected = next(
                key for key, time_s in discoveries if latest_s - time_s < PUBLISHER_GROUP_WINDOW_S
            )
        self.publisher_count, self.error_message = len(reliabilities[selected]), ""
        return TopicSource(*selected, is_reliable=all(reliabilities[selected]))

    def _describe_missing_publisher(self, message_types: list[str]) -> str:
        topic = self._topics[0]
        if not message_types:
            return f"nothing publishes {topic}"
        if message_types[0] in self._message_types:
            package = message_types[0].partition("/")[0]
            return f"{topic} carries {message_types[0]}: install {package}, and start the node again"
        return f"{topic} carries {message_types[0]}, which is not a type that the monitor reads"


def subscribe_to_camera(
    node: Node, callback: Callable[[Any], None], name: str = "image_raw"
) -> AdaptiveSubscription:
    topic = node.resolve_topic_name(name)
    return AdaptiveSubscription(
        node,
        [f"{topic}{suffix}" for suffix in ("", "/compressed", "/ffmpeg", "/foxglove")],
        messages.CAMERA_TYPES,
        callback,
    )
