"""How the installed Fast DDS loads a profile."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from rclpy.utilities import get_rmw_implementation_identifier

from litefat_ros.ros import transport

CONFIG_DIRECTORY = Path(__file__).parents[2] / "config"
# Prints the size of the largest shared-memory segment of a node with the profile in argv[1].
NODE_PROGRAM = """
import sys, psutil, rclpy
from litefat_ros.ros.transport import apply_profile
apply_profile(sys.argv[1])
rclpy.init(args=[])
node = rclpy.create_node("profile_test")
print(max(mapping.size for mapping in psutil.Process().memory_maps() if "/dev/shm/fast" in mapping.path))
node.destroy_node()
rclpy.shutdown()
"""
requires_fast_dds = pytest.mark.skipif(
    "fastrtps" not in get_rmw_implementation_identifier(), reason="the middleware is not Fast DDS"
)


@pytest.fixture(autouse=True)
def isolate_environment(monkeypatch, tmp_path):
    environment = {
        name: value for name, value in os.environ.items() if name not in transport.PROFILE_VARIABLES
    }
    monkeypatch.setattr(os, "environ", environment | {"ROS_DOMAIN_ID": "9", "ROS_LOG_DIR": str(tmp_path)})
    monkeypatch.chdir(tmp_path)


def get_profile_variables():
    return {name: os.environ[name] for name in transport.PROFILE_VARIABLES if name in os.environ}


@requires_fast_dds
@pytest.mark.parametrize(
    ("file_name", "min_size_mib"),
    [("fastdds_large_images.xml", 64), ("fastdds_monitor.xml", 8), ("fastdds_monitor_udp.xml", 8)],
)
def test_symlinked_profile_is_loaded_with_no_warning_or_error(file_name, min_size_mib, tmp_path):
    (tmp_path / file_name).symlink_to(CONFIG_DIRECTORY / file_name)
    output = subprocess.check_output(
        [sys.executable, "-c", NODE_PROGRAM, tmp_path / file_name],
        env=os.environ,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert "deprecated" not in output and "XMLPARSER" not in output, output
    assert max(int(line) for line in output.splitlines() if line.isdigit()) >> 20 >= min_size_mib


@pytest.mark.parametrize(
    ("rmw_version", "product_name"),
    [("6.2.11", "FASTRTPS"), ("8.4.3", "FASTRTPS"), ("9.3.3", "FASTDDS"), ("10.0.0", "FASTDDS")],
)
def test_only_the_variable_of_the_installed_version_is_set(rmw_version, product_name, monkeypatch, tmp_path):
    (tmp_path / "package.xml").write_text(f"<package><version>{rmw_version}</version></package>")
    monkeypatch.setattr(transport, "get_package_share_directory", lambda _: tmp_path)
    default_path = tmp_path / f"DEFAULT_{product_name}_PROFILES.xml"
    default_path.touch()
    transport.apply_profile(Path("shipped.xml"))
    assert not get_profile_variables()
    default_path.unlink()
    transport.apply_profile(Path("shipped.xml"))
    assert get_profile_variables() == {f"{product_name}_DEFAULT_PROFILES_FILE": "shipped.xml"}


@pytest.mark.parametrize("variable_name", transport.PROFILE_VARIABLES)
def test_user_profile_is_not_overridden(variable_name):
    os.environ[variable_name] = "user.xml"
    transport.apply_profile(Path("shipped.xml"))
    assert get_profile_variables() == {variable_name: "user.xml"}
