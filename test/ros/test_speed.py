import time

import pytest
from geometry_msgs.msg import Twist, TwistStamped, TwistWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Float32, Float64, String

SPEED = "driver_monitor: speed"


@pytest.mark.parametrize(
    "message_type", [TwistStamped, TwistWithCovarianceStamped, Odometry, Twist, Float32, Float64]
)
def test_a_speed_is_used_until_it_is_stale(ros_harness, message_type):
    ros_harness.start_node(speed_topic="/wheels")
    wheels, message = (
        ros_harness.node.create_publisher(message_type, "/wheels", qos_profile_sensor_data),
        message_type(),
    )
    inner = message
    while hasattr(inner, "twist"):
        inner = inner.twist
    if hasattr(inner, "data"):
        inner.data = -12.5
    else:
        inner.linear.x = -12.5
    ros_harness.wait_until(lambda: ros_harness.state["speed_mps"] == 12.5, lambda: wheels.publish(message))
    ros_harness.wait_until(lambda: ros_harness.state["speed_mps"] is None)


def test_diagnostics_name_each_cause_of_an_unknown_speed(ros_harness):
    ros_harness.start_node(speed_topic="/wheels")
    ros_harness.wait_until(lambda: "nothing publishes /wheels" in ros_harness.get_diagnostic(SPEED)[1])
    string_publisher = ros_harness.node.create_publisher(String, "/wheels_text", 1)
    ros_harness.start_node("-r", "__node:=other", speed_topic="/wheels_text")
    ros_harness.wait_until(
        lambda: "std_msgs/msg/String" in ros_harness.get_diagnostic("other: speed")[1] and string_publisher
    )
    wheels, old = ros_harness.node.create_publisher(TwistStamped, "/wheels", 1), TwistStamped()
    old.header.stamp.sec = int(time.time()) - 600
    ros_harness.wait_until(
        lambda: "stale" in ros_harness.get_diagnostic(SPEED)[1], lambda: wheels.publish(old)
    )
    assert ros_harness.get_diagnostic(SPEED)[0] == 1 and {
        state["speed_mps"] for state in ros_harness.states
    } == {None}
