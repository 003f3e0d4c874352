"""The rqt plugin's widget. It requires Qt 5 or Qt 6 and does not depend on ROS."""

import math
import time
from collections import deque
from collections.abc import Callable

import numpy as np
from python_qt_binding.QtCore import Qt, QTimer
from python_qt_binding.QtGui import QImage
from python_qt_binding.QtWidgets import (
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from litefat_ros.state import Alert, DriverState
from litefat_ros.visualization.palette import COLOURS, ORANGE, get_alert_title
from litefat_ros.visualization.qt_views import MESSAGE_TIMEOUT_S, OverlayView, TimelineWidget

REFRESH_PERIOD_MS = 66


def _format_value(value: float, format_string: str) -> str:
    return "unknown" if math.isnan(value) else format_string.format(value)


VALUE_FORMATTERS: dict[str, Callable[[DriverState], str]] = {
    "status": lambda state: state.status.label.replace("_", " "),
    "eyes": lambda state: state.eyes.label,
    "PERCLOS": lambda state: _format_value(state.perclos, "{:.2f}"),
    "attention": lambda state: state.attention.label,
    "calibrated": lambda state: "yes" if state.calibrated else "no",
    "speed": lambda state: _format_value(state.speed_mps, "{:.1f} m/s"),
    "counts": lambda state: (
        f"yawns {state.yawn_count}, blinks {state.blink_count}, microsleeps {state.microsleep_count}"
    ),
    "latency": lambda state: _format_value(1000 * state.latency_s, "{:.1f} ms"),
}
# Maps each bar's label to a `DriverState` field. All are 0 for an attentive, rested and silent driver.
BAR_FIELDS = {
    "fatigue": "fatigue",
    "distraction": "distraction",
    "talking": "p_talking",
    "yawning": "p_yawning",
}


class DriverMonitorPanel(QWidget):
    """Shows the overlay and the driver state. `receive_state` and `receive_overlay` are thread-safe."""

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Driver monitor")
        self._state_queue: deque[tuple[float, DriverState]] = deque(maxlen=2000)
        self._state, self._last_message_time_s = DriverState(), -MESSAGE_TIMEOUT_S
        self._overlay: tuple[float, np.ndarray | None] = -MESSAGE_TIMEOUT_S, None
        self.alert_indicator, self.timeline, self.overlay_view = QLabel(), TimelineWidget(), OverlayView()
        self.value_labels = {name: QLabel() for name in VALUE_FORMATTERS}
        self.bars = {name: QProgressBar() for name in BAR_FIELDS}
        self.details, self.reset_button = QWidget(), QPushButton("Reset for a new driver")
        self._build_layout()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.refresh)
        self._timer.start(REFRESH_PERIOD_MS)
        self.refresh()

    def receive_state(self, state: DriverState) -> None:
        self._state_queue.append((time.monotonic(), state))

    def receive_overlay(self, image_bgr: np.ndarray) -> None:
        self._overlay = time.monotonic(), image_bgr

    def refresh(self) -> None:
        while self._state_queue:
            self._last_message_time_s, self._state = self._state_queue.popleft()
            self.timeline.add_state(self._last_message_time_s, self._state)
        now_s, (overlay_time_s, image_bgr) = time.monotonic(), self._overlay
        is_fresh = now_s - self._last_message_time_s < MESSAGE_TIMEOUT_S
        self._display_state(self._state if is_fresh else DriverState(), is_fresh)
        self.overlay_view.image = (
            None
            if image_bgr is None or now_s - overlay_time_s >= MESSAGE_TIMEOUT_S
            else _bgr_to_qimage(image_bgr)
        )
        self.overlay_view.update()
        self.timeline.update()

    def _build_layout(self) -> None:
        self.alert_indicator.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.alert_indicator.setWordWrap(True)
        self.alert_indicator.setMinimumHeight(100)
        self.reset_button.setToolTip(
            "Resets the driver track, the neutral pose calibration, the alerts and the event counts"
        )
        # Without keyboard focus, an accidental key press cannot clear an alert.
        self.reset_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        form_layout = QFormLayout(self.details)
        form_layout.setContentsMargins(0, 4, 0, 4)
        form_layout.setVerticalSpacing(3)
        for name, widget in {**self.value_labels, **self.bars}.items():
            form_layout.addRow(name, widget)
        form_layout.addRow(self.reset_button)
        for name, bar in self.bars.items():
            colour = COLOURS.get(name, ORANGE)
            bar.setMaximumHeight(18)
            bar.setStyleSheet(
                f"QProgressBar {{ text-align: center }} QProgressBar::chunk {{ background: {colour} }}"
            )
        main_layout, sidebar_layout = QHBoxLayout(self), QVBoxLayout()
        main_layout.addWidget(self.overlay_view, 6)
        main_layout.addLayout(sidebar_layout, 5)
        sidebar_layout.addWidget(self.alert_indicator, 1)
        sidebar_layout.addWidget(self.details)
        sidebar_layout.addWidget(self.timeline)

    def _display_state(self, state: DriverState, is_fresh: bool) -> None:
        title = get_alert_title(state.alert) if is_fresh else "NO MESSAGES"
        causes = ", ".join(state.causes.labels).replace("_", " ")
        self.alert_indicator.setText(
            f"<span style='font-size: 30pt; font-weight: bold'>{title}</span><br>"
            f"<span style='font-size: 14pt'>{causes}</span>"
        )
        style = (
            f"background: {COLOURS[state.alert.label]}; border-radius: 10px; "
            f"color: {'white' if state.alert is Alert.CRITICAL else 'black'}"
        )
        if style != self.alert_indicator.styleSheet():
            self.alert_indicator.setStyleSheet(style)
        for name, format_field in VALUE_FORMATTERS.items():
            self.value_labels[name].setText(format_field(state) if is_fresh else "-")
        for name, field in BAR_FIELDS.items():
            if math.isnan(fraction := getattr(state, field)):
                self.bars[name].reset()
            else:
                self.bars[name].setValue(round(100 * fraction))
        self.details.setEnabled(is_fresh)


def _bgr_to_qimage(image_bgr: np.ndarray) -> QImage:
    height, width = image_bgr.shape[:2]
    pixels = image_bgr.tobytes()  # QImage does not own this buffer, so the image is copied
    return QImage(pixels, width, height, 3 * width, QImage.Format.Format_BGR888).copy()
