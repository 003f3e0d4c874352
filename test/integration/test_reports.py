"""The events CSV, and the dates, positions and rates of the static reports."""

import shutil

import av
import numpy as np
import pytest
from mcap.reader import make_reader
from pytest import approx
from support import bags, scenes
from support.results import create_drive, create_event, parse_csv

from litefat_ros.messages import DRIVER_STATE
from litefat_ros.recordings.readers.video import read_video
from litefat_ros.recordings.ros_types import load_typestore
from litefat_ros.recordings.writers import report


@pytest.mark.parametrize(
    ("fix_time_s", "latitude_deg", "status", "expected_latitude"),
    [(6, 48.5, 0, "48.5"), (1, 48.5, 0, ""), (6, 48.5, -1, ""), (6, float("nan"), 0, "")],
)
def test_event_has_position_only_from_recent_valid_fix(
    run_litefat, tmp_path, fix_time_s, latitude_deg, status, expected_latitude
):
    records = bags.create_jpeg_records(scenes.make_drowsy_frames()[::3])
    records.append(("/fix", fix_time_s, bags.create_fix(fix_time_s, latitude_deg, -3.5, status)))
    path = bags.write_records(tmp_path / "=bag", sorted(records, key=lambda record: record[1]))
    assert run_litefat("analyze", path, "--events", tmp_path / "events.csv")[0] == 0
    (row,) = (
        row for row in parse_csv((tmp_path / "events.csv").read_text()) if row["event"] == "eyes_closed"
    )
    assert (row["drive"], row["name"], row["level"]) == ("'=bag", "Eyes closed", "warning")
    assert (float(row["alert_time_s"]), row["latitude"]) == (approx(8, abs=0.3), expected_latitude)


def test_batch_dates_video_by_its_tag(run_litefat, tmp_path, short_video):
    pytest.importorskip("distributed", reason="the fleet extra is not installed")
    (directory := tmp_path / "archive" / "ann").mkdir(parents=True)
    with av.open(str(short_video)) as source, av.open(str(directory / "a.mkv"), "w") as copy:
        copy.metadata["creation_time"] = "2025-06-15T12:00:00Z"
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                copy.mux(packet)
    arguments = "--out", tmp_path / "results", "--events", tmp_path / "events.csv"
    assert run_litefat("analyze", tmp_path / "archive", *arguments)[0] == 0
    rows = parse_csv((tmp_path / "events.csv").read_text())
    assert [(row["driver"], row["time"][:7], row["event"]) for row in rows[:2]] == [
        ("ann", "2025-06", "yawning"),
        ("ann", "2025-06", "eyes_closed"),
    ]


def test_events_file_never_replaces_input_or_other_output(run_litefat, tmp_path, short_video):
    path = shutil.copy(short_video, tmp_path / "a.mkv")
    assert "is an input" in run_litefat("analyze", path, "--events", path)[2]
    assert (
        "both name"
        in run_litefat("analyze", path, "--events", tmp_path / "a.csv", "--out", tmp_path / "a.csv")[2]
    )
    assert path.read_bytes() == short_video.read_bytes()


def test_fleet_report_lists_worst_first_and_limits_embedded_clips(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MAX_EMBEDDED_BYTES", 5)
    drives = []
    for name, level in ("a", "warning"), ("b", "critical"):
        (tmp_path / f"{name}-0-00-11.0.mp4").write_text(3 * name)
        event = create_event(10, level=level, clip_suffix="-0-00-11.0.mp4")
        drives.append(create_drive(name, event, clip_directory=str(tmp_path)))
    page = report.render_fleet_report(drives, tmp_path, True, [], [])
    assert page.index("base64,YmJi") < page.index('src="./a-0-00-11.0.mp4"')
    assert page.index("./b.html") < page.index("./a.html") and "<b>1.0</b>alerts per hour" in page


def test_recorded_states_get_clips_and_times_of_camera(run_litefat, tmp_path):
    """The camera shows no face, so only the recorded states have the alert."""
    with (scenes.ROOT / "test/released/0.2.0/alert_results/ann/bag.mcap").open("rb") as file:
        records = [
            (
                "/driver_state",
                message.log_time / 1e9 - bags.EPOCH_S,
                load_typestore().deserialize_cdr(message.data, DRIVER_STATE),
            )
            for _, _, message in make_reader(file).iter_messages()
        ]
    records += bags.create_jpeg_records(
        [(index / 5, np.full((48, 64, 3), 4 * index, np.uint8)) for index in range(50)]
    )
    path = bags.write_records(tmp_path / "bag", sorted(records, key=lambda record: record[1]))
    arguments = "--topic", "/driver_state", "--clips", tmp_path / "clips", "--events", tmp_path / "events.csv"
    assert run_litefat("analyze", path, *arguments)[::2] == (0, "")
    (row,) = parse_csv((tmp_path / "events.csv").read_text())
    assert (row["event"], float(row["alert_time_s"]), row["speed_mps"]) == (
        "eyes_closed",
        approx(8, abs=0.05),
        "20.0",
    )
    frame = next(frame for frame in read_video(tmp_path / "clips/bag-0-00-08.0.mp4") if frame.stamp_s > 4.9)
    assert frame.to_bgr()[250, 320, 0] == approx(160, abs=10)  # the image at 8 s


@pytest.mark.parametrize(
    ("frame_stride", "expected_text"), [(1, "blinks per minute"), (3, "drowsiness is off")]
)
def test_report_has_blink_statistics_or_says_why_not(run_litefat, tmp_path, frame_stride, expected_text):
    video_path = scenes.write_video(tmp_path / "a.mkv", scenes.make_drowsy_frames()[:45:frame_stride])
    assert run_litefat("analyze", video_path, "--out", tmp_path / "a.html")[0] == 0
    assert expected_text in (tmp_path / "a.html").read_text()
