import math
import runpy

import pytest
from support.scenes import ROOT

from litefat_ros import state
from litefat_ros.errors import SettingsError
from litefat_ros.recordings.ros_types import load_typestore
from litefat_ros.settings.declarations import SPECS, Settings
from litefat_ros.settings.file import load_settings


@pytest.mark.parametrize(
    ("values", "expected_message"),
    [
        ({"down_deg": 200}, "down_deg is 200, but must be from 5 to 60 deg"),
        ({"down_deg": math.nan}, "from 5 to 60"),
        ({"down_deg": "20"}, "from 5 to 60"),
        ({"down_deg": True}, "from 5"),
        ({"yawn_warning_count": 2.5}, "an integer"),
        ({"rotation": 45}, "one of 0, 90, 180, 270"),
        ({"mirrored": 1}, "true or false"),
        ({"model": 3}, "a string"),
        ({"driver_region": [0.5, 0, 0.2, 1]}, "left < right"),
        ({"driver_region": [0, 0, 640, 480]}, "from 0 to 1"),
        ({"driver_region": ""}, "driver_region"),
        (
            {"eyes_closed_warning_s": 4},
            "eyes_closed_warning_s is 4, but must be from 0.1 to eyes_closed_critical_s",
        ),
        ({"eyes_closed_warn_s": 1}, "did you mean eyes_closed_warning_s"),
    ],
)
def test_invalid_setting_error_states_name_and_range(values, expected_message):
    with pytest.raises(SettingsError, match=expected_message):
        Settings(**values)


@pytest.mark.parametrize("name", [name for name, spec in SPECS.items() if spec.limits])
def test_every_range_is_enforced(name):
    for value in (SPECS[name].limits[0] - 1, SPECS[name].limits[1] + 1, math.inf, None):
        with pytest.raises(SettingsError, match=name):
            Settings(**{name: value})


@pytest.mark.parametrize(
    "text",
    [
        "down_deg: 25",
        "\ufeff# mine\r\n\r\nDown_Deg: 25.0\r\n",
        "driver_monitor:\n  ros__parameters:\n    down_deg: 25\n"
        "    use_sim_time: true\n    speed_topic: /odom",
        "/cab:\n  driver_monitor:\n    ros__parameters: {down_deg: 25}\n"
        "camera:\n  ros__parameters: {fps: 30}",
        "/**/driver_monitor:\n  ros__parameters: {down_deg: 25}\n/**:\n  ros__parameters: {down_deg: 10}",
    ],
)
def test_supported_parameter_file_layouts_are_parsed(tmp_path, text):
    (tmp_path / "a.yaml").write_text(text)
    assert load_settings(tmp_path / "a.yaml").down_deg == 25


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("a: [", "line 1"),
        ("- 1", "name: value"),
        ("driver_monitor:\n  ros__parameters:\ndown_deg: 25", "indent"),
        (
            "/a/driver_monitor:\n  ros__parameters: {}\n/b/driver_monitor:\n  ros__parameters: {}",
            "one section",
        ),
        ("&a {b: *a}", "sections"),
        ("#" * (2 << 20), "limit"),
    ],
    ids=range(6),
)
def test_invalid_or_ambiguous_file_raises_settings_error_with_reason(tmp_path, text, expected_message):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(SettingsError, match=expected_message):
        load_settings(tmp_path / "a.yaml")


def test_default_config_and_parameter_table_match_declarations():
    for path, text in runpy.run_path(str(ROOT / "scripts" / "settings_text.py"))[
        "generate_file_contents"
    ]().items():
        assert path.read_text() == text, "run scripts/settings_text.py"
    assert repr(load_settings(ROOT / "config" / "driver_monitor.yaml")) == repr(Settings())


def test_message_definition_matches_state_fields_and_constants():
    constants, members = load_typestore().fielddefs["litefat_ros/msg/DriverState"]
    assert [name for name, _ in members] == ["header", *list(state.FIELD_TYPES)[1:]]
    enum_types = state.Status, state.Alert, state.Cause, state.Activity, state.Eyes, state.Attention
    assert {name: value for name, _, value in constants} == {
        f"{enum_type.__name__.upper()}_{name}": int(value)
        for enum_type in enum_types
        for name, value in enum_type.__members__.items()
    }


def test_message_type_hash_is_unchanged():
    assert load_typestore().hash_rihs01("litefat_ros/msg/DriverState") == (
        "RIHS01_4848f801db797953f5a7c24d7a019d5896620fed0d07323246ae91887c7a3f78"
    )
