import csv
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import streams
from support.bags import write_bag
from support.scenes import (
    DROWSY_EVENTS,
    make_drowsy_frames,
    make_frames,
    read_jsonl,
    render_empty_image,
    summarize_events,
    write_video,
)

distributed = pytest.importorskip("distributed", reason="the fleet extra is not installed")


def create_cluster(processes):
    return distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=processes,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    )


@pytest.fixture
def archive(tmp_path, short_video):
    for truck in ("=one", "two"):
        (tmp_path / "archive" / truck).mkdir(parents=True)
        shutil.copy(short_video, tmp_path / "archive" / truck / "a.mkv")
    write_bag(tmp_path / "archive" / "bag", make_drowsy_frames(), jpeg=True)
    (tmp_path / "archive" / "notes.txt").write_text("not a drive")
    return tmp_path / "archive"


def test_invalid_file_does_not_abort_batch_and_rerun_skips_cached_results(run_litefat, archive):
    (archive / "broken.mp4").write_text("no")
    output_directory = archive / "results"
    status, output, errors = run_litefat("analyze", archive, "--out", output_directory)
    assert (status, len(output.splitlines()), len(errors.splitlines())) == (1, 3, 2), errors
    assert "notes.txt is skipped" in errors and "notes.txt" in (output_directory / "fleet.html").read_text()
    with (output_directory / "fleet.csv").open() as file:
        assert [(row["drive"], row["yawns"], bool(row["problem"])) for row in csv.DictReader(file)] == [
            ("'=one/a.mkv", "1", False),
            ("bag", "1", False),
            ("broken.mp4", "", True),
            ("two/a.mkv", "1", False),
        ]
    assert 'href="./two/a.mkv.html"' in (output_directory / "fleet.html").read_text()
    assert summarize_events(read_jsonl(output_directory / "bag.jsonl")) == DROWSY_EVENTS

    mtimes_ns = {path: path.stat().st_mtime_ns for path in output_directory.rglob("*.jsonl")}
    (archive / "broken.mp4").unlink()
    (archive / "two" / "a.mkv").touch()
    assert run_litefat("analyze", archive, "--out", output_directory)[:2] == (0, output)
    assert [path for path, mtime_ns in mtimes_ns.items() if path.stat().st_mtime_ns != mtime_ns] == [
        output_directory / "two" / "a.mkv.jsonl"
    ]


def test_jobs_run_on_existing_cluster(run_litefat, archive, tmp_path):
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        status, _, errors = run_litefat(
            "analyze",
            archive / "bag",
            archive / "two",
            "--out",
            tmp_path / "out",
            "--format",
            "csv",
            "--scheduler",
            cluster.scheduler_address,
        )
        assert (status, cluster.scheduler.n_tasks) == (0, 2), errors
    assert sorted(path.name for path in (tmp_path / "out").rglob("*.csv")) == [
        "a.mkv.csv",
        "bag.csv",
        "fleet.csv",
    ]


def test_batch_rejects_output_file(run_litefat, archive, tmp_path):
    assert "one directory" in run_litefat("analyze", archive, "--out", tmp_path / "a.csv")[2]


def test_undetected_driver_is_reported_and_non_utf8_names_are_supported(run_litefat, tmp_path):
    (archive := tmp_path / "archive").mkdir()
    write_video(archive / "a.mkv", make_frames(*map(render_empty_image, range(20)))).rename(
        archive / os.fsdecode(b"caf\xe9.mkv")
    )
    (archive / "bare.h264").write_bytes(
        b"".join(data for _, data in streams.encode_packets(make_drowsy_frames()))
    )
    status, output, errors = run_litefat("analyze", archive, "--out", tmp_path / "out")
    assert status == 1 and "the driver was never detected" in errors and "bare.h264: 0:00:09.9" in output
    assert 'href="./caf%E9.mkv.html"' in (tmp_path / "out" / "fleet.html").read_text()


