"""Alert clips, the --start and --end options, and the overlay's annotations."""

import re
from datetime import datetime
from urllib.parse import unquote

import numpy as np
import pytest
from pytest import approx
from support import scenes
from support.bags import EPOCH_S, write_bag
from support.scenes import find_first_stamp, make_drowsy_frames, render_cabin

from litefat_ros.camera.image import LazyImage
from litefat_ros.monitor import Monitor
from litefat_ros.recordings.readers.video import read_video
from litefat_ros.settings import Settings
from litefat_ros.visualization import overlay
from litefat_ros.visualization.text import BGR_COLOURS


def has_colour(image, label):
    return bool((image == BGR_COLOURS[label]).all(axis=-1).any())


def test_clip_covers_each_audible_alert_and_is_linked_from_report(run_analyze, tmp_path):
    frames = make_drowsy_frames() + [
        (10 + time_s, scenes.render_face(index)) for index, (time_s, _) in enumerate(make_drowsy_frames())
    ]
    report = tmp_path / "reports" / "a.html"
    run_analyze(
        write_bag(tmp_path / "my #1", frames, jpeg=True), "--clips", tmp_path / "clips", "--out", report
    )
    (clip,) = (tmp_path / "clips").iterdir()
    (url,) = re.findall('href="(.*?)"', report.read_text())
    assert (report.parent / unquote(url)).samefile(clip)
    clip_frames = list(read_video(clip))
    warning_times_s = [
        frame.stamp_s
        for frame in clip_frames
        if np.abs(frame.to_bgr()[4, -4] - np.array(BGR_COLOURS["warning"])).max() < 15
    ]
    assert (warning_times_s[0], clip_frames[-1].stamp_s - warning_times_s[-1]) == approx((5, 3), abs=0.2)
    assert datetime.fromtimestamp(EPOCH_S + 8).strftime("%H:%M:") in report.read_text()


def test_face_images_are_not_written_by_default(run_analyze, tmp_path, short_video):
    run_analyze(short_video, "--out", tmp_path / "a.html")
    assert {path.name for path in tmp_path.iterdir()} == {"a.html", "out.jsonl"}
    assert "<img" not in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize("as_bag", [False, True])
def test_interval_keeps_recording_timestamps(run_litefat, run_analyze, tmp_path, as_bag):
    path = (
        write_bag(tmp_path / "a", make_drowsy_frames(), jpeg=True)
        if as_bag
        else scenes.write_video(tmp_path / "a.mp4", make_drowsy_frames(), "libx264")
    )
    states, _ = run_analyze(path, "--start", "0:06", "--end", 8.5)
    times_s = states[0]["stamp_s"], find_first_stamp(states, alert="warning"), states[-1]["stamp_s"]
    assert [time_s % EPOCH_S for time_s in times_s] == approx([6, 8, 8.5], abs=0.1)
    assert "alerted at 0:00:08." in run_litefat("analyze", path, "--start", 6)[1]
    assert (
        "has no frames or states between --start=60 s"
        in run_analyze(path, "--start", 60, expected_status=1)[1]
    )


def test_overlay_shows_eye_states_driver_region_and_ignored_faces():
    monitor = Monitor(Settings(driver_region=(0.1, 0.1, 0.9, 0.9)))
    for index in range(60):
        image = render_cabin(index, (600, 240, 150, float(index > 5)), (330, 240, 120), size=(480, 960))
        result = monitor.process_frame(LazyImage(image), index / 15)
    overlay_image = overlay.draw_overlay(result)
    camera_image = overlay_image[overlay.BANNER_HEIGHT : -overlay.FOOTER_HEIGHT]
    assert result.state.alert.label == "critical" and not has_colour(overlay_image, "none")
    assert (
        has_colour(camera_image[:, 320:], "closed")
        and has_colour(camera_image[:, :280], "unknown")
        and has_colour(camera_image, "talking")
    )
