"""Detects motion in slowly sampled, noisy signals, such as the head pose."""

import math

from litefat_ros.perception import thresholds


class MotionDetector:
    """Compares each signal's mean over `MOTION_WINDOW_S` with its mean at the last motion."""

    def __init__(self, *min_changes: float) -> None:
        """`min_changes` holds, for each signal, the change that counts as motion."""
        self._min_changes = min_changes
        self._reference_means = [math.nan] * len(min_changes)
        self._window: list[tuple[float, ...]] = []
        self._window_duration_s = 0.0

    def detect_motion(self, step_s: float, samples: tuple[float, ...], factor: float) -> bool:
        """Return whether a window ends in which a signal changed by over `factor` times its minimum.

        A signal with a NaN sample in the window is skipped, so that an occlusion is not motion.
        """
        self._window.append(samples)
        self._window_duration_s += step_s
        if self._window_duration_s < thresholds.MOTION_WINDOW_S:
            return False
        means = [sum(column) / len(column) for column in zip(*self._window, strict=True)]
        self._window, self._window_duration_s = [], 0.0
        signals = list(zip(means, self._reference_means, self._min_changes, strict=True))
        moved = any(abs(mean - reference) > factor * min_change for mean, reference, min_change in signals)
        self._reference_means = [
            mean if math.isnan(reference) or (moved and not math.isnan(mean)) else reference
            for mean, reference, _ in signals
        ]
        return moved
