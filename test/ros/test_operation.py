import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from litefat_ros.msg import DriverState
from rcl_interfaces.srv import DescribeParameters, GetParameters
from sensor_msgs.msg import Image
from std_msgs.msg import Float32
from std_srvs.srv import Trigger
from support import encodings, scenes
from support.ros_harness import PIPELINE, PREFIX, SHARE, create_image_message
from support.scenes import make_frames, render_face

from litefat_ros.file_io import get_cache_directory
from litefat_ros.settings.declarations import SPECS
from litefat_ros.settings.file import load_settings

CONFIG = SHARE / "config" / "driver_monitor.yaml"


def test_repeated_transitions_leak_no_memory_or_threads(ros_harness):
    process, used = psutil.Process(ros_harness.start_node(autostart=False, wait=False).pid), []
    assert not ros_harness.change_state("activate")
    ros_harness.wait_until(lambda: ros_harness.get_diagnostic(PIPELINE)[0] == 2)
    for _ in range(5):
        assert ros_harness.change_state("configure") and ros_harness.change_state("activate")
        camera = ros_harness.create_camera()
        assert ros_harness.send_image(camera, render_face(), len(used))["status"] == "ok"
        assert ros_harness.change_state("deactivate") and ros_harness.change_state("cleanup")
        ros_harness.wait_until(
            lambda camera=camera: (
                not camera.get_subscription_count() and not ros_harness.node.count_publishers("/driver_state")
            )
        )
        ros_harness.node.destroy_publisher(camera)
        used.append((process.memory_info().rss, process.num_threads()))
    assert used[-1][0] - used[1][0] < 10e6 and used[-1][1] <= used[1][1]
    assert ros_harness.change_state("shutdown")


def test_failed_configure_reports_its_cause_and_can_be_retried(ros_harness, tmp_path):
    ros_harness.start_node(autostart=False, models_dir=tmp_path, wait=False)
    assert not ros_harness.change_state("configure")
    ros_harness.wait_until(lambda: "is missing" in ros_harness.get_diagnostic(PIPELINE)[1])
    assert ros_harness.set_parameter("models_dir", "").successful and ros_harness.change_state("configure")


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"model": "/no/model"}, "cannot read the model"),
        ({"down_deg": 500.0}, "down_deg is 500.0, but must be from 5 to 60"),
        ({"down_degs": 25}, "did you mean down_deg"),
        ({"speed_topic": "two words"}, "topic name"),
    ],
)
def test_startup_failure_exits_with_its_cause(ros_harness, parameters, cause):
    assert ros_harness.start_node(wait=False, **parameters).wait(30) == 1
    assert cause in ros_harness.output and "Traceback" not in ros_harness.output


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stop_signal_shuts_down_cleanly(ros_harness, number):
    process = ros_harness.start_node()
    ros_harness.send_image(ros_harness.create_camera(), render_face())
    process.send_signal(number)
    assert process.wait(10) == 0 and "Traceback" not in ros_harness.output


def test_parameters_are_described_validated_and_dynamic(ros_harness):
    ros_harness.start_node(camera_timeout_s=10)
    described = ros_harness.call_service(
        DescribeParameters, "describe_parameters", names=list(SPECS)
    ).descriptors
    assert all(item.description and item.additional_constraints for item in described) and len(
        described
    ) == len(SPECS)
    assert (
        ros_harness.set_parameter("eyes_closed_warning_s", 2).successful
        and ros_harness.set_parameter("driver_region", [0.1, 0.0, 0.9, 1.0]).successful
    )
    for name, value, cause in (
        ("eyes_closed_warning_s", 99.0, "10"),
        ("eyes_closed_warning_s", 5.0, "eyes_closed_critical_s"),
        ("rotation", 45, "90"),
        ("mirrored", "yes", "true or false"),
        ("model", "a", "unconfigured"),
    ):
        result = ros_harness.set_parameter(name, value)
        assert not result.successful and name in result.reason and cause in result.reason
    camera = ros_harness.create_camera()
    states = ros_harness.play_frames(
        camera, make_frames(*(render_face(index, eyelid_closure=1.0) for index in range(35))), 0
    )
    assert scenes.find_first_stamp(states, fatigue_alert="warning") == pytest.approx(2, abs=0.1)
    assert ros_harness.call_service(Trigger, "reset").success
    state = ros_harness.send_image(camera, render_face(), 3)
    assert (state["alert"], state["microsleep_count"]) == ("none", 0)
    assert ros_harness.call_service(Trigger, "reset").success
    assert ros_harness.send_image(camera, render_face(eyelid_closure=1.0), 4)["alert"] == "unknown"


