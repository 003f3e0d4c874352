"""The accuracy cost of frame skipping, relative to `skip_unchanged: false`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks import scores
from benchmarks.common import DATA_DIRECTORY, ClipRun, Frames, print_table, read_frames, run_monitor
from litefat_ros.monitor import Monitor
from litefat_ros.recordings.synthetic import SyntheticFaceRenderer
from litefat_ros.settings import Settings
from litefat_ros.training.data.conditions import degrade_image

NOISE_TRIAL_COUNT = 3  # blink F1 varies by up to 0.01 between noise seeds
SLOW_CLOSURES_PER_TRIAL = 10
# Each column's condition, use_jpeg and trial_count.
COLUMNS = {
    "Clean": ("clean", False, 1),
    "JPEG": ("clean", True, 1),
    "Dark and noisy": ("dark", False, NOISE_TRIAL_COUNT),
}


def run_with_and_without_skipping(
    clips: Sequence[Callable[[], Frames]], use_jpeg: bool = False
) -> list[list[ClipRun]]:
    monitors = Monitor(), Monitor(Settings(skip_unchanged=False))
    return [[run_monitor(monitor, read_clip(), use_jpeg) for read_clip in clips] for monitor in monitors]


def _generate_slow_closure(condition: str, seed: int) -> Iterator[tuple[float, np.ndarray]]:
    """Yield frames of the synthetic face, whose eyelids close over 3 s and stay closed."""
    renderer, rng = SyntheticFaceRenderer(), np.random.default_rng(seed)
    for now_s in np.arange(0, 12, 1 / 30).tolist():
        eyelid_closure = min(max((now_s - 5 - seed / 90) / 3, 0.0), 1.0)
        image = renderer.render_face(0.0, eyelid_closure, np.sin(now_s + seed))
        yield now_s, degrade_image(image, condition, rng)


def _format_alert_delays(runs: list[ClipRun], references: list[ClipRun]) -> str:
    """Summarize the delay, in frames, of each run's first warning and first critical alert."""

    def find_first_alert_index(run: ClipRun, alert: str) -> int:
        """Return a negative index: a run that starts late is aligned with its reference only at the end."""
        alerts = [state["alert"] for state in run.states]
        return alerts.index(alert) - len(alerts) if alert in alerts else 0

    delays = np.array(
        [
            [
                find_first_alert_index(run, alert) - find_first_alert_index(reference, alert)
                for alert in ("warning", "critical")
            ]
            for run, reference in zip(runs, references, strict=True)
        ]
    )
    late_count = (delays.max(axis=1) > 1).sum()
    summary = f"{delays.min():+} to {delays.max():+}, mean {delays.mean():+.1f}"
    return f"{summary}; {late_count} of {len(delays)} over 1"


def _score_slow_closures(condition: str, use_jpeg: bool, trial_count: int) -> list[str]:
    """Return the alert delays with skipping, and those of a control run that starts one frame late.

    Tracking is chaotic in noise, so the control shows the variation that skipping does not cause.
    """
    clips = [
        partial(_generate_slow_closure, condition, seed)
        for seed in range(SLOW_CLOSURES_PER_TRIAL * trial_count)
    ]
    skipping_runs, reference_runs = run_with_and_without_skipping(clips, use_jpeg)
    monitor = Monitor(Settings(skip_unchanged=False))
    control_runs = [run_monitor(monitor, islice(read_clip(), 1, None), use_jpeg) for read_clip in clips]
    return [_format_alert_delays(runs, reference_runs) for runs in (skipping_runs, control_runs)]


def _score_condition(condition: str, use_jpeg: bool, trial_count: int) -> list[str]:
    def run_directory(directory_name: str) -> tuple[list[Path], list[list[ClipRun]]]:
        paths = sorted((DATA_DIRECTORY / directory_name).iterdir()) * trial_count
        return paths, run_with_and_without_skipping(
            [partial(read_frames, path, condition, seed=seed) for seed, path in enumerate(paths)], use_jpeg
        )

    cells = []
    for directory_name, format_score in (
        ("drives", scores.format_yawn_score),
        ("blinks", scores.format_blink_f1),
    ):
        paths, runs_per_mode = run_directory(directory_name)
        cells.append(" against ".join(format_score(paths, runs) for runs in runs_per_mode))
    return [
        *cells,
        _format_alert_delays(*run_directory("poses")[1]),
        *_score_slow_closures(condition, use_jpeg, trial_count),
    ]


def main() -> None:
    metrics = (
        "Yawns",
        "Blink F1",
        "Alert delay in poses/, frames",
        "Alert delay for slow closures, frames",
        "The same, for the control run",
    )
    rows = zip(metrics, *(_score_condition(*column) for column in COLUMNS.values()), strict=True)
    print_table("Skipping, against `skip_unchanged: false`", ["Metric", *COLUMNS], list(map(list, rows)))


if __name__ == "__main__":
    main()
