"""Tests how the node's parameter files and `-p` arguments reach rcl."""

import math
from contextlib import ExitStack

import pytest
import rclpy
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from litefat_ros.errors import SettingsError
from litefat_ros.ros.arguments import convert_arguments
from litefat_ros.ros.parameters import declare_settings
from litefat_ros.settings.declarations import SETTING_FIELDS


@pytest.fixture
def parse_arguments(tmp_path):
    """A function that returns the settings of a node in /cab, for a file followed by other arguments."""

    def create_node(text, *other_arguments):
        (path := tmp_path / "a.yaml").write_text(text)
        with ExitStack() as stack:
            arguments, files = convert_arguments(
                ["program", "--ros-args", "-r", "__ns:=/cab", "--params-file", str(path), *other_arguments],
                stack,
            )
            context = rclpy.Context()
            rclpy.init(args=arguments, context=context, domain_id=101)
            stack.callback(context.shutdown)
            node = rclpy.create_node(
                "driver_monitor", context=context, automatically_declare_parameters_from_overrides=True
            )
            stack.callback(node.destroy_node)
            declare_settings(node, files)
            return {name: node.get_parameter(name).value for name in SETTING_FIELDS}

    return create_node


@pytest.mark.parametrize(
    ("text", "expected_deg"),
    [
        ("", 20),
        ("\ufeff# mine\r\n\r\nDown_Deg: 2.5e1\r\n", 25),
        ("driver_monitor:\n  ros__parameters: {down_deg: 25}", 20),
        ("cab:\n  Driver_Monitor:\n    ros__parameters: {down_deg: 25}", 25),
        (
            "/**/driver_monitor:\n  ros__parameters: {down_deg: 25}\n/**:\n  ros__parameters: {down_deg: 9}",
            25,
        ),
        (
            "/**:\n  ros__parameters: {down_deg: 25, a: [1, a], mode: }\nb:\n  ros__parameters: {model: }",
            25,
        ),
    ],
)
def test_file_layouts(parse_arguments, text, expected_deg):
    assert parse_arguments(text)["down_deg"] == expected_deg


def test_later_argument_overrides_every_section(parse_arguments):
    text = "/**:\n  ros__parameters: {down_deg: 9}\n/cab/driver_monitor:\n  ros__parameters: {down_deg: 25}"
    assert parse_arguments(text, "-p", "down_deg:=30")["down_deg"] == 30


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("driver_region: [0.5, 0, 1, 1]\nmodel: '12'\nspeed_topic: ''\nforward_yaw_deg: .nan", []),
        ("driver_region: !!python/tuple [0.5, 0.0, 1.0, 1.0]\nmodel: '12'\nforward_yaw_deg: nan", []),
        ("speed_topic: /a", ["-p", "driver_region:=[0.5,0,1,1]", "-p", "model:=12", "-p", "speed_topic:="]),
    ],
)
def test_values_keep_their_types(parse_arguments, text, arguments):
    values = parse_arguments(text, *arguments)
    assert (list(values["driver_region"]), values["model"], values["speed_topic"]) == (
        [0.5, 0, 1, 1],
        "12",
        "",
    )
    assert math.isnan(values["forward_yaw_deg"])


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("speed_topic:", "speed_topic is None"),
        ("/**:\n  ros__parameters: {down_degs: 25}", "did you mean down_deg"),
        ("use_sim_time: maybe", "use_sim_time is 'maybe'"),
        ("qos_overrides: &a {b: *a}", "sections"),
    ],
)
def test_invalid_file_is_rejected(parse_arguments, text, expected_message):
    with pytest.raises(SettingsError, match=expected_message):
        parse_arguments(text)


def test_qos_overrides_and_built_in_parameters_apply(ros_harness, tmp_path):
    (path := tmp_path / "a.yaml").write_text(
        "start_type_description_service: false\n"
        "qos_overrides:\n  /driver_state:\n    publisher: {durability: transient_local}"
    )
    override = "qos_overrides./driver_monitor/overlay.publisher.reliability:=best_effort"
    ros_harness.start_node("--params-file", path, "-p", override)
    get_publishers = ros_harness.node.get_publishers_info_by_topic
    ros_harness.wait_until(lambda: get_publishers("/driver_monitor/overlay"))
    assert get_publishers("/driver_state")[0].qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
    assert (
        get_publishers("/driver_monitor/overlay")[0].qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
    )
    assert ros_harness.change_state("deactivate") and ros_harness.change_state("cleanup")
    assert ros_harness.change_state("configure")
    services = dict(ros_harness.node.get_service_names_and_types())
    assert "/driver_monitor/get_state" in services and "/driver_monitor/get_type_description" not in services


@pytest.mark.parametrize(
    ("assignment", "expected_message"),
    [("qos_overrides./driver_state.publisher.reliability:=often", "often"), ("down_deg", "down_deg")],
)
def test_invalid_argument_exits_without_a_traceback(ros_harness, assignment, expected_message):
    assert ros_harness.start_node("-p", assignment, wait=False).wait(30) == 1
    assert expected_message in ros_harness.output and "Traceback" not in ros_harness.output
