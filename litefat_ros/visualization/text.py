"""BGR colours and text rendering for OpenCV images."""

from functools import lru_cache

import cv2
import numpy as np

from litefat_ros.visualization.palette import COLOURS

Colour = tuple[int, ...]

WHITE, BLACK = (255, 255, 255), (0, 0, 0)
BGR_COLOURS: dict[str, Colour] = {
    label: tuple(bytes.fromhex(hex_code[1:])[::-1]) for label, hex_code in COLOURS.items()
}
_FONT = cv2.FONT_HERSHEY_DUPLEX


@lru_cache(64)
def measure_text_width(text: str, font_scale: float) -> int:
    return cv2.getTextSize(text, _FONT, font_scale, 1)[0][0]


def draw_text(
    image: np.ndarray, text: str, x: int, y: int, font_scale: float = 0.5, colour: Colour = WHITE
) -> None:
    cv2.putText(image, text.replace("_", " "), (x, y), _FONT, font_scale, colour, 1, cv2.LINE_AA)


def draw_label(
    image: np.ndarray, text: str, x: int, y: int, colour: Colour = WHITE, font_scale: float = 0.45
) -> None:
    """Draw `text` on a black background for contrast, with (`x`, `y`) clamped to keep it inside `image`."""
    width, height = measure_text_width(text, font_scale), round(30 * font_scale)
    x, y = max(min(x, image.shape[1] - width - 2), 2), min(max(y, height), len(image) - 5)
    cv2.rectangle(image, (x - 2, y - height), (x + width + 2, y + 4), BLACK, -1)
    draw_text(image, text, x, y, font_scale, colour)
