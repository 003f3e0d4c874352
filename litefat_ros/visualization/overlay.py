"""The overlay: the annotated camera image, a banner with the alert, and a footer with the measurements."""

import math

import cv2
import numpy as np

from litefat_ros.monitor import FrameResult
from litefat_ros.perception.models.activity_options import CLASSES
from litefat_ros.state import Alert, DriverState
from litefat_ros.visualization.annotations import draw_annotations
from litefat_ros.visualization.palette import get_alert_title
from litefat_ros.visualization.text import (
    BGR_COLOURS,
    BLACK,
    WHITE,
    draw_label,
    draw_text,
    measure_text_width,
)

WIDTH, MAX_IMAGE_HEIGHT = 640, 560
BANNER_HEIGHT, FOOTER_HEIGHT = 40, 76
BAR_LEFT, BAR_WIDTH = 135, 90
_FOOTER_BACKGROUND, _BAR_BACKGROUND = (38, 34, 32), (80, 75, 70)


def draw_overlay(result: FrameResult, caption: str = "") -> np.ndarray:
    """Return a BGR image of `WIDTH`, whose even height follows from the aspect ratio of `result.image`."""
    image = result.image
    height = min(MAX_IMAGE_HEIGHT, WIDTH * image.height // image.width) if image else WIDTH * 3 // 4
    height = max(height & ~1, 2)
    canvas = np.zeros((BANNER_HEIGHT + height + FOOTER_HEIGHT, WIDTH, 3), np.uint8)
    image_area = canvas[BANNER_HEIGHT:-FOOTER_HEIGHT]
    if image:
        width = min(max(round(height * image.width / image.height), 1), WIDTH)
        left = (WIDTH - width) // 2
        image_area[:, left : left + width] = image.to_upright_bgr(width, height)
        draw_annotations(image_area[:, left : left + width], image, result)
    if caption:
        draw_label(image_area, caption, 8, 20, font_scale=0.55)
    if result.error_message:
        font_scale = _fit_font_scale(result.error_message, WIDTH - 16, 0.55)
        draw_label(image_area, result.error_message, 8, height - 10, font_scale=font_scale)
    _draw_banner(canvas[:BANNER_HEIGHT], result.state)
    _draw_footer(canvas[-FOOTER_HEIGHT:], result.state)
    return canvas


def resize_to_height(overlay: np.ndarray, height: int) -> np.ndarray:
    """Letterbox the image area of `overlay` so that the total height is `height`.

    A video needs a constant frame size, even if the camera's aspect ratio changes.
    """
    if len(overlay) == height:
        return overlay
    image_area = overlay[BANNER_HEIGHT:-FOOTER_HEIGHT]
    available_height = height - BANNER_HEIGHT - FOOTER_HEIGHT
    row_count = min(len(image_area), available_height)
    column_count = max(WIDTH * row_count // len(image_area), 1)
    top, left = (available_height - row_count) // 2, (WIDTH - column_count) // 2
    letterboxed = np.zeros((available_height, WIDTH, 3), np.uint8)
    letterboxed[top : top + row_count, left : left + column_count] = cv2.resize(
        image_area, (column_count, row_count)
    )
    return np.concatenate([overlay[:BANNER_HEIGHT], letterboxed, overlay[-FOOTER_HEIGHT:]])


def _fit_font_scale(text: str, max_width: int, max_font_scale: float) -> float:
    return max_font_scale * min(max_width / max(measure_text_width(text, max_font_scale), 1), 1.0)


def _draw_banner(banner: np.ndarray, state: DriverState) -> None:
    cv2.rectangle(banner, (0, 0), (WIDTH, BANNER_HEIGHT), BGR_COLOURS[state.alert.label], -1)
    text_colour = WHITE if state.alert is Alert.CRITICAL else BLACK
    draw_text(banner, get_alert_title(state.alert), 10, 29, 0.85, text_colour)
    reasons = ", ".join(state.reasons)
    draw_text(banner, reasons, 160, 27, _fit_font_scale(reasons, WIDTH - 170, 0.65), text_colour)


def _draw_footer(footer: np.ndarray, state: DriverState) -> None:
    cv2.rectangle(footer, (0, 0), (WIDTH, FOOTER_HEIGHT), _FOOTER_BACKGROUND, -1)
    probabilities = state.p_normal, state.p_talking, state.p_yawning
    for row, (class_name, probability) in enumerate(zip(CLASSES, probabilities, strict=True)):
        y, colour = 20 + 23 * row, WHITE if state.activity.label == class_name else BGR_COLOURS["unknown"]
        # LiteFat classifies only the mouth, so "normal" must not read as a statement about the driver.
        draw_text(footer, "mouth neutral" if class_name == "normal" else class_name, 10, y, colour=colour)
        cv2.rectangle(footer, (BAR_LEFT, y - 12), (BAR_LEFT + BAR_WIDTH, y), _BAR_BACKGROUND, -1)
        if probability > 0.005:
            bar_right = BAR_LEFT + round(BAR_WIDTH * probability)
            cv2.rectangle(footer, (BAR_LEFT, y - 12), (bar_right, y), BGR_COLOURS[class_name], -1)

    perclos_suffix = "" if math.isnan(state.perclos) else f", PERCLOS {state.perclos:.2f}"
    calibration_suffix = "" if state.calibrated else ", not calibrated"
    lines = (
        f"eyes: {state.eyes.label}{_format_duration_suffix(state.eyes_closed_s)}{perclos_suffix}",
        f"attention: {state.attention.label}{_format_duration_suffix(state.away_s)}{calibration_suffix}",
        f"yawns {state.yawn_count}  blinks {state.blink_count}  microsleeps {state.microsleep_count}",
    )
    for row, line in enumerate(lines):
        draw_text(footer, line, 250, 20 + 23 * row)


def _format_duration_suffix(duration_s: float) -> str:
    return f" {duration_s:.1f} s" if duration_s > 0 else ""
