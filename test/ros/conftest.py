from importlib.util import find_spec

# These tests import ROS as they load.
collect_ignore_glob = [] if find_spec("litefat_ros.msg") else ["test_*.py"]


def pytest_report_collectionfinish():
    return ["test/ros is skipped: no built ROS workspace is sourced"] if collect_ignore_glob else []
