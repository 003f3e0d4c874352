"""The interface that every rule implements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from litefat_ros.policy.signals.processor import Signals
from litefat_ros.settings import Settings
from litefat_ros.state import Alert


@dataclass(slots=True)
class RuleResult:
    """The output of one rule for one step."""

    target_level: Alert  # before latching and muting
    recovery_time_s: float  # the time in which the cause was measured absent; only this lowers the alert
    score: float = 0.0  # the category's score is at least this
    restarts_recovery: bool = False  # the cause is present again, though still below its threshold


class Rule(ABC):
    """Evaluate one cause. `Policy` latches, lowers and mutes the resulting alert."""

    def is_idle(self, signals: Signals) -> bool:
        """Return True if this step can be skipped while the cause has no alert, which saves CPU."""
        return False

    @abstractmethod
    def evaluate_rule(self, signals: Signals, settings: Settings) -> RuleResult: ...
