import csv
import errno
import os
import resource
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest
from pytest import approx
from support import scenes
from support.bags import EPOCH_S, write_bag
from support.scenes import DROWSY_EVENTS, get_value_sequence, make_drowsy_frames, summarize_events

from litefat_ros.monitor import FrameResult
from litefat_ros.recordings.readers.video import read_video
from litefat_ros.recordings.replay import StateRecord
from litefat_ros.recordings.summary import RecordingSummary
from litefat_ros.recordings.writers.report import render_drive_report
from litefat_ros.state import Alert, Cause, DriverState, Eyes, Status
from litefat_ros.visualization import overlay
from litefat_ros.visualization.time_format import parse_time


def truncate_file(path, fraction=0.6):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * fraction)])


def test_video_states_match_library_states(run_analyze, short_video):
    states, _ = run_analyze(short_video)
    assert states == scenes.run_monitor(
        [(frame.stamp_s, frame.to_bgr()) for frame in read_video(short_video)]
    )
    assert (len(states), summarize_events(states)) == (150, DROWSY_EVENTS)
    assert {(state["published"], state["latency_s"]) for state in states} == {(None, None)}


@pytest.mark.parametrize(("size", "codec"), [((1280, 720), "libx264"), ((1001, 751), "mpeg4")])
def test_large_video_lazy_conversion_matches_full_conversion(run_analyze, tmp_path, size, codec):
    path = scenes.write_video(
        tmp_path / "a.mkv",
        [(stamp_s, cv2.resize(image, size)) for stamp_s, image in make_drowsy_frames()],
        codec,
    )
    frame = next(read_video(path))
    assert np.abs(frame.to_image().to_upright_bgr(*size) - frame.to_bgr().astype(int)).mean() < 2
    assert summarize_events(run_analyze(path)[0]) == DROWSY_EVENTS


@pytest.mark.parametrize("height", [480, 362])
def test_overlay_video_preserves_image_colours(run_analyze, tmp_path, height):
    frames = [(stamp_s, image[:height]) for stamp_s, image in make_drowsy_frames()[:9]]
    run_analyze(scenes.write_video(tmp_path / "a.mkv", frames), "--out", tmp_path / "a.mp4")
    overlay_images = [
        frame.to_bgr()[overlay.BANNER_HEIGHT : -overlay.FOOTER_HEIGHT]
        for frame in read_video(tmp_path / "a.mp4")
    ]
    assert len(overlay_images) == len(frames)
    assert np.percentile(np.abs(overlay_images[-1] - frames[-1][1].astype(int)), 95) < 12


