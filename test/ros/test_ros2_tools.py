"""The package under the real `ros2` command, launch and rqt."""

import os
import shutil
import signal
import subprocess
from importlib.util import find_spec

import psutil
import pytest
from litefat_ros.msg import DriverState
from support import scenes
from support.bags import write_bag
from support.ros_harness import PIPELINE
from support.scenes import ROOT, make_drowsy_frames, render_face

LAUNCH = "ros2", "launch", "litefat_ros"


def require_modules(*modules):
    return pytest.mark.skipif(
        not all(map(find_spec, modules)) and "LITEFAT_FULL_ROS" not in os.environ,
        reason=f"{', '.join(modules)}: only in a full ROS 2",
    )


@require_modules("ros2launch")
def test_ros2_launch(ros_harness, tmp_path):
    (tmp_path / "a.yaml").write_text("unmonitored_notice_s: 0.6\ndriver_region: [0.1, 0, 1, 1]\n")
    received, model = (
        ros_harness.subscribe(DriverState, "/cab/driver_state"),
        ROOT / "test" / "released" / "model.litefat",
    )
    arguments = {
        "namespace": "cab",
        "image_topic": "/ir/image",
        "params_file": tmp_path / "a.yaml",
        "model": model,
        "respawn": "true",
        "log_level": "warn",
        "speed_topic": "/odom",
        "use_sim_time": "false",
        "autostart": "true",
    }
    launch = ros_harness.spawn_process(
        *LAUNCH, "driver_monitor.launch.py", *(f"{name}:={value}" for name, value in arguments.items())
    )
    ros_harness.wait_until(lambda: received and received[-1].alert == DriverState.ALERT_NOTICE)
    assert len(received) < 14 and ros_harness.node.count_subscribers("/odom") == 1
    assert (
        ros_harness.send_image(ros_harness.create_camera("/ir/image"), render_face(), received=received)[
            "status"
        ]
        == "ok"
    )
    ros_harness.wait_until(
        lambda: str(model) in ros_harness.get_diagnostic(f"cab/{PIPELINE}")[2].get("model", "")
    )
    psutil.Process(launch.pid).children()[0].kill()
    ros_harness.spin_for(0.5)
    received.clear()
    ros_harness.wait_until(lambda: received)


@require_modules("ros2launch")
def test_one_launch_plays_a_file_with_the_alarm(ros_harness, short_video):
    launch = ros_harness.spawn_process(
        *LAUNCH, "driver_monitor.launch.py", f"source:={short_video}", "alarm:=true", "alarm_device:=null"
    )
    ros_harness.wait_until(
        lambda: ros_harness.get_diagnostic("driver_alarm: sound")[1] == "sounding: warning"
    )
    ros_harness.wait_until(lambda: launch.poll() is not None)
    assert scenes.summarize_events(ros_harness.states) == scenes.DROWSY_EVENTS


@require_modules("ros2param")
def test_parameters_are_dumped_loaded_and_set(ros_harness, tmp_path):
    def run_param_command(verb, *arguments):
        command = ["ros2", "param", verb, "--no-daemon", "--spin-time", "3", "/driver_monitor", *arguments]
        run = subprocess.run(
            command, env=ros_harness.environment, text=True, capture_output=True, timeout=60, check=True
        )
        return run.stdout if verb == "dump" else run.stdout + run.stderr

    ros_harness.start_node()
    dumped = run_param_command("dump").splitlines()
    if os.environ.get("ROS_DISTRO") == "humble":  # its `load` crashes on any node's empty text
        dumped = [line for line in dumped if not line.endswith("''")]
    (tmp_path / "a.yaml").write_text("\n".join(dumped))
    loaded = run_param_command("load", tmp_path / "a.yaml").splitlines()
    assert len(loaded) > 40 and not [line for line in loaded if "failed" in line and "read-only" not in line]
    assert "successful" in run_param_command("set", "driver_region", "[0.5, 0, 1, 1]")


@require_modules("ros2launch", "ros2bag")
def test_replay_launch(ros_harness, tmp_path):
    bag = write_bag(tmp_path / "bag", make_drowsy_frames(), jpeg=True, speed=20.0)
    launch = ros_harness.spawn_process(
        *LAUNCH, "replay.launch.py", f"bag:={bag}", "image_topic:=/cam/image_raw"
    )
    ros_harness.wait_until(lambda: launch.poll() is not None)
    assert scenes.summarize_events(ros_harness.states) == scenes.DROWSY_EVENTS


@require_modules("ros2launch", "rqt_gui_py")
def test_rqt_loads_the_plugin(ros_harness, tmp_path):
    ros_harness.environment["XDG_CONFIG_HOME"] = str(tmp_path)
    ros_harness.spawn_process(*LAUNCH, "driver_monitor.launch.py", "rqt:=true", "namespace:=cab")
    ros_harness.wait_until(lambda: ros_harness.node.count_subscribers("/cab/driver_monitor/overlay"))
    assert ros_harness.node.count_subscribers("/cab/driver_state") == 1


def find_child(launch, program):
    children = psutil.Process(launch.pid).children()
    return next(child for child in children if any(part.endswith(f"/{program}") for part in child.cmdline()))


@require_modules("ros2launch")
@pytest.mark.parametrize(
    ("text", "arguments", "expected_message"),
    [("down_degs: 25", [], "did you mean down_deg"), ("", ["source:=missing.mp4"], "does not exist")],
)
def test_launch_fails_if_a_node_fails(ros_harness, tmp_path, text, arguments, expected_message):
    (path := tmp_path / "a.yaml").write_text(text)
    launch = ros_harness.spawn_process(
        *LAUNCH, "driver_monitor.launch.py", f"params_file:={path}", *arguments
    )
    assert launch.wait(60) == 1
    assert expected_message in ros_harness.output and "Traceback" not in ros_harness.output


@require_modules("ros2launch")
@pytest.mark.parametrize("is_monitor_killed", [False, True])
def test_alarm_outlives_the_monitor_and_launch_then_fails(ros_harness, is_monitor_killed):
    launch = ros_harness.spawn_process(
        *LAUNCH, "driver_monitor.launch.py", "alarm:=true", "alarm_device:=null"
    )
    ros_harness.wait_until(
        lambda: ros_harness.get_diagnostic("driver_alarm: sound")[1] and ros_harness.messages
    )
    if is_monitor_killed:
        find_child(launch, "driver_monitor").kill()
        ros_harness.wait_until(lambda: "no state" in ros_harness.get_diagnostic("driver_alarm: sound")[1])
    os.killpg(launch.pid, signal.SIGINT)
    assert launch.wait(30) == int(is_monitor_killed)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_unit_is_valid():
    unit = ROOT / "config" / "litefat@.service"
    run = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert run.returncode == 0 and "litefat" not in run.stderr, run.stderr
