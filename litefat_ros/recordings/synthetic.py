"""The demo's video: a public-domain NASA portrait, animated to blink, talk, yawn and fall asleep."""

import math
from pathlib import Path

import av
import cv2
import numpy as np
from skimage.data import astronaut

from litefat_ros.camera.image import LazyImage
from litefat_ros.file_io import write_atomically
from litefat_ros.perception.tracking.tracker import FaceTracker

FPS, DURATION_S = 30, 22.0
TALKING_INTERVAL_S, YAWNING_INTERVAL_S, ASLEEP_INTERVAL_S = (2.0, 5.0), (7.0, 10.5), (14.0, 18.0)
BLINK_TIMES_S = 1.0, 5.8, 12.8, 21.0

_RIGHT_CORNER, _LIP_MIDDLE, _LEFT_CORNER = 78, 14, 308
_LOWER_LIP = [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308]
_EYES = (
    ([33, 246, 161, 160, 159, 158, 157, 173, 133], [33, 7, 163, 144, 145, 153, 154, 155, 133]),
    ([362, 398, 384, 385, 386, 387, 388, 466, 263], [362, 382, 381, 380, 374, 373, 390, 249, 263]),
)


class SyntheticFaceRenderer:
    """The portrait at 640 x 480, with an animated jaw and eyelids."""

    def __init__(self) -> None:
        self._portrait = cv2.resize(
            astronaut()[10:250, 65:385, ::-1], (640, 480), interpolation=cv2.INTER_CUBIC
        )
        face = FaceTracker().update(LazyImage.from_array(self._portrait), 0.0)
        assert face, "no face was detected in the portrait"
        self._points, self._face_width = face.points[:, :2], face.width
        self._x, self._y = np.meshgrid(np.arange(640, dtype=np.float32), np.arange(480, dtype=np.float32))

    def render_face(
        self, jaw_opening: float = 0.0, eyelid_closure: float = 0.0, offset_px: float = 0.0
    ) -> np.ndarray:
        """Return a BGR image, translated horizontally by `offset_px` and vertically by a third of it.

        `jaw_opening` and `eyelid_closure` range from 0 (neutral) to 1 (a yawn; closed eyes).
        """
        source_y = self._y.copy()
        for upper, lower in _EYES:
            self._warp_eyelid(
                source_y, self._interpolate_contour(upper), self._interpolate_contour(lower), eyelid_closure
            )
        lip_y, offset_x = self._interpolate_contour(_LOWER_LIP) - 2, self._x[0] - self._points[_LIP_MIDDLE, 0]
        mouth_half_width = (self._points[_LEFT_CORNER, 0] - self._points[_RIGHT_CORNER, 0]) / 2
        lip_displacement = (
            jaw_opening * 0.36 * self._face_width * np.sqrt((1 - (offset_x / mouth_half_width) ** 2).clip(0))
        )
        chin_displacement = (
            jaw_opening * 0.32 * self._face_width * np.exp(-((offset_x / (0.45 * self._face_width)) ** 4))
        )
        depth_below_lip = (self._y - lip_y) / (0.4 * self._face_width)
        displacement_y = lip_displacement + (chin_displacement - lip_displacement) * depth_below_lip.clip(
            0, 1
        )
        source_y -= (displacement_y * (depth_below_lip > 0) * (2.6 - depth_below_lip).clip(0, 1)).astype(
            np.float32
        )
        image = cv2.remap(
            self._portrait, self._x, source_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        if jaw_opening:
            mouth_mask = cv2.blur(
                ((depth_below_lip > 0) & (self._y < lip_y + lip_displacement)).astype(np.float32), (3, 3)
            )
            image = cv2.blendLinear(np.full_like(image, (28, 24, 62)), image, mouth_mask, 1 - mouth_mask)
        if jaw_opening > 0.5:  # a yawn also moves the mouth corners inward and down
            x, y = offset_x / mouth_half_width, (self._y - self._points[_RIGHT_CORNER, 1]) / mouth_half_width
            corner_weight = (
                (2 * jaw_opening - 1) * np.exp(-((x / 1.5) ** 4) - (y / np.where(y < 0, 0.7, 2)) ** 2)
            ).astype("f")
            source = (
                self._x + 0.4 * mouth_half_width * x * corner_weight,
                self._y - 0.35 * mouth_half_width * (x * x - 0.3) * corner_weight,
            )
            image = cv2.remap(image, source[0].astype("f"), source[1].astype("f"), cv2.INTER_LINEAR)
        for upper, lower in _EYES if eyelid_closure > 0.5 else ():
            eyelash_points = (
                self._points[upper] + (self._points[lower] - self._points[upper]) * eyelid_closure
            )
            cv2.polylines(
                image, [np.rint(eyelash_points * 8).astype(np.int32)], False, (40, 45, 60), 2, cv2.LINE_AA, 3
            )
        translation = np.array([[1, 0, offset_px], [0, 1, offset_px / 3]])
        return cv2.warpAffine(image, translation, (640, 480), borderMode=cv2.BORDER_REPLICATE)

    def _interpolate_contour(self, landmark_indices: list[int]) -> np.ndarray:
        return np.interp(self._x[0], *self._points[landmark_indices].T)

    def _warp_eyelid(
        self, source_y: np.ndarray, upper: np.ndarray, lower: np.ndarray, closure: float
    ) -> None:
        """Modify the remap table `source_y` to stretch the upper eyelid and eyelashes down over the eye."""
        columns = np.flatnonzero(lower - upper > 0.3)
        columns = np.arange(columns[0] - 3, columns[-1] + 4)
        for x in columns if closure else ():
            top, lashes_y = upper[x] - 0.045 * self._face_width, upper[x] - 1
            edge = lashes_y + (lower[x] + 2 - lashes_y) * closure
            rows = np.arange(int(top), int(edge) + 1)
            source_y[rows, x] = np.interp(rows, [top, edge - 2, edge], [top, lashes_y - 4, lashes_y])


def _compute_envelope(now_s: float, interval_s: tuple[float, float], ramp_s: float) -> float:
    """Return a trapezoid: 0 outside `interval_s`, 1 inside, with a ramp of `ramp_s` at each end."""
    return min(max(min(now_s - interval_s[0], interval_s[1] - now_s) / ramp_s, 0.0), 1.0)


def write_demo_video(path: Path) -> None:
    renderer = SyntheticFaceRenderer()
    with write_atomically(path) as temporary_path, av.open(str(temporary_path), "w") as container:
        stream = container.add_stream(
            "libx264", FPS, {"preset": "ultrafast", "crf": "18"}, width=640, height=480
        )
        for index in range(round(DURATION_S * FPS)):
            now_s = index / FPS
            speech_amplitude = max(
                0.0, math.sin(17 * now_s + 2 * math.sin(3.1 * now_s)) * (0.7 + 0.3 * math.sin(5.3 * now_s))
            )
            jaw_opening = 0.33 * speech_amplitude * _compute_envelope(
                now_s, TALKING_INTERVAL_S, 0.1
            ) + _compute_envelope(now_s, YAWNING_INTERVAL_S, 0.6)
            eyelid_closure = max(
                _compute_envelope(now_s, interval_s, 0.07)
                for interval_s in (
                    ASLEEP_INTERVAL_S,
                    *((start_s, start_s + 0.25) for start_s in BLINK_TIMES_S),
                )
            )
            image = renderer.render_face(jaw_opening, eyelid_closure, 5 * math.sin(0.9 * now_s))
            cv2.rectangle(image, (0, 452), (640, 480), (0, 0, 0), -1)
            cv2.putText(
                image,
                "SYNTHETIC: an animated still (portrait: NASA)",
                (10, 472),
                cv2.FONT_HERSHEY_DUPLEX,
                0.6,
                (255, 255, 255),
                1,
                cv2.LINE_AA,
            )
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
