import os
import subprocess
import sys

from support.scenes import ROOT


def test_the_message_builds_alone_under_the_same_name(tmp_path):
    path_arguments = (
        "--base-paths",
        ROOT,
        "--build-base",
        tmp_path / "build",
        "--install-base",
        tmp_path / "install",
    )
    command = [sys.executable, "-m", "colcon", "build", *path_arguments, "--merge-install"]
    command += ["--cmake-args", f"-DPython3_EXECUTABLE={sys.executable}"]
    run = subprocess.run(
        command, env=os.environ | {"LITEFAT_MESSAGE_ONLY": "1"}, cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
    installed = {path.name for path in (tmp_path / "install").rglob("*")}
    assert {"driver_state.hpp", "_driver_state.py"} <= installed
    assert not {"monitor.py", "driver_monitor", "launch"} & installed
