import math
import shutil
import subprocess
import sys
import zipfile
from itertools import compress, pairwise
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from pytest import approx
from support.encodings import make_compressed_message, make_jpeg_segment
from support.scenes import (
    DROWSY_EVENTS,
    FACE_CENTRE,
    FPS,
    find_first_stamp,
    get_face_centre,
    get_value_sequence,
    make_drowsy_frames,
    make_frames,
    render_cabin,
    render_empty_image,
    render_face,
    run_monitor,
    summarize_events,
)

from litefat_ros.camera.image import LazyImage
from litefat_ros.camera.image_messages import ImageDecoder
from litefat_ros.errors import ImageError, ModelError, SettingsError
from litefat_ros.monitor import Monitor
from litefat_ros.perception.models import downloads
from litefat_ros.perception.models.activity_model_file import SHIPPED_MODEL_PATH
from litefat_ros.settings import Settings


def test_drowsy_driver_produces_yawn_and_microsleep_events():
    states = run_monitor(make_drowsy_frames())
    assert summarize_events(states) == DROWSY_EVENTS
    assert 1.5 < find_first_stamp(states, activity="yawning") < 3
    assert find_first_stamp(states, alert="warning") == approx(8, abs=0.1)
    assert all(
        sum(state[f"p_{name}"] for name in ("normal", "talking", "yawning")) == approx(1, abs=1e-4)
        for state in states
    )
    assert get_face_centre(states[0]) == FACE_CENTRE


def test_reset_makes_results_reproducible():
    monitor = Monitor()
    first_states = run_monitor(make_drowsy_frames(), monitor)
    monitor.reset()
    assert run_monitor(make_drowsy_frames(), monitor) == first_states


def test_fields_are_unknown_without_a_face():
    state = run_monitor(make_frames(render_face(), render_empty_image()))[-1]
    assert {name: value for name, value in state.items() if value not in (None, "unknown", 0, [])} == {
        "stamp_s": approx(1 / 15, abs=1e-5),
        "status": "no_face",
        "face": {"x_offset": 0, "y_offset": 0, "width": 0, "height": 0},
    }


@pytest.mark.parametrize(
    "image",
    [
        None,
        "a.jpg",
        [[1]],
        np.zeros(5, np.uint8),
        np.zeros((9, 9, 3)),
        np.zeros((9, 9, 4), np.uint8),
        np.zeros((0, 9, 3), np.uint8),
        np.zeros((3, 9, 9), np.uint8),
        np.zeros((2, 8193), np.uint8),
    ],
)
def test_invalid_image_raises_image_error(image):
    with pytest.raises(ImageError):
        Monitor().update(image, 0.0)


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (31, 33), (8192, 3)])
def test_tiny_and_narrow_images_report_no_face(size):
    if size == (1, 1) and cv2.__version__.startswith("4.5."):
        pytest.skip("OpenCV 4.5 does not accept a 1x1 array")
    assert (
        run_monitor(make_frames(render_empty_image(0, size), render_empty_image(1, size)))[-1]["status"]
        == "no_face"
    )


