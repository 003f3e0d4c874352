import itertools
import os
from importlib.util import find_spec

import pytest
from hypothesis import settings
from support import scenes

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
os.environ["QT_QPA_PLATFORM"] = "offscreen"
# In seconds. The hub's client can fail on an inherited timeout of more than 24 days.
os.environ["HF_HUB_ETAG_TIMEOUT"] = "300"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
collect_ignore_glob = [] if find_spec("torch") else ["*/training/test_*.py"]


def pytest_report_collectionfinish():
    return ["the training tests are skipped: the train extra is not installed"] if collect_ignore_glob else []


@pytest.fixture(scope="session")
def data_directory():
    if not scenes.DATA_DIRECTORY.is_dir():
        pytest.skip("the real recordings are not in ../shared/data")
    return scenes.DATA_DIRECTORY


@pytest.fixture(scope="session")
def short_video(tmp_path_factory):
    """The path of a video of `scenes.make_drowsy_frames`."""
    path = tmp_path_factory.mktemp("video") / "drowsy.mkv"
    scenes.write_video(path, scenes.make_drowsy_frames())
    return path


@pytest.fixture
def run_litefat(capfd):
    """A function that runs the CLI, and returns its exit status, stdout and stderr."""
    from litefat_ros.cli.main import main

    def run_command(*arguments):
        capfd.readouterr()
        return main([str(argument) for argument in arguments]), *capfd.readouterr()

    return run_command


@pytest.fixture
def run_analyze(run_litefat, tmp_path):
    """A function that returns a recording's states and stderr, which must be one line for exit status 1."""

    def run_command(path, *options, expected_status=0):
        exit_status, _, stderr = run_litefat("analyze", path, "--out", tmp_path / "out.jsonl", *options)
        assert (exit_status, len(stderr.splitlines())) == (expected_status, expected_status), stderr
        return scenes.read_jsonl(tmp_path / "out.jsonl") if (
            tmp_path / "out.jsonl"
        ).exists() else None, stderr

    return run_command


# Each test uses its own ROS domain ID, so that it receives no messages from the previous test.
_domain_ids = itertools.count(os.getpid())


@pytest.fixture
def ros_harness(tmp_path):
    pytest.importorskip("litefat_ros.msg", reason="no built ROS workspace is sourced: use scripts/in-ros")
    from support.ros_harness import RosTestHarness

    ros_harness = RosTestHarness(10 + next(_domain_ids) % 90, tmp_path)
    yield ros_harness
    ros_harness.close()


@pytest.fixture(scope="session")
def training_labels_path(tmp_path_factory):
    """The label CSV of three synthetic people, each normal, talking and yawning for 2 s."""
    output_directory, rows = tmp_path_factory.mktemp("footage"), ["path,person,start,end,label"]
    jaw_openings = [0.0] * 30 + [0.0, 0.3, 0.3] * 10 + [1.0] * 30
    for shift, person in enumerate(("p1", "p2", "p3")):
        frames = [
            scenes.render_face(index % 4, jaw_opening)[::2, 20 * shift :: 2][:, :280]
            for index, jaw_opening in enumerate(jaw_openings)
        ]
        scenes.write_video(output_directory / f"{person}.mkv", scenes.make_frames(*frames))
        rows += [
            f"{person}.mkv,{person},{2 * index},{2 * index + 2},{label}"
            for index, label in enumerate(("normal", "talking", "yawning"))
        ]
    (output_directory / "labels.csv").write_text("\n".join(rows) + "\n")
    return output_directory / "labels.csv"
