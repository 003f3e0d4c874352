"""Match the times at which a counter increased to labelled intervals. Every event score uses this."""

from collections.abc import Sequence
from itertools import pairwise

from litefat_ros.state import DriverState

EARLY_TOLERANCE_S, LATE_TOLERANCE_S = 0.5, 1.5  # for a detection before an event's start or after its end


def get_increment_times(states: Sequence[DriverState], counter_name: str) -> list[float]:
    """Return the stamp of each state in which the field `counter_name` is higher than in the previous one."""
    return [
        state.stamp_s
        for previous, state in pairwise([DriverState(), *states])
        if getattr(state, counter_name) > getattr(previous, counter_name)
    ]


def assign_detections(
    intervals: Sequence[tuple[float, float]],
    detection_times_s: Sequence[float],
    early_tolerance_s: float = EARLY_TOLERANCE_S,
    late_tolerance_s: float = LATE_TOLERANCE_S,
) -> tuple[list[float | None], list[float]]:
    """Assign each interval its earliest unassigned detection.

    Return one delay per interval, which is None without a detection, and the unassigned detection times.
    """
    delays_s: list[float | None] = []
    unmatched_times_s = sorted(detection_times_s)
    for start_s, end_s in intervals:
        earliest_s, latest_s = start_s - early_tolerance_s, end_s + late_tolerance_s
        time_s = next((time_s for time_s in unmatched_times_s if earliest_s <= time_s <= latest_s), None)
        delays_s.append(None if time_s is None else time_s - start_s)
        if time_s is not None:
            unmatched_times_s.remove(time_s)
    return delays_s, unmatched_times_s


def match_events(
    intervals: Sequence[tuple[float, float]], detection_times_s: Sequence[float], *tolerances_s: float
) -> tuple[list[float], list[float]]:
    """Return the result of `assign_detections` without the intervals that have no detection."""
    delays_s, unmatched_times_s = assign_detections(intervals, detection_times_s, *tolerances_s)
    return [delay_s for delay_s in delays_s if delay_s is not None], unmatched_times_s