def test_non_contiguous_view_gives_same_state_as_contiguous_array():
    assert run_monitor([(0, render_face()[..., ::-1].copy()[..., ::-1])]) == run_monitor([(0, render_face())])


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotation_and_mirroring_preserve_pose_and_roi(rotation, mirrored):
    def to_received_orientation(image):
        return np.ascontiguousarray(np.rot90(image[:, ::-1] if mirrored else image, rotation // 90))

    scene, settings = render_face()[:, 100:], {"forward_yaw_deg": 0, "forward_pitch_deg": 0}
    upright_state = run_monitor([(0, scene)], **settings)[0]
    mask = np.zeros_like(scene)
    x, y, width, height = upright_state["face"].values()
    mask[y : y + height, x : x + width] = 1
    x, y, width, height = box = cv2.boundingRect(to_received_orientation(mask)[..., 0].copy())
    state = run_monitor(
        [(0, to_received_orientation(scene))], rotation=rotation, mirrored=mirrored, **settings
    )[0]
    assert (state["head_yaw"], state["head_roll"]) == approx(
        (upright_state["head_yaw"], upright_state["head_roll"]), abs=0.01
    )
    assert tuple(state["face"].values()) == approx(box, abs=2)
    size = to_received_orientation(scene).shape[1::-1]
    region = tuple(np.divide([x, y, x + width, y + height], size * 2).tolist())
    assert (
        run_monitor(
            [(0, to_received_orientation(scene))], rotation=rotation, mirrored=mirrored, driver_region=region
        )[0]["status"]
        == "ok"
    )


def test_resolution_change_mid_stream_preserves_events():
    frames = [
        (stamp_s, cv2.resize(image, (1280, 960)) if stamp_s % 3 > 1.5 else image)
        for stamp_s, image in make_drowsy_frames()
    ]
    states = run_monitor(frames)
    assert (summarize_events(states), get_value_sequence(states, "status")) == (DROWSY_EVENTS, ["ok"])


@pytest.mark.parametrize("dimming_factor", [0, 0.25])
def test_strobed_infrared_frames_produce_same_events(dimming_factor):
    frames = [
        frame
        for stamp_s, image in make_drowsy_frames()
        for frame in ((stamp_s, image), (stamp_s + 1 / 30, cv2.convertScaleAbs(image, alpha=dimming_factor)))
    ]
    states = run_monitor(frames)
    assert (summarize_events(states), get_value_sequence(states, "status")) == (DROWSY_EVENTS, ["ok"])


def test_identical_frames_are_a_fault_after_5_s_unless_one_byte_is_new():
    assert find_first_stamp(run_monitor(make_frames(*[render_face()] * 90)), status="fault") == approx(
        5, abs=0.1
    )
    images = [render_face() for _ in range(90)]
    for index, image in enumerate(images):
        image[7, 7, 0] = index
    assert get_value_sequence(run_monitor(make_frames(*images)), "status") == ["ok"]


@pytest.mark.parametrize("strategy", ["requested", "cycling"])
def test_loop_of_jpegs_with_a_blink_is_a_fault(strategy):
    jpegs = [make_compressed_message(render_face(index, 0.0, float(index == 9))) for index in range(15)]
    states = run_monitor_on_jpegs(make_frames(*jpegs * 8), DOWNSCALE_STRATEGIES[strategy])
    assert get_value_sequence(states, "status") == ["ok", "fault"]
    assert find_first_stamp(states, status="fault") == approx(7, abs=0.15)


@pytest.mark.parametrize("speed_mps", [0.0, 20.0])
def test_loop_fault_does_not_lower_alert_of_sleeping_driver(speed_mps):
    images = [*map(render_face, range(30)), *[render_face(index, 0.0, 1.0) for index in range(15)] * 30]
    monitor = Monitor()
    states = [
        monitor.update(image, now_s, speed_mps, arrival_s=now_s) for now_s, image in make_frames(*images)
    ]
    alerts = [state.alert for state in states[45:]]
    assert states[-1].status.label == "fault" and "eyes_closed" in states[-1].causes.labels
    assert alerts == sorted(alerts)


def run_monitor_on_jpegs(frames, select_factor=lambda requested_factor, index: requested_factor):
    monitor, decoder, states, downscale_factor, needs_colour = Monitor(), ImageDecoder(), [], None, True
    for index, (stamp_s, jpeg) in enumerate(frames):
        result = monitor.process_frame(
            decoder.decode(jpeg, select_factor(downscale_factor, index), needs_colour), stamp_s
        )
        states.append(result.state.as_dict())
        downscale_factor, needs_colour = result.decode_hint
    return states


DOWNSCALE_STRATEGIES = {
    "requested": lambda requested_factor, _: requested_factor,
    "cycling": lambda _, index: 2 ** (index % 3),
}


@pytest.mark.parametrize("strategy", DOWNSCALE_STRATEGIES)
def test_frozen_jpeg_is_a_fault_regardless_of_metadata_and_downscale_factor(strategy):
    jpeg = make_compressed_message(cv2.resize(render_face(), (1600, 1200))).data
    numbered_messages = [
        SimpleNamespace(data=jpeg[:2] + make_jpeg_segment(0xFE, b"%d" % index) + jpeg[2:])
        for index in range(120)
    ]
    states = run_monitor_on_jpegs(make_frames(*numbered_messages), DOWNSCALE_STRATEGIES[strategy])
    assert get_value_sequence(states, "status") == ["ok", "fault"]
    assert find_first_stamp(states, status="fault") == approx(5, abs=0.1)


@pytest.mark.parametrize("strategy", DOWNSCALE_STRATEGIES)
def test_changing_jpegs_are_not_frozen_at_any_downscale_factor(strategy):
    jpegs = [make_compressed_message(render_face(index)) for index in range(100)]
    assert get_value_sequence(
        run_monitor_on_jpegs(make_frames(*jpegs), DOWNSCALE_STRATEGIES[strategy]), "status"
    ) == ["ok"]


def test_colour_is_requested_on_few_frames_but_on_most_landmarker_frames():
    monitor = Monitor()
    results = [monitor.process_frame(LazyImage(render_face(index // 4)), index / 30) for index in range(120)][
        30:
    ]
    colour_requested = [previous.decode_hint.needs_colour for previous, _ in pairwise(results)]
    landmarker_ran = [
        previous.driver.face.logit != current.driver.face.logit for previous, current in pairwise(results)
    ]
    assert colour_requested.count(True) < len(colour_requested) / 4
    assert (
        list(compress(colour_requested, landmarker_ran)).count(True) >= 0.8 * landmarker_ran.count(True) > 0
    )


def test_strobed_jpegs_keep_face_tracked():
    frames = [
        (stamp_s + delay_s, make_compressed_message(image // dimming_factor))
        for stamp_s, image in make_drowsy_frames()
        for delay_s, dimming_factor in ((0, 1), (1 / 30, 4))
    ]
    states = run_monitor_on_jpegs(frames)
    assert (summarize_events(states), get_value_sequence(states, "status")) == (DROWSY_EVENTS, ["ok"])


@pytest.mark.parametrize(("size", "width"), [((1080, 1920), 95), ((2160, 3840), 190)])
def test_minimum_size_face_is_detected_in_downscaled_jpeg(size, width):
    jpegs = [
        make_compressed_message(render_cabin(index, (1300, 600, width), size=size)) for index in range(2)
    ]
    assert run_monitor_on_jpegs(make_frames(*jpegs * 20))[-1]["status"] == "ok"


def test_frame_error_reports_zero_perception_stage_durations():
    monitor = Monitor()
    assert all(monitor.process_frame(LazyImage(render_face()), 0.0).stage_durations_s)
    assert not any(monitor.process_frame(ImageError("unreadable"), 0.1).stage_durations_s[:-1])


@pytest.mark.parametrize("speed_mps", [1e300, -1e39, math.inf, math.nan])
def test_speed_outside_float32_range_is_nan(speed_mps):
    assert math.isnan(Monitor().update(render_face(), 0.0, speed_mps).speed_mps)


def test_tick_after_any_long_gap_reports_no_camera():
    for idle_s in (1, 100, 1e6):
        monitor = Monitor()
        monitor.update(render_face(), 0.0)
        assert monitor.tick(idle_s).as_dict()["status"] == "no_camera"


def test_face_search_restarts_after_frame_geometry_changes():
    frames = [
        render_face(0),
        render_face(1),
        *[render_cabin(index, (1600, 300, 400)) for index in range(2)] * 3,
    ]
    assert run_monitor(make_frames(*frames))[-1]["status"] == "ok"


def test_black_image_is_a_fault_until_brightness_recovers():
    black_images = [render_empty_image(index) // 20 for index in range(30)]
    assert get_value_sequence(
        run_monitor(make_frames(render_face(), *black_images, render_face(), render_face(1), render_face(2))),
        "status",
    ) == [
        "ok",
        "no_face",
        "fault",
        "ok",
    ]


@pytest.mark.parametrize("grey_level", [10, 250])
def test_occluded_eyes_are_unknown(grey_level):
    frames = [render_face(index).copy() for index in range(10)]
    for image in frames:
        for eye in ((277, 182), (362, 187)):
            cv2.ellipse(image, eye, (32, 22), 0, 0, 360, (grey_level,) * 3, -1)
    state = run_monitor(make_frames(*frames))[-1]
    assert (state["status"], state["eyes"]) == ("ok", "unknown")


def test_tick_reports_no_camera_and_continues_closure_timer():
    monitor = Monitor()
    assert [monitor.tick(stamp_s).as_dict()["status"] for stamp_s in (50.0, 50.4, 50.5)] == [
        "starting",
        "starting",
        "no_camera",
    ]
    run_monitor(
        make_frames(*(render_face(index, eyelid_closure=1.0) for index in range(12)), start_s=51), monitor
    )
    assert monitor.tick(51.9).as_dict()["status"] == "ok"
    state = monitor.tick(54.1).as_dict()
    assert (state["status"], state["alert"], state["stamp_s"]) == ("no_camera", "critical", 54.1)


@pytest.mark.parametrize("jump_s", [-1000, -1, 1, 1000])
def test_timestamp_jump_during_blink_raises_no_alert(jump_s):
    monitor = Monitor()
    frames = make_frames(*(render_face(index, eyelid_closure=float(5 <= index < 8)) for index in range(12)))
    states = [
        monitor.update(image, stamp_s + jump_s if stamp_s > 0.35 else stamp_s, arrival_s=stamp_s).as_dict()
        for stamp_s, image in frames
    ]
    assert get_value_sequence(states, "alert") == ["none"]


def test_frame_gap_during_blink_is_not_a_microsleep():
    frames = [
        (0, render_face()),
        (0.1, render_face(1, eyelid_closure=1.0)),
        (3, render_face(2, eyelid_closure=1.0)),
        (3.1, render_face(3)),
    ]
    assert run_monitor(frames)[-1]["microsleep_count"] == 0


def test_speed_is_nan_after_speed_timeout():
    monitor = Monitor()
    speeds = [
        monitor.update(render_face(index), index * 0.4, None if index else 0.0).speed_mps
        for index in range(4)
    ]
    assert speeds == approx([0, 0, 0, math.nan], nan_ok=True)


@pytest.mark.parametrize("fps", [10, 30])
@pytest.mark.parametrize(
    "position", [(70, 90), (1850, 990), (960, 540), (500, 530), (1400, 100), (1180, 800)]
)
def test_small_face_is_detected_anywhere_in_1080p_within_2_s(position, fps):
    image_pair = [render_cabin(index, (*position, 100)) for index in range(2)]
    assert position == get_face_centre(run_monitor(make_frames(*image_pair * fps, fps=fps))[-1])


def test_small_face_appearing_later_is_detected_within_2_s():
    for delay_pair_count in (30, 45, 60):
        frames = [render_cabin(0), render_cabin(1)] * delay_pair_count + [
            render_cabin(index, (70, 90, 100)) for index in range(2)
        ] * 30
        assert run_monitor(make_frames(*frames, fps=30))[-1]["status"] == "ok"


@pytest.mark.parametrize("widths", [(130, 100), (420, 330)])
def test_largest_face_is_selected_and_track_is_not_reassigned_to_passenger(widths):
    driver, passenger = (1450, 500, widths[0]), (450, 550, widths[1])
    states = run_monitor(
        (index / FPS, render_cabin(index, *([passenger] if 30 <= index < 330 else [driver, passenger])))
        for index in range(340)
    )
    assert driver[:2] == get_face_centre(states[29]) and driver[:2] == get_face_centre(states[-1])
    assert {state["status"] for state in states[30:330]} == {"no_face"}


def test_driver_region_selects_driver():
    frames = [render_cabin(index, (1450, 500, 400), (450, 550, 250)) for index in range(15)]
    assert get_face_centre(run_monitor(make_frames(*frames), driver_region=(0, 0, 0.5, 1))[-1]) == (450, 550)


def test_thresholds_can_change_at_runtime_but_model_cannot():
    monitor = Monitor()
    monitor.settings = Settings(eyes_closed_warning_s=1.5)
    assert find_first_stamp(run_monitor(make_drowsy_frames(), monitor), alert="warning") == approx(
        8.5, abs=0.1
    )
    with pytest.raises(SettingsError, match="model"):
        monitor.settings = Settings(model="other")


def test_networks_in_models_dir_are_validated_and_never_downloaded(tmp_path):
    Monitor()
    with pytest.raises(ModelError, match="is missing"):
        Monitor(Settings(models_dir=tmp_path))
    assert not list(tmp_path.iterdir())
    shutil.copytree(downloads.get_default_directory(), tmp_path, dirs_exist_ok=True)
    assert run_monitor([(0, render_face())], models_dir=tmp_path)[0]["status"] == "ok"
    (tmp_path / downloads.LANDMARKER_FILE_NAME).write_bytes(b"short")
    with pytest.raises(ModelError, match="is corrupt"):
        Monitor(Settings(models_dir=tmp_path))


def test_download_error_suggests_models_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(ModelError, match="models_dir"):
        downloads.download_networks(tmp_path)


@pytest.mark.parametrize(
    ("member", "modify", "expected_message"),
    [
        (
            "model.json",
            lambda text: text.replace(b'"format_version": 1', b'"format_version": 7'),
            "version 7",
        ),
        ("model.json", lambda _: b"[]", "corrupt"),
        ("step.tflite", lambda data: data[:500], "corrupt"),
    ],
)
def test_invalid_model_file_raises_model_error_with_reason(tmp_path, member, modify, expected_message):
    with (
        zipfile.ZipFile(SHIPPED_MODEL_PATH) as valid_archive,
        zipfile.ZipFile(tmp_path / "bad", "w") as invalid_archive,
    ):
        for name in valid_archive.namelist():
            invalid_archive.writestr(
                name, modify(valid_archive.read(name)) if name == member else valid_archive.read(name)
            )
    with pytest.raises(ModelError, match=expected_message):
        Monitor(Settings(model=tmp_path / "bad"))


def test_runtime_model_is_under_8_mb_and_imports_neither_torch_nor_ros():
    code = "import sys; from litefat_ros.monitor import Monitor; Monitor(); print(*sys.modules)"
    assert not {"torch", "rclpy", "mediapipe"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )
    assert SHIPPED_MODEL_PATH.stat().st_size < 8e6