def test_summary_is_printed_without_out(run_litefat, short_video):
    _, output, _ = run_litefat("analyze", short_video)
    assert "yawns 1" in output.splitlines()[0]
    yawn, closure = (line.split() for line in output.splitlines()[1:])
    assert (yawn[3:5], closure[3:7]) == (["notice", "yawning"], ["warning", "eyes_closed", "alerted", "at"])
    assert [parse_time(closure[index]) for index in (0, 2, 7)] == approx([7, 9, 8], abs=0.15)


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_rotated_variable_rate_video_keeps_timestamps(run_analyze, tmp_path, rotation):
    frames = [
        (stamp_s, np.rot90(image, -rotation // 90))
        for index, (stamp_s, image) in enumerate(make_drowsy_frames())
        if index % 5 != 3
    ]
    states, _ = run_analyze(
        scenes.write_video(tmp_path / "été: 100% à l'écran.MOV", frames, "libx264", rotation)
    )
    assert [state["stamp_s"] for state in states] == approx([stamp_s for stamp_s, _ in frames], abs=1e-3)
    assert summarize_events(states) == DROWSY_EVENTS


@pytest.mark.parametrize(
    ("name", "content", "expected_message"),
    [
        ("a.mp4", None, "does not exist"),
        ("a.mp4", b"", "empty"),
        ("a.mp4", b"text\n" * 900, "not a video"),
        ("a.txt", b"text\n" * 900, "not a video"),
        ("a.mcap", b"text", "not a bag"),
        ("a.db3", b"", "not a bag"),
        ("a.bag", b"text", "not a bag"),
        ("a.mcap.zstd", b"text", "not a bag"),
    ],
    ids=range(8),
)
def test_invalid_input_reports_one_error_and_preserves_output(
    run_analyze, tmp_path, name, content, expected_message
):
    (tmp_path / "out.jsonl").write_text('"previous"\n')
    if content is not None:
        (tmp_path / name).write_bytes(content)
    states, errors = run_analyze(tmp_path / name, expected_status=1)
    assert states == ["previous"] and expected_message in errors


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [("a.avi", "mpeg4", {}), ("a.mkv", "ffv1", {}), ("a.mp4", "libx264", {"movflags": "faststart"})],
)
def test_truncated_video_keeps_partial_results(run_analyze, tmp_path, name, codec, options):
    truncate_file(scenes.write_video(tmp_path / name, make_drowsy_frames(), codec, **options))
    states, errors = run_analyze(tmp_path / name, expected_status=1)
    assert 20 < len(states) < 150 and "truncated" in errors


BAG_FORMATS = [
    ("mcap", None),
    ("mcap", "STORAGE"),
    ("mcap", "FILE"),
    ("sqlite3", None),
    ("sqlite3", "MESSAGE"),
    ("sqlite3", "FILE"),
    ("ros1", None),
    ("ros1", "LZ4"),
]


@pytest.mark.parametrize(("storage", "compression"), BAG_FORMATS)
def test_bag_formats_as_directory_single_file_and_truncated(run_analyze, tmp_path, storage, compression):
    bag = write_bag(
        tmp_path / ("a.bag" if storage == "ros1" else "a"),
        make_drowsy_frames(),
        storage,
        True,
        compression=compression,
    )
    states, _ = run_analyze(bag)
    assert (len(states), summarize_events(states), states[0]["stamp_s"]) == (150, DROWSY_EVENTS, EPOCH_S)
    file = bag if bag.is_file() else next(bag.glob("a*"))
    if bag.is_dir():
        assert run_analyze(file)[0] == states
        file = file.rename(file.with_name(file.name.replace("a.", "a_0.", 1)))  # as rosbag2 names them
        (bag / "metadata.yaml").unlink()
    truncate_file(file)
    recovered_states, errors = run_analyze(bag, expected_status=1)
    assert (
        40 < len(recovered_states) < 150
        and recovered_states == states[: len(recovered_states)]
        and "truncated" in errors
    )


def test_split_raw_image_bag_gives_expected_events(run_analyze, tmp_path):
    (tmp_path / "drive").mkdir()
    for index in range(15):
        storage_file = write_bag(
            tmp_path / f"part{index}", make_drowsy_frames()[10 * index : 10 * index + 10]
        )
        next(storage_file.glob("*.mcap")).rename(tmp_path / "drive" / f"drive_{index}.mcap")
    states, _ = run_analyze(tmp_path / "drive")
    assert (len(states), summarize_events(states)) == (150, DROWSY_EVENTS)


def test_renamed_bag_without_metadata_is_read(run_analyze, tmp_path):
    bag = write_bag(tmp_path / "drive_0", make_drowsy_frames()[:3])
    (bag / "metadata.yaml").unlink()
    assert len(run_analyze(bag.rename(tmp_path / "crash"))[0]) == 3


def test_bag_gaps_report_no_camera(run_analyze, tmp_path):
    frames = [
        (stamp_s + 12 if stamp_s > 0.5 else stamp_s, image) for stamp_s, image in make_drowsy_frames()[:15]
    ]
    states, _ = run_analyze(write_bag(tmp_path / "a", frames, jpeg=True, speed_until_s=15))
    assert get_value_sequence(states, "status") == ["ok", "no_camera", "ok", "no_camera"]
    assert scenes.find_first_stamp(states, alert="warning") - EPOCH_S == approx(10.6, abs=0.3)
    assert max(np.diff([state["stamp_s"] for state in states])) <= 0.501


def test_topic_is_selected_or_candidates_are_listed(run_analyze, tmp_path):
    bag = write_bag(tmp_path / "a", make_drowsy_frames(), jpeg=True, topics=("/left", "/right"), speed=0.0)
    assert "--topic from /left, /right" in run_analyze(bag, expected_status=1)[1]
    assert "no image topic /speed" in run_analyze(bag, "--topic", "/speed", expected_status=1)[1]
    assert (
        "--speed-topic from /speed"
        in run_analyze(bag, "--topic", "left", "--speed-topic", "/odom", expected_status=1)[1]
    )
    states, _ = run_analyze(bag, "--topic", "left", "--speed-topic", "/speed")
    assert (states[-1]["speed_mps"], {state["alert"] for state in states}) == (0, {"none", "notice"})
    assert (
        "no image topic"
        in run_analyze(
            write_bag(tmp_path / "b", make_drowsy_frames()[:2], topics=(), speed=1.0), expected_status=1
        )[1]
    )


def test_all_output_formats_are_written_and_state_bag_round_trips(
    run_litefat, run_analyze, tmp_path, short_video
):
    outputs = [
        argument
        for extension in ("csv", "mcap", "MP4", "html")
        for argument in ("--out", tmp_path / f"a.{extension}")
    ]
    states, _ = run_analyze(short_video, *outputs)
    with (tmp_path / "a.csv").open() as file:
        assert [row["alert"] for row in csv.DictReader(file)] == [state["alert"] for state in states]
    assert [frame.stamp_s for frame in read_video(tmp_path / "a.MP4")] == approx(
        [state["stamp_s"] for state in states], abs=2e-3
    )
    report = (tmp_path / "a.html").read_text()
    assert "eyes_closed" in report and not any(
        text in report for text in ("<img", "<script", "http:", "https:")
    )
    for read, written in zip(run_analyze(tmp_path / "a.mcap")[0], states, strict=True):
        assert (read.pop("face"), read.pop("causes")) == (written.pop("face"), written.pop("causes"))
        assert read | {"published": None} == approx(written, abs=1e-5)
    assert "yawns 1" in run_litefat("analyze", tmp_path / "a.mcap")[1]
    assert "no images" in run_analyze(tmp_path / "a.mcap", "--out", tmp_path / "b.mp4", expected_status=1)[1]
    run_analyze(short_video, "--out", tmp_path / "a.html", "--faces")
    assert (tmp_path / "a.html").read_text().count("<img") == 2


def test_names_and_frame_ids_are_escaped(run_analyze, tmp_path):
    bag = write_bag(tmp_path / "<b>x", make_drowsy_frames()[:2], frame_id="=1+1<script>")
    run_analyze(bag, "--out", tmp_path / "a.csv", "--out", tmp_path / "a.html")
    assert (tmp_path / "a.csv").read_text().splitlines()[1].endswith(",'=1+1<script>")
    report = (tmp_path / "a.html").read_text()
    assert "&lt;b&gt;x" in report and "&lt;script&gt;" in report and "<script" not in report


def test_config_file_overrides_settings(run_analyze, tmp_path, short_video):
    (tmp_path / "a.yaml").write_text("/**:\n  ros__parameters:\n    eyes_closed_warning_s: 3\n")
    assert run_analyze(short_video, "--config", tmp_path / "a.yaml")[0][-1]["microsleep_count"] == 0


def test_invalid_output_paths_are_rejected_and_inputs_are_preserved(run_analyze, tmp_path):
    bag = write_bag(tmp_path / "a", make_drowsy_frames()[:2])
    storage_file = next(bag.glob("*.mcap"))
    (tmp_path / "link.mcap").symlink_to(storage_file)
    original_content = storage_file.read_bytes()
    for output, expected_message in (
        (storage_file, "is an input"),
        (tmp_path / "link.mcap", "is an input"),
        (tmp_path / "a.txt", "must end in"),
        (storage_file / "a.csv", "cannot write"),
    ):
        states, errors = run_analyze(bag, "--out", output, expected_status=1)
        assert states is None and expected_message in errors
    assert storage_file.read_bytes() == original_content


@pytest.mark.parametrize("extension", ["jsonl", "csv", "mcap", "mp4", "html"])
def test_write_failure_reports_one_error_and_preserves_previous_output(tmp_path, short_video, extension):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    (output := tmp_path / f"a.{extension}").write_text("previous")
    process = subprocess.run(
        [sys.executable, "-B", "-m", "litefat_ros.cli.main", "analyze", short_video, "--out", output],
        preexec_fn=limit_file_size,
        capture_output=True,
        text=True,
    )
    assert (process.returncode, process.stderr) == (
        1,
        f"litefat: cannot write {output}: {os.strerror(errno.EFBIG)}\n",
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["previous"]


def test_long_recording_report_is_small_and_shows_short_alerts(tmp_path):
    summary = RecordingSummary("long")
    for step in range(8 * 3600 * 2):
        is_asleep = step == 30_000
        summary.add_record(
            StateRecord(
                step / 2,
                0,
                FrameResult(
                    DriverState(
                        status=Status.OK,
                        alert=Alert.CRITICAL if is_asleep else Alert.NONE,
                        causes=Cause.EYES_CLOSED if is_asleep else Cause(0),
                        eyes=Eyes.OPEN if step % 8 else Eyes.CLOSED,
                    )
                ),
            )
        )
    summary.finalize()
    report = render_drive_report(summary, tmp_path)
    assert len(report) < 300_000 and report.count('<path class="critical"') == 2


def test_missing_extra_is_named_in_error(tmp_path):
    for module, extra, argv in (
        ("torch", "train", ["export", "a", "--out", "b"]),
        ("distributed", "fleet", ["analyze", "."]),
    ):
        code = f"import sys; sys.modules['{module}'] = None\n"
        code += f"from litefat_ros.cli.main import main; sys.exit(main({argv}))"
        process = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
        assert (
            process.returncode == 1
            and f"`{extra}` extra" in process.stderr
            and "Traceback" not in process.stderr
        )


def test_help_imports_no_heavy_module():
    code = "import sys; sys.modules.update(dict.fromkeys(['numpy', 'cv2', 'av', 'torch', 'tqdm']))\n"
    code += "from litefat_ros.cli.main import main; main(['--help'])"
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert process.returncode == 0 and "train-eyes" in process.stdout, process.stderr
