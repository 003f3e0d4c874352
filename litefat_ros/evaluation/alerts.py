"""Score alerts against labelled events: detections, their delays, misses and false alerts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import Any

from litefat_ros.datasets.dataset import EVENT_CAUSES, LabeledEvent
from litefat_ros.evaluation.matching import (
    EARLY_TOLERANCE_S,
    LATE_TOLERANCE_S,
    assign_detections,
    get_increment_times,
)
from litefat_ros.policy.rules.registry import CAUSE_REGISTRY, get_alert_for_cause
from litefat_ros.settings import Settings
from litefat_ros.state import Alert, Attention, Cause, DriverState, Eyes

SCORED_CAUSES = tuple(dict.fromkeys(EVENT_CAUSES.values()))
LABEL_TOLERANCE_S = 0.3  # the precision of a labelled start or end
MIN_EXCESS_DURATION_S = 0.25  # a warning is due if an event exceeds its threshold by this much
MAX_WARNING_LAG_S = 0.8  # a warning is on time until this long after its threshold
_EYES_OFF_ROAD_CAUSES = Cause.EYES_CLOSED | Cause.LOOKING_AWAY


@dataclass(frozen=True)
class DetectionError:
    """A false negative or a false positive."""

    error_type: str  # a value of the `error` key in docs/training.md
    cause: Cause
    start_s: float
    end_s: float


@dataclass(frozen=True)
class EventScore:
    """The result for one event that is labelled as certain."""

    cause: Cause
    is_detected: bool  # a state reported it, with or without an alert, and it was not published as open
    is_alert_expected: bool  # it lasted long enough for a warning; always true for a yawn
    delay_s: float | None  # from its start to the warning, or to the increment of `yawn_count`
    is_on_time: bool = False  # the warning came within `MAX_WARNING_LAG_S` of its threshold
    is_counted: bool = False  # for a closure: `microsleep_count` increased
    is_published_open: bool = False  # for a closure: `eyes` was `open` inside it


@dataclass(frozen=True)
class AlertScore:
    """The results of one recording. `+` combines the results of several."""

    duration_s: float = 0.0
    event_scores: list[EventScore] = field(default_factory=list)
    errors: list[DetectionError] = field(default_factory=list)

    def __add__(self, other: "AlertScore") -> "AlertScore":
        return AlertScore(
            self.duration_s + other.duration_s,
            self.event_scores + other.event_scores,
            self.errors + other.errors,
        )

    def build_report(self) -> dict[str, Any]:
        error_types = [error.error_type for error in self.errors]
        false_alert_count = error_types.count("false alert")
        return {
            "minutes": self.duration_s / 60,
            **{cause.labels[0]: self._build_cause_report(cause) for cause in SCORED_CAUSES},
            "false_yawns": error_types.count("false yawn"),
            "false_alerts": false_alert_count,
            "wrong_cause_alerts": error_types.count("wrong cause"),
            "false_alerts_per_hour": (
                3600 * false_alert_count / self.duration_s if self.duration_s else math.nan
            ),
        }

    def _build_cause_report(self, cause: Cause) -> dict[str, float]:
        scores = [score for score in self.event_scores if score.cause is cause]
        expected_alerts = [score for score in scores if score.is_alert_expected]
        delays_s = [score.delay_s for score in expected_alerts if score.delay_s is not None]
        report = {
            "events": len(scores),
            "noticed": len([score for score in scores if score.is_detected]),
            "due": len(expected_alerts),
            "found": len(delays_s),
            "missed": len(expected_alerts) - len(delays_s),
            "median_delay_s": median(delays_s) if delays_s else math.nan,
            "longest_delay_s": max(delays_s, default=math.nan),
        }
        if cause is Cause.EYES_CLOSED:
            report |= {
                "published_open": sum(score.is_published_open for score in scores),
                "warned_on_time": sum(score.is_on_time for score in expected_alerts),
                "counted": sum(score.is_counted for score in expected_alerts),
            }
        return report


def score_alerts(
    events: Sequence[LabeledEvent],
    states: Sequence[DriverState],
    settings: Settings,
    is_exhaustive: bool = True,
) -> AlertScore:
    """Score one recording. `states` covers all of it, with stamps relative to its first frame.

    Unless `is_exhaustive`, only `events` are scored, and not the time between them.
    """
    certain_events = sorted((event for event in events if event.is_certain), key=lambda event: event.start_s)
    uncertain_events = [event for event in events if not event.is_certain]
    yawn_delays_s, false_yawn_times_s = _match_counter(certain_events, Cause.YAWNING, states, "yawn_count")
    microsleep_delays_s, _ = _match_counter(certain_events, Cause.EYES_CLOSED, states, "microsleep_count")
    event_scores, errors = [], []
    for event in certain_events:
        if event.cause is Cause.YAWNING:
            delay_s = next(yawn_delays_s)
            score = EventScore(event.cause, delay_s is not None, is_alert_expected=True, delay_s=delay_s)
        elif CAUSE_REGISTRY[event.cause].min_scored_s:
            score = _score_notice_event(event, states)
        else:
            is_counted = event.cause is Cause.EYES_CLOSED and next(microsleep_delays_s) is not None
            score = _score_warning_event(event, states, settings, is_counted)
        event_scores.append(score)
        errors += [
            DetectionError(error_type, event.cause, event.start_s, event.end_s)
            for error_type in _get_error_types(score)
        ]
    if not is_exhaustive:
        return AlertScore(0.0, event_scores, errors)
    errors += [
        DetectionError("false yawn", Cause.YAWNING, time_s, time_s)
        for time_s in false_yawn_times_s
        if not _has_matching_event(time_s, Cause.YAWNING, uncertain_events)
    ]
    errors += [
        DetectionError(
            "wrong cause" if _are_eyes_off_road(start_s, certain_events) else "false alert",
            cause,
            start_s,
            end_s,
        )
        for cause, start_s, end_s in _find_audible_intervals(states)
        if not _has_matching_event(start_s, CAUSE_REGISTRY[cause].matching_labels, events)
    ]
    duration_s = math.fsum(
        state.stamp_s - previous.stamp_s
        for previous, state in pairwise(states)
        if not any(event.start_s <= previous.stamp_s < event.end_s for event in uncertain_events)
    )
    return AlertScore(duration_s, event_scores, sorted(errors, key=lambda error: error.start_s))


def _is_within_tolerance(time_s: float, event: LabeledEvent) -> bool:
    return event.start_s - EARLY_TOLERANCE_S <= time_s <= event.end_s + LATE_TOLERANCE_S


def _has_matching_event(time_s: float, causes: Cause, events: Sequence[LabeledEvent]) -> bool:
    """Return whether `time_s` is within tolerance of an event of `causes`, or inside an uncertain event."""
    return any(
        _is_within_tolerance(time_s, event)
        if event.cause in causes
        else not event.is_certain and event.start_s <= time_s <= event.end_s
        for event in events
    )


def _are_eyes_off_road(time_s: float, events: Sequence[LabeledEvent]) -> bool:
    return any(
        event.cause in _EYES_OFF_ROAD_CAUSES
        and event.start_s - LABEL_TOLERANCE_S <= time_s <= event.end_s + LABEL_TOLERANCE_S
        for event in events
    )


def _match_counter(
    events: Sequence[LabeledEvent], cause: Cause, states: Sequence[DriverState], counter_name: str
) -> tuple[Iterator[float | None], list[float]]:
    """Return the delay of the counter for each event of `cause`, and the times of its other increments."""
    delays_s, unmatched_times_s = assign_detections(
        [(event.start_s, event.end_s) for event in events if event.cause is cause],
        get_increment_times(states, counter_name),
    )
    return iter(delays_s), unmatched_times_s


def _get_error_types(score: EventScore) -> Iterator[str]:
    if score.is_published_open:
        yield "published as open"
    if score.is_alert_expected and score.delay_s is None:
        yield "missed"
    elif score.is_alert_expected and score.cause is Cause.EYES_CLOSED:
        if not score.is_on_time:
            yield "late"
        if not score.is_counted:
            yield "not counted"


def _score_notice_event(event: LabeledEvent, states: Sequence[DriverState]) -> EventScore:
    """The event is found if its cause is raised at any level."""
    delays_s = (
        max(state.stamp_s - event.start_s, 0.0)
        for state in states
        if event.cause in state.causes and _is_within_tolerance(state.stamp_s, event)
    )
    delay_s = next(delays_s, None)
    is_alert_expected = event.end_s - event.start_s >= CAUSE_REGISTRY[event.cause].min_scored_s
    return EventScore(event.cause, delay_s is not None, is_alert_expected, delay_s)


def _score_warning_event(
    event: LabeledEvent, states: Sequence[DriverState], settings: Settings, is_counted: bool
) -> EventScore:
    candidate_states = [state for state in states if _is_within_tolerance(state.stamp_s, event)]
    event_states = [state for state in candidate_states if event.start_s <= state.stamp_s <= event.end_s]
    is_published_open = event.cause is Cause.EYES_CLOSED and any(
        state.eyes is Eyes.OPEN
        and event.start_s + LABEL_TOLERANCE_S < state.stamp_s < event.end_s - LABEL_TOLERANCE_S
        for state in event_states
    )
    if event.cause is Cause.EYES_CLOSED:
        is_detected = not is_published_open and any(state.eyes is Eyes.CLOSED for state in event_states)
        threshold_s = settings.eyes_closed_warning_s
    else:  # a label has no gaze direction, so the larger threshold applies
        is_detected = any(state.attention is Attention.AWAY for state in event_states)
        threshold_s = max(settings.down_warning_s, settings.sideways_warning_s)
    delays_s = (
        state.stamp_s - event.start_s
        for state in candidate_states
        if state.stamp_s >= event.start_s and _is_audible(event.cause, state)
    )
    delay_s = next(delays_s, None)
    return EventScore(
        event.cause,
        is_detected,
        is_alert_expected=round(event.end_s - event.start_s - threshold_s, 6) >= MIN_EXCESS_DURATION_S,
        delay_s=delay_s,
        is_on_time=delay_s is not None and round(delay_s - threshold_s, 6) <= MAX_WARNING_LAG_S,
        is_counted=is_counted,
        is_published_open=is_published_open,
    )


def _is_audible(cause: Cause, state: DriverState) -> bool:
    return cause in state.causes and get_alert_for_cause(state, cause) >= Alert.WARNING


def _find_audible_intervals(states: Sequence[DriverState]) -> list[tuple[Cause, float, float]]:
    """Return (most severe cause at the start, start_s, end_s) for each interval at WARNING or above."""
    intervals: list[tuple[Cause, float, float]] = []
    for previous, state in pairwise([DriverState(), *states]):
        if state.alert < Alert.WARNING:
            continue
        if previous.alert < Alert.WARNING:
            cause = next(cause for cause in CAUSE_REGISTRY if _is_audible(cause, state))
            intervals.append((cause, state.stamp_s, state.stamp_s))
        intervals[-1] = (*intervals[-1][:2], state.stamp_s)
    return intervals
