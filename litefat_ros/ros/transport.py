"""Selects Fast DDS profiles with larger buffers, because the default ones cannot hold an image."""

import os
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from ament_index_python import PackageNotFoundError, get_package_share_directory
from rclpy.utilities import get_rmw_implementation_identifier

# Fast DDS 2 reads the first and Fast DDS 3 the second. Over Fast DDS 3, rmw_fastrtps still loads the first,
# with a deprecation warning, so a symlink in both is parsed twice.
PROFILE_VARIABLES = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
MIN_UDP_BUFFER_BYTES = 4 << 20


def _get_config_path(name: str) -> Path:
    return Path(get_package_share_directory("litefat_ros"), "config", name)


def _uses_fast_dds_2() -> bool:
    """Return True up to Jazzy, whose rmw_fastrtps has the major version 8. Wheels set no ROS_DISTRO."""
    with suppress(PackageNotFoundError):
        manifest_path = Path(get_package_share_directory("rmw_fastrtps_shared_cpp"), "package.xml")
        return int(ElementTree.parse(manifest_path).findtext("version", "").partition(".")[0]) <= 8
    return False


def get_profile_variable() -> str:
    """Return the name of the environment variable that the installed Fast DDS reads."""
    return PROFILE_VARIABLES[0 if _uses_fast_dds_2() else 1]


def _allows_large_udp_buffer() -> bool:
    with suppress(OSError):
        return int(Path("/proc/sys/net/core/rmem_max").read_text()) >= MIN_UDP_BUFFER_BYTES
    return False


def get_camera_profile() -> Path:
    return _get_config_path("fastdds_large_images.xml")


def get_monitor_profile() -> Path:
    """Return the UDP profile unless the user has restricted the transports, which it would override."""
    is_restricted = os.environ.get("ROS_LOCALHOST_ONLY") == "1" or "FASTDDS_BUILTIN_TRANSPORTS" in os.environ
    return _get_config_path(
        "fastdds_monitor_udp.xml"
        if _allows_large_udp_buffer() and not is_restricted
        else "fastdds_monitor.xml"
    )


def apply_profile(profile: Path) -> None:
    """Call it before `rclpy.init`. It has no effect if the user has configured a profile."""
    default_path = Path(f"DEFAULT_{'FASTRTPS' if _uses_fast_dds_2() else 'FASTDDS'}_PROFILES.xml")
    if not any(map(os.environ.get, PROFILE_VARIABLES)) and not default_path.exists():
        os.environ[get_profile_variable()] = str(profile)


def get_image_loss_remediation() -> str:
    """Return the ways to stop losing large best-effort images."""
    remediations = ["make the camera's publisher reliable"]
    if "fastrtps" in get_rmw_implementation_identifier():
        remediations.append(f"start the camera with {get_profile_variable()}={get_camera_profile()}")
    if not _allows_large_udp_buffer():
        remediations.append(
            f"run `sysctl -w net.core.rmem_max={MIN_UDP_BUFFER_BYTES}` and start the monitor again"
        )
    return ", or ".join(remediations)
