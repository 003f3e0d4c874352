"""Real closures through `Monitor`, as recorded and with the eyes, the face or most frames lost."""

import json
from functools import cache
from itertools import chain, cycle, islice

import cv2
import numpy as np
import pytest
from support.scenes import draw_frame_counter, find_first_stamp, load_recording, run_monitor

pytestmark = pytest.mark.usefixtures("data_directory")
FPS = 10


@cache
def load_interval(name, start_s, end_s):
    stamps_s, images = zip(*load_recording(name), strict=True)
    return [images[index] for index in np.searchsorted(stamps_s, np.arange(start_s, end_s, 1 / FPS))]


def loop_images(images, duration_s):
    return list(islice(cycle(chain(images, reversed(images))), round(duration_s * FPS)))


def run_from_onset(awake_images, later_images, period_s=1 / FPS):
    """Return the states of `later_images`, stamped from the first of them."""
    images = enumerate(chain(awake_images, later_images), -len(awake_images))
    frames = ((index * period_s, draw_frame_counter(image.copy(), index)) for index, image in images)
    return run_monitor(frames)[len(awake_images) :]


def shift_image(image, x_px, y_px):
    matrix = np.float32([[1, 0, x_px], [0, 1, y_px]])
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def add_vibration(image, rng, amplitude_px):
    """Average two exposures at random offsets."""
    first, second = (shift_image(image, *rng.normal(0, amplitude_px, 2)) for _ in range(2))
    return cv2.addWeighted(first, 0.5, second, 0.5, 0)


def test_every_night_closure_is_warned_counted_and_never_open(run_litefat, data_directory, tmp_path):
    night_directory = data_directory / "night"
    for name in ("videos.csv", "events.csv"):
        header, *rows = (night_directory / name).read_text().splitlines()
        (tmp_path / name).write_text(
            "\n".join([header, *(f"{night_directory}/{row}" for row in rows if "drowsy" in row)])
        )
    assert run_litefat("evaluate", tmp_path, "--out", tmp_path / "scores")[0] == 0
    alerts = json.loads((tmp_path / "scores" / "metrics.json").read_text())["alerts"]
    assert (alerts["eyes_closed"]["found"], alerts["errors"]) == (22, [])


@pytest.mark.parametrize("seed", range(2))
def test_closure_from_low_vibrating_camera_alerts_at_1_s_and_3_s(seed):
    name, rng = "night/n04-drowsy018.mp4", np.random.default_rng(seed)
    awake, asleep = load_interval(name, 1.3, 2.3), load_interval(name, 4.7, 6.2)
    states = run_from_onset(
        loop_images(awake, 2), [add_vibration(image, rng, 2) for image in loop_images(asleep, 8)]
    )
    assert find_first_stamp(states, alert="warning") <= 1.2
    assert {state["alert"] for state in states if state["stamp_s"] > 3.2} == {"critical"}


@pytest.mark.parametrize("awake_s", [2, 8])
def test_nod_behind_brim_warns_by_2_s_and_is_critical_by_4_s(awake_s):
    name = "night/n01-drowsy001.mp4"
    awake, nod = loop_images(load_interval(name, 6.5, 8.3), awake_s), load_interval(name, 8.5, 10.1)
    face = run_from_onset(awake[:3], nod[:4])[-1]["face"]
    occluded_images = [image.copy() for image in nod[3:] + loop_images(nod[:-4:-1], 4)]
    for image in occluded_images:
        image[: face["y_offset"] + face["height"] // 2] = 12
    states = run_from_onset(awake, nod[:3] + occluded_images)
    assert find_first_stamp(states, alert="warning") <= 2
    assert {state["alert"] for state in states if state["stamp_s"] >= 4} == {"critical"}


@pytest.mark.parametrize("awake_s", [2, 8])
@pytest.mark.parametrize("interval_s", [(2.9, 3.5), (4.2, 5)], ids=["open", "closed"])
def test_slump_out_of_image_warns_by_3_s_and_becomes_critical(awake_s, interval_s):
    name = "cabins/colour/felix-drowsy.mp4"
    awake, slumping = load_interval(name, 2.9, 3.5), loop_images(load_interval(name, *interval_s), 6)
    distance_px = len(awake[0]) - run_from_onset(awake, awake)[-1]["face"]["y_offset"]
    shifted = [
        shift_image(image, 0, distance_px * min(index / (2 * FPS), 1)) for index, image in enumerate(slumping)
    ]
    states = run_from_onset(loop_images(awake, awake_s), shifted)
    assert find_first_stamp(states, alert="warning") <= 3 and states[-1]["alert"] == "critical"


def test_one_frame_every_1_25_s_alerts_at_most_one_frame_late():
    name = "poses/eyes-closed.mp4"
    states = run_from_onset(load_interval(name, 3.6, 4.1), load_interval(name, 5, 5.5), period_s=1.25)
    assert [state["alert"] for state in states[1:4]] == ["warning", "warning", "critical"]
