"""The cause `hand_at_ear`: calls found, false calls, and the CPU that it adds.

The corpus's calls last 1.5 to 10 s. The part of each in which the phone is held up is extended to
`CALL_DURATION_S` by playing it forwards and backwards. The thresholds were chosen on the same frames,
so these are not results on unseen people.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.common import (
    DATA_DIRECTORY,
    DRIVE_PATHS,
    ClipRun,
    Frames,
    PeerServer,
    compute_mean_cpu_ms,
    print_table,
    read_frames,
    run_monitor,
)
from litefat_ros.camera.repetition import mark_replay_pass
from litefat_ros.monitor import Monitor
from litefat_ros.settings import Settings
from litefat_ros.training.data.conditions import degrade_image

CALL_DURATION_S = 15.0
# The call starts after each of these times, so that it meets different phases of the search cycle.
VARIANTS = {"As recorded": 6.0, "Mirrored": 9.0, "Dark and noisy": 12.0}


class Interval(NamedTuple):
    """A part of a clip in `cabins/`."""

    name: str
    start_s: float
    end_s: float


_TRUCK_WITHOUT_CALL = Interval("infrared/truck11-10", 0.0, 4.2)
# Each call, and the same driver without a hand at the ear. The other `phone` labels are of reading.
CALLS = {
    Interval("infrared/truck11-01", 0.0, 9.5): _TRUCK_WITHOUT_CALL,
    Interval("infrared/truck11-02", 0.0, 4.2): _TRUCK_WITHOUT_CALL,
    Interval("infrared/truck11-04", 0.0, 10.1): _TRUCK_WITHOUT_CALL,
    Interval("infrared/truck11-15", 0.0, 10.1): _TRUCK_WITHOUT_CALL,
    Interval("colour/hw-051-phone", 4.6, 8.5): Interval("colour/hw-051-phone", 0.0, 1.7),
    Interval("colour/hw-053-phone-short", 3.1, 4.2): Interval("colour/hw-053-phone-short", 0.0, 2.0),
    Interval("colour/hw-063-phone-short", 2.4, 3.7): Interval("colour/hw-063-phone-short", 0.0, 1.0),
    Interval("colour/hw-087-phone", 2.8, 5.9): Interval("colour/hw-087-phone", 0.0, 1.4),
}


def _loop_interval(interval: Interval, start_s: float, duration_s: float) -> Frames:
    clip = read_frames(DATA_DIRECTORY / "cabins" / f"{interval.name}.mp4")
    stamps_s, images = zip(
        *(frame for frame in clip if interval.start_s <= frame[0] <= interval.end_s), strict=True
    )
    period_s = (stamps_s[-1] - stamps_s[0]) / (len(stamps_s) - 1)
    for index, image in enumerate(islice(cycle(images + images[-2:0:-1]), round(duration_s / period_s))):
        yield start_s + index * period_s, mark_replay_pass(image, index // (len(images) - 1))


def generate_call(call: Interval, variant: str) -> Iterator[tuple[float, np.ndarray]]:
    rng, start_s = np.random.default_rng(1), VARIANTS[variant]
    for frames in _loop_interval(CALLS[call], 0.0, start_s), _loop_interval(call, start_s, CALL_DURATION_S):
        for stamp_s, image in frames:
            image = cv2.flip(image, 1) if variant == "Mirrored" else image
            yield stamp_s, degrade_image(image, "dark" if variant == "Dark and noisy" else "clean", rng)


def get_onset_times(run: ClipRun) -> list[float]:
    return [
        state["stamp_s"]
        for previous, state in pairwise(run.states)
        if "hand_at_ear" in state["causes"] and "hand_at_ear" not in previous["causes"]
    ]


def measure_calls() -> None:
    """`driver_region` excludes the passengers of the colour clips, since a short loop may have no blink."""
    monitor, rows = Monitor(), defaultdict(list)
    for call in CALLS:
        for variant, start_s in VARIANTS.items():
            left = 0.0 if variant == "Mirrored" else 0.45
            is_colour = call.name.startswith("colour")
            monitor.settings = Settings(driver_region=(left, 0, left + 0.55, 1)) if is_colour else Settings()
            onset_s = min(
                get_onset_times(run_monitor(monitor, generate_call(call, variant))), default=math.inf
            )
            rows[call.name].append(f"{onset_s - start_s:.1f}" if onset_s < math.inf else "missed")
    print_table(
        f"Seconds to the notice, in calls extended to {CALL_DURATION_S:g} s",
        ["Call", *VARIANTS],
        [[name, *delays] for name, delays in rows.items()],
    )


def measure_false_calls(monitor: Monitor) -> None:
    """Exclude the clips with a call, and the caller's truck, whose loose frames have unlabelled calls."""
    excluded_names = "truck11", *(call.name.partition("/")[2] for call in CALLS)
    rows = []
    for pattern in "cabins/infrared/*", "cabins/colour/*", "night/*.mp4", "drives/*.avi":
        paths = [
            path for path in sorted(DATA_DIRECTORY.glob(pattern)) if not path.name.startswith(excluded_names)
        ]
        runs = {path.stem: run_monitor(monitor, read_frames(path)) for path in paths}
        false_calls = [
            f"{name} at {time_s:.1f} s" for name, run in runs.items() for time_s in get_onset_times(run)
        ]
        minutes = sum(run.states[-1]["stamp_s"] for run in runs.values()) / 60
        rows.append([pattern, f"{minutes:.1f}", ", ".join(false_calls) or "none"])
    print_table("False calls", ["Videos", "Minutes", "False calls"], rows)


def measure_cpu(monitor: Monitor) -> None:
    """Compare with `detect_hands` off. Each side's time for a frame is its minimum over two rounds."""
    monitors, rows = (monitor, Monitor(Settings(detect_hands=False))), []
    for name, stride in ("30 fps", 1), ("10 fps", 3):
        runs: list[list[ClipRun]] = [[], [], []]
        with PeerServer() as peer:
            for path in DRIVE_PATHS:
                frames = list(read_frames(path, stride=stride))
                rounds = [
                    [*(run_monitor(each, frames) for each in monitors), peer.process_frames(frames)]
                    for _ in range(2)
                ]
                for side_runs, repeats in zip(runs, zip(*rounds, strict=True), strict=True):
                    side_runs.append(
                        ClipRun([], np.min([run.cpu_times_s for run in repeats], axis=0).tolist())
                    )
        on_ms, off_ms, peer_ms = map(compute_mean_cpu_ms, runs)
        longest_ms = 1000 * max(max(run.cpu_times_s[1:]) for run in runs[0])
        times = [f"{time_ms:.2f}" for time_ms in (on_ms, off_ms, peer_ms, longest_ms)]
        rows.append([name, *times, f"{(on_ms - off_ms) / peer_ms:.3f}"])
    headers = ["Drives at", "On, ms", "Off, ms", "Peer, ms", "Longest frame, ms", "Added, over the peer"]
    print_table("CPU per frame without calls", headers, rows)


def main() -> None:
    measure_calls()
    monitor = Monitor()
    measure_false_calls(monitor)
    measure_cpu(monitor)


if __name__ == "__main__":
    main()
