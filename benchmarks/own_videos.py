"""The speed, skipping and node benchmarks on the unlabelled videos in the directory `VIDEOS`."""

import os
from functools import partial
from pathlib import Path

from benchmarks import node, skipping, speed
from benchmarks.common import ClipRun, print_table, read_frames, resize_to_640x480, resize_to_1080p
from litefat_ros.evaluation.matching import match_events

MATCH_TOLERANCE_S = 0.3


def _count_yawns(runs: list[ClipRun]) -> int:
    return sum(run.states[-1]["yawn_count"] for run in runs)


def _benchmark_event_agreement(clips: speed.ClipReaders) -> None:
    runs_per_mode, rows = skipping.run_with_and_without_skipping(clips), []
    for counter_name in ("yawn_count", "blink_count", "microsleep_count"):
        event_times_s = [[run.get_increment_times(counter_name) for run in runs] for runs in runs_per_mode]
        matched_count = sum(
            len(
                match_events(
                    [(time_s, time_s) for time_s in reference_times_s],
                    skipping_times_s,
                    MATCH_TOLERANCE_S,
                    MATCH_TOLERANCE_S,
                )[0]
            )
            for skipping_times_s, reference_times_s in zip(*event_times_s, strict=True)
        )
        rows.append(
            [counter_name, *(sum(map(len, mode_times_s)) for mode_times_s in event_times_s), matched_count]
        )
    print_table("Events at 640x480", ["Counter", "Default", "`skip_unchanged: false`", "In both"], rows)


def main() -> None:
    paths = sorted(Path(os.environ["VIDEOS"]).iterdir())
    scenes: dict[str, speed.ClipReaders] = {
        name: [partial(read_frames, path, transform=resize) for path in paths]
        for name, resize in (("640x480", resize_to_640x480), ("1080p", resize_to_1080p))
    }
    speed.compare_with_peer(scenes, _count_yawns)
    _benchmark_event_agreement(scenes["640x480"])
    node.compare_with_peer(paths)


if __name__ == "__main__":
    main()
