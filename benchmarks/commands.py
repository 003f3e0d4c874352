"""Wall time and peak memory of `litefat` commands on a drive: 640x480, looped 10 times, and 1080p."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rosbags import rosbag2

from benchmarks.common import (
    DATA_DIRECTORY,
    DRIVE_PATHS,
    PEER_PYTHON,
    PEER_SCRIPT,
    create_h264_encoder,
    encode_jpeg,
    get_peer_environment,
    print_table,
    read_frames,
    resize_to_640x480,
    resize_to_1080p,
)
from litefat_ros.messages import COMPRESSED_IMAGE
from litefat_ros.recordings.ros_types import load_typestore

LITEFAT = Path(sys.executable).with_name("litefat")


def measure_command(*command: object, repeat_count: int = 3) -> tuple[float, float]:
    """Return the median wall time in seconds, and the last run's peak resident memory in MB."""
    durations_s = []
    for _ in range(repeat_count):
        start_time_s = time.monotonic()
        with subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=get_peer_environment() if command[0] == PEER_PYTHON else None,
        ) as process:
            peak_mb = 0.0
            # Poll /proc, because rusage would include the parent's memory, which the fork copies.
            while process.poll() is None:
                status_fields = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
                peak_mb = int(status_fields[0]) / 1000 if status_fields else peak_mb
                time.sleep(0.01)
        assert process.returncode == 0, command
        durations_s.append(time.monotonic() - start_time_s)
    return statistics.median(durations_s), peak_mb


def write_drive(path: Path, loop_count: int, is_1080p: bool) -> float:
    """Write the concatenated drives `loop_count` times, and return the duration in seconds.

    `path` gets raw H.264. Bags of JPEG images and of H.264 packets are written next to it.
    """
    width, height, resize = (1920, 1080, resize_to_1080p) if is_1080p else (640, 480, resize_to_640x480)
    encode = create_h264_encoder(width, height)
    encoded_frames = [
        (encode_jpeg(image), encode(image))
        for drive in DRIVE_PATHS
        for _, image in read_frames(drive, transform=resize)
    ]
    path.write_bytes(b"".join(packet for _, packet in encoded_frames) * loop_count)
    with (
        _open_bag(path.with_suffix(".jpegs"), "jpeg") as write_jpeg,
        _open_bag(path.with_suffix(".packets"), "h264") as write_packet,
    ):
        for frame_number, (jpeg, packet) in enumerate(encoded_frames * loop_count, 1):
            write_jpeg(frame_number, jpeg)
            write_packet(frame_number, packet)
    return loop_count * len(encoded_frames) / 30


@contextmanager
def _open_bag(path: Path, image_format: str) -> Iterator[Callable[[int, bytes], None]]:
    """Yield a function that writes a frame, given its number at 30 fps and its encoded bytes."""
    store = load_typestore()
    types: dict[str, Any] = store.types

    def write_frame(frame_number: int, content: bytes) -> None:
        stamp_ns = frame_number * 33_333_333
        header = types["std_msgs/msg/Header"](
            types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9)), ""
        )
        message = types[COMPRESSED_IMAGE](header, image_format, np.frombuffer(content, np.uint8))
        bag.write(topic, stamp_ns, store.serialize_cdr(message, COMPRESSED_IMAGE))

    with rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin.MCAP) as bag:
        topic = bag.add_connection("/image_raw/compressed", COMPRESSED_IMAGE, typestore=store)
        yield write_frame


def _benchmark_recordings(directory: Path) -> None:
    rows = []
    for loop_count, is_1080p in ((1, False), (10, False), (1, True)):
        drive, output_path, repeat_count = (
            directory / f"drive{loop_count}{is_1080p}.h264",
            directory / "out.jsonl",
            3 if loop_count == 1 else 1,
        )
        drive_duration_s = write_drive(drive, loop_count, is_1080p)
        peer_s, _ = measure_command(PEER_PYTHON, PEER_SCRIPT, drive, output_path, repeat_count=repeat_count)
        (config_path := directory / "frequent_alerts.yaml").write_text(
            "yawn_warning_count: 1\nwindow_repeat_s: 20\n"
        )
        cases = {
            "H.264 to .jsonl": ("analyze", drive, "--out", output_path),
            "JPEG bag to .jsonl": ("analyze", drive.with_suffix(".jpegs"), "--out", output_path),
            "H.264 bag to .jsonl": ("analyze", drive.with_suffix(".packets"), "--out", output_path),
            "H.264 to .html, .csv and .mcap": (
                "analyze",
                drive,
                *(f"--out={output_path.with_suffix(suffix)}" for suffix in (".html", ".csv", ".mcap")),
            ),
            "`--clips`, an alert every 20 s": (
                "analyze",
                drive,
                "--config",
                config_path,
                "--clips",
                directory / "clips",
            ),
            "H.264 to .mp4": ("analyze", drive, "--out", output_path.with_suffix(".mp4")),
            "`check`": ("check", drive),
        }
        for name, arguments in cases.items():
            duration_s, peak_mb = measure_command(
                LITEFAT, *arguments, repeat_count=repeat_count if output_path in arguments else 1
            )
            speedup = f"{peer_s / duration_s:.1f}x" if output_path in arguments else ""
            rows.append(
                [
                    f"{drive_duration_s:.0f} s of {'1080p' if is_1080p else '640x480'}, {name}",
                    f"{duration_s:.2f}",
                    speedup,
                    f"{peak_mb:.0f}",
                ]
            )
    print_table("`litefat`", ["Drive", "Seconds", "Speedup over the peer's script", "Peak MB"], rows)


def _benchmark_other_commands(directory: Path) -> None:
    train_command = LITEFAT, "train", DATA_DIRECTORY, "--preset", "shipped", "--epochs"
    commands = {
        "`litefat --help`": (LITEFAT, "--help"),
        "`analyze` of a 3 s clip": (LITEFAT, "analyze", next(DATA_DIRECTORY.glob("talking/*"))),
        "`analyze` of a directory of 48 clips": (
            LITEFAT,
            "analyze",
            DATA_DIRECTORY / "blinks",
            "--out",
            directory / "fleet",
        ),
        "The same, second run": (LITEFAT, "analyze", DATA_DIRECTORY / "blinks", "--out", directory / "fleet"),
        "`train --preset shipped`, 1 epoch, and any uncached key frames": (
            *train_command,
            1,
            "--out",
            directory / "a",
        ),
        "`export`": (LITEFAT, "export", directory / "a", "--out", directory / "model"),
        "`evaluate` on cabins/": (
            LITEFAT,
            "evaluate",
            DATA_DIRECTORY / "cabins",
            "--out",
            directory / "scores",
        ),
    }
    print_table(
        "Other commands",
        ["Command", "Seconds"],
        [[name, f"{measure_command(*command, repeat_count=1)[0]:.2f}"] for name, command in commands.items()],
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        _benchmark_recordings(Path(directory))
        _benchmark_other_commands(Path(directory))


if __name__ == "__main__":
    main()
