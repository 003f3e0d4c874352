"""Converts a frame that FFmpeg decoded to its display size and orientation."""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from litefat_ros.camera.image import LazyImage, check_image_size
from litefat_ros.camera.yuv import make_yuv420_image

_ROTATION_CODES = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
MIN_LAZY_SIDE_PX = 720  # from this size up, converting a whole frame takes as long as decoding it
SQUARE_PIXEL_TOLERANCE = 0.02


def _get_display_size(frame: av.VideoFrame, pixel_aspect_ratio: float) -> tuple[int, int]:
    """Return the size with square pixels. One side is enlarged and none reduced, to preserve detail."""
    if abs(pixel_aspect_ratio - 1) < SQUARE_PIXEL_TOLERANCE:
        return frame.width, frame.height
    size = round(frame.width * max(pixel_aspect_ratio, 1)), round(frame.height / min(pixel_aspect_ratio, 1))
    check_image_size(*size)
    return size


def frame_to_bgr(frame: av.VideoFrame, pixel_aspect_ratio: float) -> np.ndarray:
    """Return `frame` in BGR with square pixels, rotated according to its rotation tag."""
    image: np.ndarray = frame.to_ndarray(format="bgr24")
    size = _get_display_size(frame, pixel_aspect_ratio)
    if size != (frame.width, frame.height):
        image = cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)
    rotation_code = _ROTATION_CODES.get(-round(frame.rotation) % 360)
    return image if rotation_code is None else cv2.rotate(image, rotation_code)


def frame_to_lazy_image(frame: av.VideoFrame, pixel_aspect_ratio: float) -> LazyImage:
    check_image_size(frame.width, frame.height)
    is_identity = not frame.rotation and _get_display_size(frame, pixel_aspect_ratio) == (
        frame.width,
        frame.height,
    )
    if (
        frame.format.name not in ("yuv420p", "yuvj420p")
        or not is_identity
        or min(frame.width, frame.height) < MIN_LAZY_SIDE_PX
    ):
        return LazyImage(frame_to_bgr(frame, pixel_aspect_ratio))
    luma, *chroma = (
        np.ndarray((plane.height, plane.width), np.uint8, memoryview(plane), strides=(plane.line_size, 1))
        for plane in frame.planes
    )
    return make_yuv420_image(
        luma, chroma, frame.format.name == "yuvj420p" or frame.color_range == ColorRange.JPEG
    )
