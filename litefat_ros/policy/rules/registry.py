"""All that is known of each cause: its rule, category, muting, name, event and scoring."""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import NamedTuple

from litefat_ros.policy import thresholds
from litefat_ros.policy.rules.availability import EyesUnseenRule, UnmonitoredRule
from litefat_ros.policy.rules.distraction import LookingAwayRule, ShortGlancesRule, TalkingRule
from litefat_ros.policy.rules.fatigue import (
    DrowsinessRule,
    EyesClosedRule,
    PerclosRule,
    UnresponsiveRule,
    YawningRule,
)
from litefat_ros.policy.rules.hand_at_ear import HandAtEarRule
from litefat_ros.policy.rules.rule import Rule
from litefat_ros.policy.signals.processor import VehicleMotion
from litefat_ros.state import Activity, Alert, Attention, Cause, DriverState, Eyes, Status


class CauseCategory(IntEnum):
    """FATIGUE and DISTRACTION each have their own alert and score fields in `DriverState`."""

    FATIGUE = auto()
    DISTRACTION = auto()
    AVAILABILITY = auto()


class CauseSpec(NamedTuple):
    """The registry entry of one cause."""

    display_name: str
    rule_class: type[Rule]
    category: CauseCategory
    min_audible_motion: VehicleMotion  # below this, the alert is limited to NOTICE
    max_level: Alert
    matching_labels: Cause = Cause(0)  # the labelled events during which its alert is a true positive
    # Whether a state shows the behaviour, which times its events. None for a cause that sums over a window.
    shows_behaviour: Callable[[DriverState], bool] | None = None
    max_gap_s: float = 0.0  # a shorter interruption of the behaviour does not restart the rule's timer
    label_names: tuple[str, ...] = ()  # in label files, besides its own; without any, it is not scored
    min_scored_s: float = 0.0  # for a cause that starts as a notice: a shorter labelled event is not due


def shows_closure(state: DriverState) -> bool:
    return state.eyes_closed_s > 0


# In descending severity.
CAUSE_REGISTRY = {
    Cause.UNRESPONSIVE: CauseSpec(
        "Unresponsive",
        UnresponsiveRule,
        CauseCategory.FATIGUE,
        VehicleMotion.STATIONARY,
        Alert.CRITICAL,
        Cause.EYES_CLOSED | Cause.LOOKING_AWAY,
        shows_closure,
    ),
    Cause.EYES_CLOSED: CauseSpec(
        "Eyes closed",
        EyesClosedRule,
        CauseCategory.FATIGUE,
        VehicleMotion.SLOW,
        Alert.CRITICAL,
        Cause.EYES_CLOSED,
        shows_closure,
        label_names=("closed",),
    ),
    Cause.LOOKING_AWAY: CauseSpec(
        "Looking away",
        LookingAwayRule,
        CauseCategory.DISTRACTION,
        VehicleMotion.UNKNOWN,
        Alert.CRITICAL,
        Cause.LOOKING_AWAY,
        lambda state: state.attention is Attention.AWAY,
        thresholds.DEBOUNCE_S,
        label_names=("away",),
    ),
    Cause.SHORT_GLANCES: CauseSpec(
        "Frequent glances away",
        ShortGlancesRule,
        CauseCategory.DISTRACTION,
        VehicleMotion.UNKNOWN,
        Alert.WARNING,
        Cause.LOOKING_AWAY,
    ),
    Cause.UNMONITORED: CauseSpec(
        "Driver not monitored",
        UnmonitoredRule,
        CauseCategory.AVAILABILITY,
        VehicleMotion.SLOW,
        Alert.CRITICAL,
        shows_behaviour=lambda state: state.status is not Status.OK,
        max_gap_s=thresholds.DEBOUNCE_S,
    ),
    Cause.PERCLOS: CauseSpec(
        "Eyes often closed",
        PerclosRule,
        CauseCategory.FATIGUE,
        VehicleMotion.SLOW,
        Alert.WARNING,
        Cause.EYES_CLOSED,
    ),
    Cause.DROWSINESS: CauseSpec(
        "Drowsiness",
        DrowsinessRule,
        CauseCategory.FATIGUE,
        VehicleMotion.SLOW,
        Alert.WARNING,
        Cause.DROWSINESS | Cause.EYES_CLOSED | Cause.YAWNING,
        label_names=("drowsy",),
        min_scored_s=thresholds.DROWSINESS_WINDOW_S,
    ),
    Cause.YAWNING: CauseSpec(
        "Yawning",
        YawningRule,
        CauseCategory.FATIGUE,
        VehicleMotion.SLOW,
        Alert.WARNING,
        Cause.YAWNING,
        lambda state: state.activity is Activity.YAWNING,
        thresholds.DEBOUNCE_S,
        label_names=("yawn",),
    ),
    Cause.HAND_AT_EAR: CauseSpec(
        "Hand at the ear",
        HandAtEarRule,
        CauseCategory.DISTRACTION,
        VehicleMotion.UNKNOWN,
        Alert.WARNING,
        Cause.HAND_AT_EAR,
        label_names=("phone",),
        min_scored_s=thresholds.MIN_SCORED_CALL_S,
    ),
    Cause.EYES_UNSEEN: CauseSpec(
        "Eyes not visible",
        EyesUnseenRule,
        CauseCategory.AVAILABILITY,
        VehicleMotion.SLOW,
        Alert.NOTICE,
        shows_behaviour=lambda state: state.eyes is Eyes.UNKNOWN,
        max_gap_s=thresholds.DEBOUNCE_S,
    ),
    Cause.TALKING: CauseSpec(
        "Talking",
        TalkingRule,
        CauseCategory.DISTRACTION,
        VehicleMotion.UNKNOWN,
        Alert.NOTICE,
        shows_behaviour=lambda state: state.activity is Activity.TALKING,
    ),
}


def get_display_name(label: str) -> str:
    """Return the name for reports of a cause's label, or of any other label such as `no_face`."""
    cause = Cause.__members__.get(label.upper())
    return CAUSE_REGISTRY[cause].display_name if cause else label.replace("_", " ").capitalize()


def get_alert_for_cause(state: DriverState, cause: Cause) -> Alert:
    """Return the highest level that `cause` can have in `state`, which has one alert per category."""
    spec = CAUSE_REGISTRY[cause]
    alerts = {CauseCategory.FATIGUE: state.fatigue_alert, CauseCategory.DISTRACTION: state.distraction_alert}
    return min(max(alerts.get(spec.category, state.alert), Alert.NOTICE), spec.max_level)
