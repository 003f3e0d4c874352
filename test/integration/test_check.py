import cv2
import numpy as np
import pytest
from pytest import approx
from support import scenes
from support.bags import write_bag
from support.scenes import get_face_centre, make_frames, render_cabin, render_face

from litefat_ros.monitor import Monitor
from litefat_ros.settings.file import load_settings


@pytest.fixture
def run_check(run_litefat, tmp_path):
    """Returns the exit status, the result for each subject, and the suggested settings."""

    def run_on_source(source, *options):
        if isinstance(source, list):
            source = scenes.write_video(tmp_path / "a.mkv", source)
        status, output, errors = run_litefat("check", source, *options)
        assert not errors
        lines, _, suggested = output.partition("\n\n")
        (tmp_path / "a.yaml").write_text(suggested.partition("\n")[2])
        return (
            status,
            {line[6:18].strip(): line[:4] for line in lines.splitlines()},
            load_settings(tmp_path / "a.yaml"),
        )

    return run_on_source


def make_clip(transform=lambda image: image, fps=15):
    return make_frames(*(transform(render_face(index)) for index in range(20)), fps=fps)


def draw_sunglasses(image):
    image = image.copy()
    for eye in ((277, 182), (362, 187)):
        cv2.ellipse(image, eye, (34, 24), 0, 0, 360, (10, 10, 10), -1)
    return image


def test_compliant_camera_passes_and_annotated_image_is_saved(run_check, tmp_path):
    status, results, settings = run_check(
        write_bag(tmp_path / "bag", make_clip(), jpeg=True), "--picture", tmp_path / "a.png"
    )
    assert (status, set(results.values()), len(results)) == (0, {"pass"}, 11)
    assert (settings.rotation, settings.forward_yaw_deg) == (0, approx(0, abs=10))
    assert cv2.imread(str(tmp_path / "a.png")).shape[1] == 640


@pytest.mark.parametrize(
    ("subject", "get_frames"),
    [
        (
            "face width",
            lambda: make_clip(lambda image: cv2.resize(image, (120, 90), interpolation=cv2.INTER_AREA)),
        ),
        ("focus", lambda: make_clip(lambda image: cv2.GaussianBlur(image, (0, 0), 9))),
        ("exposure", lambda: make_clip(lambda image: image // 16)),
        ("exposure", lambda: make_clip(lambda image: cv2.convertScaleAbs(image, alpha=2.6))),
        ("framing", lambda: make_clip(lambda image: image[:284])),
        ("framing", lambda: make_clip(lambda image: image[150:])),
        ("framing", lambda: make_clip(lambda image: image[:, :390])),
        ("frame rate", lambda: make_clip(fps=5)),
        ("eyes", lambda: make_clip(draw_sunglasses)),
        ("face", lambda: make_frames(*map(scenes.render_empty_image, range(5)))),
    ],
)
def test_each_camera_defect_fails_its_check(run_check, subject, get_frames):
    status, results, _ = run_check(get_frames())
    assert (status, results[subject]) == (1, "FAIL")


def test_occluded_mouth_is_a_note(run_check):
    status, results, _ = run_check(
        make_clip(lambda image: cv2.ellipse(image, (320, 290), (85, 70), 0, 0, 360, (15,) * 3, -1))
    )
    assert (status, results["mouth"], results["framing"]) == (0, "note", "pass")


def test_real_camera_that_cuts_off_the_chin_fails(run_check, data_directory):
    status, results, _ = run_check(data_directory / "cabins" / "infrared" / "truck13-01.mp4")
    assert (status, results["framing"], results["mouth"]) == (1, "FAIL", "note")


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_suggested_settings_correct_rotation(run_check, tmp_path, quarter_turns):
    frames = make_clip(lambda image: np.rot90(image[:, 100:], quarter_turns))
    status, results, settings = run_check(frames)
    assert (status, results["orientation"], settings.rotation) == (1, "FAIL", 90 * quarter_turns)
    assert run_check(frames, "--config", tmp_path / "a.yaml")[0] == 0


def test_suggested_region_excludes_passenger(run_check):
    driver, passenger, size = (600, 240, 150), (330, 240, 120), (480, 960)
    status, results, settings = run_check(
        make_frames(*(render_cabin(index, driver, passenger, size=size) for index in range(12)))
    )
    assert (status, results["other faces"]) == (0, "note")
    later_images = [
        render_cabin(index, *people, size=size)
        for people in ([passenger], [passenger, driver])
        for index in range(15)
    ]
    states = scenes.run_monitor(make_frames(*later_images), Monitor(settings))
    assert states[14]["status"] == "no_face" and get_face_centre(states[-1]) == driver[:2]


@pytest.mark.parametrize(("source", "cause"), [("missing.mp4", "does not exist"), ("97", "no camera 97")])
def test_missing_source_is_named_in_error(run_litefat, source, cause):
    status, _, errors = run_litefat("check", source)
    assert status == 1 and cause in errors


def test_real_cameras_pass(run_check, data_directory):
    for path in [
        *data_directory.glob("drives/*"),
        *sorted(data_directory.glob("blinks/*"))[::12],
        data_directory / "poses" / "eyes-closed.mp4",
    ]:
        assert run_check(path)[0] == 0, path