def test_two_cameras_in_two_namespaces_share_one_file(ros_harness, tmp_path):
    (tmp_path / "a.yaml").write_text(CONFIG.read_text().replace("rotation: 0", "rotation: 180"))
    received = {}
    for side in ("left", "cab/right"):
        received[side] = ros_harness.subscribe(DriverState, f"/{side}/driver_state")
        ros_harness.start_node("-r", f"__ns:=/{side}", "--params-file", tmp_path / "a.yaml", wait=False)
    ros_harness.wait_until(lambda: all(received.values()))
    for side, image, status in (
        ("left", render_face()[::-1, ::-1], "ok"),
        ("cab/right", scenes.render_empty_image(), "no_face"),
    ):
        state = ros_harness.send_image(
            ros_harness.create_camera(f"/{side}/image_raw"), image, received=received[side]
        )
        assert state["status"] == status and (
            status != "ok" or state["face"]["y_offset"] == pytest.approx(140, abs=25)
        )
        ros_harness.wait_until(lambda side=side: ros_harness.get_diagnostic(f"{side}/{PIPELINE}")[1])
    assert not ros_harness.messages


def test_the_overlay_is_published_to_a_subscriber(ros_harness):
    ros_harness.start_node()
    overlays, camera = ros_harness.subscribe(Image, "/driver_monitor/overlay"), ros_harness.create_camera()
    ros_harness.wait_until(
        lambda: any(image.header.stamp.sec == 7 for image in overlays),
        lambda: camera.publish(create_image_message(encodings.make_raw_message(render_face()), 7)),
    )
    assert (overlays[-1].encoding, overlays[-1].width) == ("bgr8", 640)


def test_example_lifts_the_limit_only_for_a_recent_trusted_state(ros_harness):
    limits = ros_harness.subscribe(Float32, "/speed_limit")
    ros_harness.spawn_process(sys.executable, scenes.ROOT / "examples" / "speed_limiter.py")
    ros_harness.wait_until(lambda: limits)
    assert limits[-1].data == 8
    for eyelid_closure, limit, after_a_crash in ((0.0, 30, 8), (1.0, 0, 0)):
        monitor, camera = ros_harness.start_node(), ros_harness.create_camera()
        ros_harness.wait_until(
            lambda limit=limit: limits[-1].data == limit,
            lambda eyelid_closure=eyelid_closure, camera=camera: camera.publish(
                create_image_message(
                    encodings.make_raw_message(
                        render_face(len(ros_harness.messages), eyelid_closure=eyelid_closure)
                    )
                )
            ),
        )
        monitor.terminate()
        ros_harness.spin_for(1.5)
        assert limits[-1].data == after_a_crash
        ros_harness.node.destroy_publisher(camera)


def run_demo(ros_harness, *video):
    return subprocess.run(
        [PREFIX / "lib" / "litefat_ros" / "demo", *video],
        env=ros_harness.environment,
        text=True,
        capture_output=True,
        timeout=120,
    )


def test_the_demo_prints_one_real_yawn(ros_harness, data_directory):
    run = run_demo(ros_harness, data_directory / "drives" / "17-MaleNoGlasses-Yawning.avi")
    (yawn,) = (line for line in run.stdout.splitlines() if "activity=yawning" in line)
    assert run.returncode == 0 and 4.9 < float(yawn.split()[0]) < 10


def test_synthetic_demo_prints_talking_yawning_and_a_critical_alert(ros_harness):
    run = run_demo(ros_harness)
    assert run.returncode == 0
    assert all(
        argument in run.stdout
        for argument in ("synthetic", "activity=talking", "yawn_count=1", "alert=critical")
    )


