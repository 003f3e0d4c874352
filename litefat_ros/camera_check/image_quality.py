"""Image quality metrics of the driver's face, per frame and over a sliding window."""

import math
from collections import deque
from statistics import fmean, median
from typing import NamedTuple

from litefat_ros.camera.image import LazyImage
from litefat_ros.monitor import FrameResult
from litefat_ros.perception.eyes.patches import extract_eye_patches, get_eye_rois, get_mouth_roi
from litefat_ros.perception.eyes.quality import EyePatchQuality
from litefat_ros.perception.pipeline import DriverObservation
from litefat_ros.state import Eyes


class ImageQuality(NamedTuple):
    """The metrics of one frame, or their medians over many."""

    face_width_px: float  # in the image as received
    sharpness: float  # this and the next two are the `EyePatchQuality` of the better eye
    saturated_fraction: float
    brightness: float
    yaw_deg: float  # of the head, relative to the camera
    pitch_deg: float
    border_margin: float  # from the eyes and the mouth to the nearest image border, in head widths
    eyes_known_fraction: float  # of the frames
    mouth_visible_fraction: float

    @property
    def angle_deg(self) -> float:
        return math.degrees(
            math.acos(math.cos(math.radians(self.yaw_deg)) * math.cos(math.radians(self.pitch_deg)))
        )

    @classmethod
    def from_frame(cls, image: LazyImage, driver: DriverObservation, eyes: Eyes) -> "ImageQuality":
        face, eye_rois = driver.face, get_eye_rois(driver.face)
        # The landmarker squeezes the outline of a cropped face into the image, so the outline is not used.
        margin_px = min(roi.get_border_distance(image) for roi in (*eye_rois, get_mouth_roi(face)))
        eye_quality = max(
            map(EyePatchQuality.from_patch, extract_eye_patches(image, *eye_rois)),
            key=lambda quality: (not quality.is_degraded, quality.sharpness),
        )
        return cls(
            face.width,
            *eye_quality,
            math.degrees(driver.measurement.yaw),
            math.degrees(driver.measurement.pitch),
            margin_px / face.width,
            float(eyes is not Eyes.UNKNOWN),
            float(not math.isnan(driver.measurement.mouth_aspect_ratio)),
        )


class ImageQualityWindow:
    """Samples the quality every `period_s` while a driver is detected; keeps the last `max_sample_count`."""

    def __init__(self, period_s: float, max_sample_count: int) -> None:
        self._period_s, self._last_sample_time_s = period_s, -math.inf
        self._samples: deque[ImageQuality] = deque(maxlen=max_sample_count)

    def __len__(self) -> int:
        return len(self._samples)

    def add_result(self, result: FrameResult) -> None:
        now_s = result.elapsed_s
        if result.image and result.driver and abs(now_s - self._last_sample_time_s) >= self._period_s:
            self._last_sample_time_s = now_s
            self._samples.append(ImageQuality.from_frame(result.image, result.driver, result.state.eyes))

    @property
    def eyes_known_fraction(self) -> float:
        """The fraction of the samples with a known eye state. The window must not be empty."""
        return fmean(sample.eyes_known_fraction for sample in self._samples)

    def compute_median(self) -> ImageQuality:
        """Return the metrics' medians, but the fractions of frames as means. The window must not be empty."""
        medians = ImageQuality(*(median(column) for column in zip(*self._samples, strict=True)))
        return medians._replace(
            eyes_known_fraction=self.eyes_known_fraction,
            mouth_visible_fraction=fmean(sample.mouth_visible_fraction for sample in self._samples),
        )
