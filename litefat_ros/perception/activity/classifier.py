"""Classifies the driver's activity with LiteFat, from images and face landmarks."""

import math
from typing import NamedTuple

from litefat_ros.camera.image import LazyImage
from litefat_ros.errors import ModelError
from litefat_ros.perception import thresholds
from litefat_ros.perception.activity.features import FeatureExtractor, KeyFrameGrid
from litefat_ros.perception.activity.hysteresis import ActivityHysteresisFilter
from litefat_ros.perception.activity.streaming import StreamingLiteFat
from litefat_ros.perception.face.geometry import FaceLandmarks
from litefat_ros.perception.models.activity_model_file import ModelFile
from litefat_ros.state import Activity


class ActivityPrediction(NamedTuple):
    """The filtered class, and LiteFat's probabilities of normal, talking and yawning."""

    activity: Activity = Activity.UNKNOWN
    probabilities: tuple[float, ...] = (math.nan,) * 3


class ActivityClassifier:
    """Runs LiteFat once for each point of the key-frame grid."""

    def __init__(self, model: ModelFile) -> None:
        self._options = options = model.description.options
        try:
            self._extractor = FeatureExtractor(options.view, model.embedder)
            self._network = StreamingLiteFat(model.step, options)
        except (ValueError, RuntimeError) as error:
            raise ModelError(f"the model's networks are corrupt ({error})") from error
        self.reset()

    def reset(self) -> None:
        self._network.reset()
        self._grid = KeyFrameGrid(self._options.period_s)
        self._filter = ActivityHysteresisFilter(self._options.period_s)
        self._last_face_time_s = -math.inf
        self._prediction = ActivityPrediction()

    def is_key_frame(self, now_s: float) -> bool:
        return self._grid.is_due(now_s)

    def update(self, image: LazyImage, face: FaceLandmarks | None, now_s: float) -> ActivityPrediction:
        if now_s - self._last_face_time_s > thresholds.NO_FACE_TIMEOUT_S:
            if face is None:
                return ActivityPrediction()
            self.reset()
        if face:
            self._last_face_time_s = now_s
        if step_count := self._grid.advance_to(now_s):
            features = self._extractor.extract_features(image, face)
            for _ in range(step_count):
                probabilities = self._network.process_key_frame(*features)
                self._prediction = ActivityPrediction(
                    self._filter.update(probabilities), tuple(probabilities)
                )
        return self._prediction
