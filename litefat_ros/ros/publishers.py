"""Creates publishers whose QoS can be overridden by `qos_overrides.*` parameters."""

from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSPolicyKind
from rclpy.qos_overriding_options import QoSOverridingOptions

from litefat_ros.errors import SettingsError

_OVERRIDABLE_POLICIES = (
    QoSPolicyKind.HISTORY,
    QoSPolicyKind.DEPTH,
    QoSPolicyKind.RELIABILITY,
    QoSPolicyKind.DURABILITY,
    QoSPolicyKind.DEADLINE,
    QoSPolicyKind.LIFESPAN,
    QoSPolicyKind.LIVELINESS,
    QoSPolicyKind.LIVELINESS_LEASE_DURATION,
)


def create_publisher(node: Node, message_class: type, topic: str, depth: int) -> Publisher:
    """Return a publisher that is reliable by default. Raise `SettingsError` for an invalid override."""
    options = QoSOverridingOptions(_OVERRIDABLE_POLICIES)
    try:
        return node.create_publisher(message_class, topic, depth, qos_overriding_options=options)
    except Exception as error:  # rclpy raises a different type for each policy
        raise SettingsError(f"invalid qos_overrides for {node.resolve_topic_name(topic)}: {error}") from error
