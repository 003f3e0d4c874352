"""Scores `attention` in real cabins against the labelled glances.

The corpus labels only glances of about 1 s or more. `glances.csv` lists glances of any duration. A model
labelled it from contact sheets at 5 fps, without access to any monitor's output.
"""

import csv
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.common import Frames
from benchmarks.unseen import SystemUnderTest
from litefat_ros.camera.repetition import mark_replay_pass
from litefat_ros.datasets.dataset import LabeledEvent, Sample
from litefat_ros.evaluation.alerts import LABEL_TOLERANCE_S
from litefat_ros.state import Attention, Cause, DriverState

MAX_CALIBRATION_PASSES = 7
ROUNDING_TOLERANCE_S = 0.001


class ScoredFrame(NamedTuple):
    """A frame outside the corpus's labelled events."""

    duration_s: float  # the frame's weight, because the clips' frame rates differ
    is_predicted_away: bool
    is_in_certain_glance: bool
    is_in_any_glance: bool


def _read_glances() -> dict[str, list[LabeledEvent]]:
    glances = defaultdict(list)
    for row in csv.DictReader(Path(__file__).with_suffix(".csv").read_text().splitlines()):
        interval = float(row["start_s"]), float(row["end_s"])
        glances[row["clip"]].append(LabeledEvent(Cause.LOOKING_AWAY, *interval, row["sure"] == "yes"))
    return glances


def _mark_passes(sample: Sample) -> Callable[[int], Frames]:
    frames = list(sample.read_frames(0))
    return lambda pass_index: [(stamp_s, mark_replay_pass(image, pass_index)) for stamp_s, image in frames]


def _run_after_calibration(
    run_system: SystemUnderTest, sample: Sample, read_pass: Callable[[int], Frames]
) -> list[DriverState]:
    """Return the states of `sample`, after repeating it until the neutral pose is usable."""
    frames = list(read_pass(0))
    duration_s = frames[-1][0] + frames[1][0]
    for pass_count in range(1, MAX_CALIBRATION_PASSES + 1):
        repeated_frames = [
            (stamp_s + pass_index * duration_s, image)
            for pass_index in range(-pass_count, 1)
            for stamp_s, image in read_pass(pass_index)
        ]
        states = run_system(sample, repeated_frames)
        if any(state.attention is Attention.ROAD for state in states[: -len(frames)]):
            break
    return states[-len(frames) :]


def _find_active_events(
    events: Sequence[LabeledEvent], state: DriverState, tolerance_s: float = ROUNDING_TOLERANCE_S
) -> list[LabeledEvent]:
    return [
        event for event in events if event.start_s - tolerance_s <= state.stamp_s <= event.end_s + tolerance_s
    ]


def _format_away_fraction(frames: list[ScoredFrame]) -> str:
    total_s = sum(frame.duration_s for frame in frames)
    away_s = sum(frame.duration_s for frame in frames if frame.is_predicted_away)
    return f"{away_s / total_s:.1%} of {total_s:.0f} s"


def score_glances(
    run_system: SystemUnderTest,
    samples: list[Sample],
    open_sample: Callable[[Sample], Callable[[int], Any]] = _mark_passes,
) -> dict[str, str]:
    """Return table rows as {metric name: formatted value}. `open_sample` gives the frames of each pass."""
    glances_by_clip, detections, frames = _read_glances(), [], []
    for sample in samples:
        if (events := sample.events) is None:
            continue
        states = _run_after_calibration(run_system, sample, open_sample(sample))
        period_s = states[-1].stamp_s / (len(states) - 1)
        away_states = [state for state in states if state.attention is Attention.AWAY]
        expected = [event for event in events if event.is_certain and event.cause is Cause.LOOKING_AWAY]
        detections += [
            any(_find_active_events([event], state) for state in away_states) for event in expected
        ]
        for state in states:
            if not _find_active_events(events, state, LABEL_TOLERANCE_S):
                glances = _find_active_events(glances_by_clip[sample.path.stem], state)
                is_certain = any(glance.is_certain for glance in glances)
                frames.append(
                    ScoredFrame(period_s, state.attention is Attention.AWAY, is_certain, bool(glances))
                )
    return {
        "Certain glances detected as `away`": f"{detections.count(True)} of {len(detections)}",
        "On-road time classified as `away`": _format_away_fraction(
            [frame for frame in frames if not frame.is_in_any_glance]
        ),
        "The same, with uncertain short glances counted as on-road": _format_away_fraction(
            [frame for frame in frames if not frame.is_in_certain_glance]
        ),
        "The same, with all short glances counted as on-road": _format_away_fraction(frames),
    }