def start_demo(ros_harness, video):
    """Return the processes of the demo and of its monitor, as soon as the monitor has started."""
    process = psutil.Process(ros_harness.spawn_process(PREFIX / "lib" / "litefat_ros" / "demo", video).pid)

    def find_monitors():
        with suppress(psutil.NoSuchProcess):  # a library's short-lived helper
            return [child for child in process.children() if "--ros-args" in child.cmdline()]

    ros_harness.wait_until(find_monitors)
    return process, find_monitors()[0]


def test_demo_prints_from_the_first_frame_after_slow_discovery(ros_harness, short_video):
    process, _ = start_demo(ros_harness, short_video)
    process.suspend()
    try:
        ros_harness.wait_until(lambda: ros_harness.messages)
        ros_harness.spin_for(3)
    finally:
        process.resume()
    assert {state["status"] for state in ros_harness.states} <= {"starting", "no_camera"}
    ros_harness.wait_until(lambda: ros_harness.processes[0].poll() is not None)
    assert "0.00 s  status=ok" in ros_harness.output and "yawn_count=1" in ros_harness.output


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_demo_leaves_no_monitor_running(ros_harness, short_video, stop):
    process, monitor = start_demo(ros_harness, short_video)
    ros_harness.wait_until(lambda: "status=ok" in ros_harness.output)
    process.send_signal(stop)
    ros_harness.wait_until(lambda: ros_harness.processes[0].poll() is not None)
    assert not monitor.is_running() and "Traceback" not in ros_harness.output


def test_the_demo_names_a_missing_video(ros_harness):
    run = run_demo(ros_harness, "missing.mp4")
    assert (run.returncode, len(run.stderr.splitlines())) == (1, 1)


def test_it_runs_with_only_loopback_and_writes_no_image(ros_harness, tmp_path, short_video):
    if not shutil.which("ip") or subprocess.run(["unshare", "-rn", "true"], capture_output=True).returncode:
        pytest.skip("network namespaces are not available")
    (home := tmp_path / "home").mkdir()
    scenes.Monitor()  # the networks must be in place
    cache = get_cache_directory().parent
    run = subprocess.run(
        [
            "unshare",
            "-rn",
            "sh",
            "-c",
            'ip link set lo up && exec "$@"',
            "-",
            PREFIX / "lib" / "litefat_ros" / "demo",
            short_video,
        ],
        env=ros_harness.environment | {"HOME": str(home), "TMPDIR": str(home), "XDG_CACHE_HOME": str(cache)},
        cwd=home,
        text=True,
        capture_output=True,
        timeout=120,
    )
    assert "yawn_count=1" in run.stdout, run.stderr
    assert not [path for path in home.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("text", "down_deg"),
    [
        ("down_deg: 25\ndriver_region: [0.5, 0, 1, 1]", 25),
        ("/**:\n  ros__parameters: {down_deg: 25, wheel_base: 2.7, mode: auto}", 25),
        ("camera:\n  ros__parameters: {down_deg: 25}", 20),
        ("driver_monitor:\n  ros__parameters: {down_deg: 25, forward_yaw_deg: .nan}", 25),
    ],
)
def test_node_and_config_option_parse_a_file_identically(ros_harness, tmp_path, text, down_deg):
    (path := tmp_path / "a.yaml").write_text(text)
    ros_harness.start_node("--params-file", path, mode="auto")
    (value,) = ros_harness.call_service(GetParameters, "get_parameters", names=["down_deg"]).values
    assert value.double_value == load_settings(path).down_deg == down_deg


@pytest.mark.parametrize("program", ["driver_monitor", "driver_alarm", "demo"])
def test_interrupt_during_the_imports_prints_no_traceback(ros_harness, program):
    process = ros_harness.start_node(program=program, wait=False)
    ros_harness.wait_until(lambda: "rclpy" in Path(f"/proc/{process.pid}/maps").read_text())
    process.send_signal(signal.SIGINT)
    assert process.wait(30) in (0, 130, -signal.SIGINT) and "Traceback" not in ros_harness.output
