import math
from types import SimpleNamespace

import pytest
from pytest import approx
from support.scenes import render_empty_image, render_face

from litefat_ros.monitor import Monitor
from litefat_ros.speed import SpeedCache, Velocity, parse_speed_message
from litefat_ros.state import Alert


def create_twist(x, y, yaw_rate):
    return SimpleNamespace(linear=SimpleNamespace(x=x, y=y), angular=SimpleNamespace(z=yaw_rate))


@pytest.mark.parametrize(
    ("message_type", "message", "expected"),
    [
        ("geometry_msgs/msg/Twist", create_twist(-4, 3, 0.3), (-5, 0.3)),
        ("geometry_msgs/msg/Twist", create_twist(-3, 4, 0.0), (5, 0)),
        ("std_msgs/msg/Float32", SimpleNamespace(data=-1.0), (-1, math.nan)),
        (
            "autoware_vehicle_msgs/msg/VelocityReport",
            SimpleNamespace(longitudinal_velocity=8, lateral_velocity=0, heading_rate=-0.3),
            (8, -0.3),
        ),
    ],
)
def test_message_gives_signed_speed_and_yaw_rate(message_type, message, expected):
    assert parse_speed_message(message_type, message, (), 1).velocity == approx(expected, nan_ok=True)


def test_stale_velocity_is_unknown():
    cache = SpeedCache()
    assert cache.update_velocity(0, Velocity(8, math.inf), 1) == approx((8, math.nan), nan_ok=True)
    cache.update_velocity(1, Velocity(-1, 0.3), 1)
    assert all(map(math.isnan, cache.update_velocity(2.1, None, 1)))


@pytest.mark.parametrize(("speed_mps", "expected_alert"), [(-1, Alert.NOTICE), (1, Alert.WARNING)])
def test_monitor_takes_signed_speed_and_publishes_its_magnitude(speed_mps, expected_alert):
    monitor = Monitor()
    for index in range(40):
        image = render_face(index) if index < 4 else render_empty_image(index)
        state = monitor.update(image, 0.4 * index, speed_mps, yaw_rate_radps=0.1)
    assert (state.alert, state.speed_mps) == (expected_alert, 1)
