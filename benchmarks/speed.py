"""CPU time of `Monitor.update` per frame, compared with the peer."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np

from benchmarks import scores
from benchmarks.common import (
    DATA_DIRECTORY,
    DRIVE_PATHS,
    ClipRun,
    Frames,
    PeerServer,
    compute_mean_cpu_ms,
    print_table,
    read_frames,
    resize_to_720p,
    resize_to_1080p,
    run_monitor,
)
from litefat_ros.monitor import Monitor
from litefat_ros.settings import Settings

ClipReaders = list[Callable[[], Frames]]


def _crop_background(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image[:240, 480:], (640, 480))  # this region shows only the side window


def compare_with_peer(
    scenes: dict[str, ClipReaders], score_yawns: Callable[[list[ClipRun]], object], **settings: Any
) -> None:
    monitor, rows = Monitor(Settings(**settings)), []
    for name, clips in scenes.items():
        # Alternate per clip, so that a change in system load affects both systems equally.
        with PeerServer() as server:
            pairs = [
                (run_monitor(monitor, read_clip()), server.process_frames(read_clip())) for read_clip in clips
            ]
        our_runs, peer_runs = map(list, zip(*pairs, strict=True))
        our_ms, peer_ms = compute_mean_cpu_ms(our_runs), compute_mean_cpu_ms(peer_runs)
        rows.append(
            [
                name,
                f"{our_ms:.2f}",
                f"{peer_ms:.2f}",
                f"{our_ms / peer_ms:.2f}",
                score_yawns(our_runs),
                score_yawns(peer_runs),
            ]
        )
    print_table(
        f"CPU per frame, with {settings or 'the defaults'}",
        ["Video", "Ours, ms", "Peer, ms", "Ratio", "Our yawns", "Peer's yawns"],
        rows,
    )


def main() -> None:
    head_motion_path = DATA_DIRECTORY / "poses" / "head-moves.mp4"
    scenes: dict[str, ClipReaders] = {
        "640x480": [partial(read_frames, path) for path in DRIVE_PATHS],
        "720p": [partial(read_frames, path, transform=resize_to_720p) for path in DRIVE_PATHS],
        "1080p": [partial(read_frames, path, transform=resize_to_1080p) for path in DRIVE_PATHS],
        "640x480, dark and noisy": [partial(read_frames, path, "dark") for path in DRIVE_PATHS],
        "night": [partial(read_frames, path) for path in sorted(DATA_DIRECTORY.glob("night/*.mp4"))[::2]],
        "cabins/colour": [
            partial(read_frames, path) for path in sorted(DATA_DIRECTORY.glob("cabins/colour/*"))
        ],
        "cabins/infrared, 10 fps": [
            partial(read_frames, path) for path in sorted(DATA_DIRECTORY.glob("cabins/infrared/*"))[::3]
        ],
        "No face, 640x480": [partial(read_frames, DRIVE_PATHS[1], transform=_crop_background)],
        "No face, 1080p": [
            partial(
                read_frames, DRIVE_PATHS[1], transform=lambda image: resize_to_1080p(_crop_background(image))
            )
        ],
        "Continuous head motion, 540x960 at 20 fps": [partial(read_frames, head_motion_path)],
        "Speech, 256x256 at 25 fps": [
            partial(read_frames, path) for path in sorted(DATA_DIRECTORY.glob("talking/*"))[::3]
        ],
    }

    def score_yawns(runs: list[ClipRun]) -> str:
        return scores.format_yawn_score(DRIVE_PATHS, runs) if len(runs) == len(DRIVE_PATHS) else ""

    compare_with_peer(scenes, score_yawns)
    compare_with_peer({"640x480": scenes["640x480"]}, score_yawns, skip_unchanged=False)


if __name__ == "__main__":
    main()