@pytest.mark.parametrize("is_batch", [False, True])
def test_sigterm_removes_incomplete_outputs(tmp_path, is_batch):
    (archive := tmp_path / "archive").mkdir()
    (archive / "long.h264").write_bytes(
        b"".join(data for _, data in streams.encode_packets(make_drowsy_frames())) * 100
    )
    output_directory = tmp_path / "out"
    arguments = (
        [archive, "--out", output_directory]
        if is_batch
        else [archive / "long.h264", "--out", output_directory / "a.csv"]
    )
    with subprocess.Popen([sys.executable, "-m", "litefat_ros.cli.main", "analyze", *arguments]) as process:
        while not list(output_directory.glob(".litefat-*/*")):
            assert process.poll() is None
            time.sleep(0.05)
        process.terminate()
    assert (process.returncode, list(output_directory.iterdir())) == (143, [])


def test_cached_result_is_invalidated_by_code_options_and_metadata(run_litefat, archive, tmp_path):
    arguments = "analyze", archive / "bag", "--out", tmp_path / "out", "--format", "csv", "--end", 0.2
    summary_path = tmp_path / "out" / "bag.summary.json"

    def is_analyzed(*options):
        previous_mtime_ns = summary_path.exists() and summary_path.stat().st_mtime_ns
        assert run_litefat(*arguments, *options, "--scheduler", cluster.scheduler_address)[0] == 0
        return summary_path.stat().st_mtime_ns != previous_mtime_ns

    with create_cluster(processes=False) as cluster:
        assert (is_analyzed(), is_analyzed()) == (True, False)
        stored = json.loads(summary_path.read_text())
        signature = json.loads(stored["signature"]) | {"code": "0" * 16}
        summary_path.write_text(json.dumps(stored | {"signature": json.dumps(signature, sort_keys=True)}))
        assert is_analyzed()
        (archive / "bag" / "metadata.yaml").touch()
        assert (is_analyzed(), is_analyzed(), is_analyzed("--end", 0.3)) == (True, False, True)


def test_topics_apply_only_to_bags_and_missing_speed_topic_is_reported(run_litefat, archive, tmp_path):
    write_bag(archive / "parked", make_drowsy_frames()[:9], jpeg=True, speed=0.0)
    options = "--speed-topic", "/speed", "--topic", "/cam/image_raw", "--end", 0.3, "--out", tmp_path / "out"
    with create_cluster(processes=False) as cluster:
        status, output, errors = run_litefat(
            "analyze", archive, *options, "--scheduler", cluster.scheduler_address
        )
    assert (status, len(output.splitlines())) == (1, 4)
    assert len(errors.splitlines()) == 2 and "bag has no speed topic" in errors
    assert read_jsonl(tmp_path / "out" / "parked.jsonl")[-1]["speed_mps"] == 0
    assert read_jsonl(tmp_path / "out" / "two" / "a.mkv.jsonl")[-1]["speed_mps"] is None


def test_relative_model_paths_resolve_on_cluster_with_other_working_directory(
    run_litefat, short_video, tmp_path, monkeypatch
):
    for name in ("model.litefat", "model.eyes"):
        shutil.copy(Path(__file__).parents[1] / "released" / "0.2.0" / name, tmp_path)
    (tmp_path / "a.yaml").write_text("/**:\n  ros__parameters:\n    eye_model: model.eyes\n")
    options = "--model", "model.litefat", "--config", "a.yaml", "--end", 0.3
    with create_cluster(processes=True) as cluster:
        monkeypatch.chdir(tmp_path)
        status, _, errors = run_litefat(
            "analyze", short_video, *options, "--scheduler", cluster.scheduler_address
        )
    assert (status, errors) == (0, "")


def test_joined_drive_is_one_row_of_batch(run_litefat, tmp_path):
    (archive := tmp_path / "archive").mkdir()
    for index in range(2):
        write_video(archive / f"{index}.mkv", make_drowsy_frames()[:6])
    with create_cluster(processes=False) as cluster:
        options = "--out", tmp_path / "out", "--scheduler", cluster.scheduler_address
        assert run_litefat("analyze", "--join", archive, *options)[1].startswith("archive.m3u: 0:00:00.7")
        (archive / "drive.m3u").write_text("0.mkv\n1.mkv\n")
        status, output, errors = run_litefat("analyze", archive, *options)
    assert (status, len(output.splitlines()), errors) == (0, 1, "")
    assert len(read_jsonl(tmp_path / "out" / "drive.m3u.jsonl")) == 12
