"""`scripts/make-bundle`, and the installation of its output for another Python with no index."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import scenes

ROOT = Path(__file__).parents[2]


def run_command(*command, environment, cwd):
    result = subprocess.run(command, env=environment, cwd=cwd, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


def get_online_environment():
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return environment | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture
def clone_directory(tmp_path):
    """A copy of the sources, because setuptools writes into the source directory."""
    for name in ("litefat_ros", "requirements", "scripts"):
        shutil.copytree(ROOT / name, tmp_path / "clone" / name)
    for name in ("README.md", "pyproject.toml", "setup.cfg", "setup.py"):
        shutil.copy(ROOT / name, tmp_path / "clone")
    return tmp_path / "clone"


@pytest.mark.parametrize("python_version", ["3.10", "3.12"])
def test_bundle_installs_and_monitors_with_no_index(
    python_version, clone_directory, short_video, run_analyze, tmp_path
):
    offline = {
        "environment": {
            "PATH": os.environ["PATH"],
            "HOME": str(tmp_path),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": "bundle",
        },
        "cwd": tmp_path,
    }
    create_venv = f"PYENV_VERSION={python_version} python{python_version} -m venv venv"
    if subprocess.run(create_venv, shell=True, env=get_online_environment(), cwd=tmp_path).returncode:
        pytest.skip(f"python{python_version} is not installed with its venv module")
    run_command(
        *(clone_directory / "scripts/make-bundle", python_version, platform.machine(), "bundle"),
        environment=get_online_environment(),
        cwd=tmp_path,
    )

    # The workspace's step, with the NumPy of Humble and Jazzy.
    run_command(
        *("venv/bin/pip", "download", "-r", ROOT / "requirements/beside-ros.txt", "numpy==1.*", "-d", "ros"),
        **offline,
    )
    run_command("venv/bin/pip", "install", "--no-compile", "litefat_ros", **offline)
    (tmp_path / "offline.yaml").write_text(f"models_dir: {tmp_path}/bundle/networks\n")
    run_command(
        *("venv/bin/litefat", "analyze", short_video, "--config", "offline.yaml", "--out", "states.jsonl"),
        **offline,
    )
    events = scenes.summarize_events(scenes.read_jsonl(tmp_path / "states.jsonl"))
    assert "eyes_closed" in events["causes"]
    assert events == scenes.summarize_events(run_analyze(short_video)[0])


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ([], "usage"),
        (["3.10", "arm64", "bundle"], "usage"),
        (["3.9", "aarch64", "bundle"], "usage"),
        (["3.10", "aarch64", "."], "already exists"),
    ],
)
def test_invalid_arguments_are_refused_and_write_nothing(arguments, expected_message, tmp_path):
    result = subprocess.run(
        [ROOT / "scripts/make-bundle", *arguments], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert result.returncode and expected_message in result.stderr
    assert not list(tmp_path.iterdir())
