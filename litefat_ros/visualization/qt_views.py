"""The panel's custom-painted widgets, for Qt 5 and Qt 6."""

import math
import time
from collections import deque
from itertools import groupby
from typing import Any

from python_qt_binding.QtCore import QPointF, QRectF, Qt
from python_qt_binding.QtGui import QColor, QImage, QPainter, QPen, QPolygonF
from python_qt_binding.QtWidgets import QWidget

from litefat_ros.state import DriverState
from litefat_ros.visualization.palette import BLUE, COLOURS, GREY, TIMELINE_FIELDS

MESSAGE_TIMEOUT_S = 1.0
HISTORY_S = 60.0
LABEL_WIDTH, ROW_HEIGHT, PLOT_HEIGHT = 90, 18, 60  # pixels
MAX_PLOTTED_OPENNESS = 1.4


class TimelineWidget(QWidget):
    """Shows the last `HISTORY_S`: one row for each of `TIMELINE_FIELDS`, and a plot of `eye_openness`."""

    def __init__(self) -> None:
        super().__init__()
        # Each interval is [start_s, end_s, label].
        self._intervals: dict[str, deque[list]] = {field: deque() for field in TIMELINE_FIELDS}
        self._openness_samples: deque[tuple[float, float]] = deque()
        self.setMinimumSize(320, ROW_HEIGHT * (len(TIMELINE_FIELDS) + 1) + PLOT_HEIGHT)

    def add_state(self, now_s: float, state: DriverState) -> None:
        for field, intervals in self._intervals.items():
            label = getattr(state, field).label
            is_contiguous = bool(intervals) and now_s - intervals[-1][1] < MESSAGE_TIMEOUT_S
            if is_contiguous:
                intervals[-1][1] = now_s
            if not is_contiguous or intervals[-1][2] != label:
                intervals.append([now_s, now_s, label])
            while intervals[0][1] < now_s - HISTORY_S:
                intervals.popleft()
        if self._openness_samples and now_s - self._openness_samples[-1][0] >= MESSAGE_TIMEOUT_S:
            self._openness_samples.append((now_s, math.nan))
        self._openness_samples.append((now_s, state.eye_openness))
        while self._openness_samples[0][0] < now_s - HISTORY_S:
            self._openness_samples.popleft()

    def paintEvent(self, event: Any) -> None:
        painter, window_start_s = QPainter(self), time.monotonic() - HISTORY_S
        for index, (field, intervals) in enumerate(self._intervals.items()):
            row_area = self._draw_row(painter, field, index * ROW_HEIGHT, ROW_HEIGHT)
            for start_s, end_s, label in intervals:
                if end_s > window_start_s:
                    left = self._time_to_x(start_s - window_start_s)
                    right = self._time_to_x(end_s - window_start_s)
                    interval_area = QRectF(left, row_area.top(), max(right - left, 1), row_area.height())
                    painter.fillRect(interval_area, QColor(COLOURS[label]))
        top = len(TIMELINE_FIELDS) * ROW_HEIGHT
        axis_area = QRectF(LABEL_WIDTH, top + PLOT_HEIGHT, self.width() - LABEL_WIDTH, ROW_HEIGHT)
        painter.drawText(axis_area, Qt.AlignmentFlag.AlignLeft, f"{HISTORY_S:.0f} s ago")
        painter.drawText(axis_area, Qt.AlignmentFlag.AlignRight, "now")
        self._plot_openness(painter, self._draw_row(painter, "openness", top, PLOT_HEIGHT), window_start_s)
        painter.end()

    def _time_to_x(self, offset_s: float) -> float:
        return LABEL_WIDTH + (self.width() - LABEL_WIDTH) * max(offset_s, 0.0) / HISTORY_S

    def _draw_row(self, painter: QPainter, name: str, top: int, height: int) -> QRectF:
        """Draw a row's `name` and background, and return its data area."""
        painter.drawText(QRectF(0, top, LABEL_WIDTH, height - 3), Qt.AlignmentFlag.AlignVCenter, name)
        area = QRectF(LABEL_WIDTH, top, self.width() - LABEL_WIDTH, height - 3)
        painter.fillRect(area, self.palette().base())
        return area

    def _plot_openness(self, painter: QPainter, area: QRectF, window_start_s: float) -> None:
        def openness_to_y(openness: float) -> float:
            return area.bottom() - area.height() * min(openness / MAX_PLOTTED_OPENNESS, 1.0)

        painter.setPen(QPen(QColor(GREY), 1, Qt.PenStyle.DotLine))
        painter.drawLine(QPointF(area.left(), openness_to_y(1.0)), QPointF(area.right(), openness_to_y(1.0)))
        painter.setPen(QColor(BLUE))
        for is_unknown, samples in groupby(self._openness_samples, lambda sample: math.isnan(sample[1])):
            if not is_unknown:
                points = [
                    QPointF(self._time_to_x(time_s - window_start_s), openness_to_y(openness))
                    for time_s, openness in samples
                ]
                painter.drawPolyline(QPolygonF(points))


class OverlayView(QWidget):
    """Shows the latest overlay, scaled to fit with its aspect ratio preserved."""

    def __init__(self) -> None:
        super().__init__()
        self.image: QImage | None = None
        self.setMinimumSize(320, 240)

    def paintEvent(self, event: Any) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), QColor("#202226"))
        if self.image is None:
            painter.setPen(QColor(GREY))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "no overlay")
        else:
            target_area = self.rect()
            target_area.setSize(self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
            target_area.moveCenter(self.rect().center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(target_area, self.image)
        painter.end()
