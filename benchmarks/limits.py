"""Accuracy at increasing levels of image degradation, with the `litefat check` metric at each level."""

from collections import Counter, defaultdict
from functools import partial
from statistics import median

import cv2
import numpy as np

from benchmarks import scores
from benchmarks.common import DATA_DIRECTORY, ImageTransform, print_table
from benchmarks.eyes import classify_sleep_outcomes
from benchmarks.sleepers import SleepSequence, select_untuned_samples
from benchmarks.unseen import get_held_out_monitor
from litefat_ros.camera.image import LazyImage
from litefat_ros.camera_check.image_quality import ImageQuality, ImageQualityWindow
from litefat_ros.datasets.cabins import read_cabins
from litefat_ros.datasets.corpus import read_corpus
from litefat_ros.monitor import Monitor
from litefat_ros.perception.tracking.tracker import FaceTracker
from litefat_ros.state import DriverState, Eyes
from litefat_ros.training.data.conditions import darken_image

NOISE_SIGMA = 3.0  # grey levels
_RNG = np.random.default_rng(0)


def _scale_image(factor: float, image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def _blur_image(sigma_px: float, image: np.ndarray) -> np.ndarray:
    return darken_image(cv2.GaussianBlur(image, (0, 0), sigma_px), _RNG, 1.0, NOISE_SIGMA / 2)


def _apply_gain(gain: float, image: np.ndarray) -> np.ndarray:
    return darken_image(image, _RNG, gain, NOISE_SIGMA)


# Each level is (name of the affected image quality metric or "fps", image transform, frame stride).
DEGRADATION_LEVELS: list[tuple[str, ImageTransform, int]] = [
    *(("face_width_px", partial(_scale_image, factor), 1) for factor in (1.0, 0.35, 0.25, 0.18, 0.13)),
    *(("sharpness", partial(_blur_image, sigma_px), 1) for sigma_px in (2.0, 3.0, 4.0, 5.0, 6.0)),
    *(("brightness", partial(_apply_gain, gain), 1) for gain in (0.2, 0.12, 0.07)),
    *(("saturated_fraction", partial(_apply_gain, gain), 1) for gain in (1.6, 2.4, 3.2, 5.0)),
    *(("fps", partial(_scale_image, 1.0), stride) for stride in (2, 3, 4, 6)),
]


def _run_with_transform(
    monitor: Monitor,
    frames: list[tuple[float, np.ndarray]],
    transform: ImageTransform,
    quality_window: ImageQualityWindow,
) -> list[DriverState]:
    monitor.reset()
    results = [
        monitor.process_frame(LazyImage(transform(image)), now_s, arrival_s=now_s) for now_s, image in frames
    ]
    for result in results:
        quality_window.add_result(result)
    return [result.state for result in results]


def _benchmark_face_angles() -> None:
    is_correct_by_angle: dict[int, list[bool]] = defaultdict(list)
    for sample in read_cabins(DATA_DIRECTORY / "cabins").samples:
        monitor, open_times_s = (
            get_held_out_monitor(sample),
            {round(frame.time_s, 1) for frame in sample.eye_frames if frame.label == "open"},
        )
        monitor.reset()
        for now_s, image in sample.read_frames(0) if open_times_s else ():
            result = monitor.process_frame(lazy_image := LazyImage(image), now_s, arrival_s=now_s)
            if result.driver and round(now_s, 1) in open_times_s:
                angle_deg = ImageQuality.from_frame(lazy_image, result.driver, result.state.eyes).angle_deg
                is_correct_by_angle[int(angle_deg // 10) * 10].append(result.state.eyes is Eyes.OPEN)
    rows = [
        [f"{min_deg} to {min_deg + 10}", len(is_correct), f"{np.mean(is_correct):.0%}"]
        for min_deg, is_correct in sorted(is_correct_by_angle.items())
    ]
    print_table("Open eyes in infrared", ["Degrees from the camera", "Frames", "Classified as open"], rows)


def main() -> None:
    _benchmark_face_angles()
    monitor, tracker = Monitor(), FaceTracker()
    blink_samples = [
        sample for sample in read_corpus(DATA_DIRECTORY).samples if sample.path.parent.name == "blinks"
    ]
    samples = select_untuned_samples(blink_samples)[::2]
    metric_values, runs = defaultdict(list), defaultdict(list)
    outcome_counts: dict[int, Counter[str]] = defaultdict(Counter)
    for sample in samples:
        awake_frames, sleep_frames = (
            list(sample.read_frames(0)),
            list(SleepSequence.from_video(sample.path, tracker).generate_frames(lambda image, *_: image)),
        )
        for level, (metric_name, transform, stride) in enumerate(DEGRADATION_LEVELS):
            quality_window = ImageQualityWindow(0.5, 10)
            runs[level].append(
                scores.states_to_run(
                    _run_with_transform(monitor, awake_frames[::stride], transform, quality_window)
                )
            )
            if len(quality_window):
                metric_values[level].append(
                    1 / awake_frames[stride][0]
                    if metric_name == "fps"
                    else getattr(quality_window.compute_median(), metric_name)
                )
            outcome_counts[level].update(
                classify_sleep_outcomes(
                    _run_with_transform(monitor, sleep_frames[::stride], transform, quality_window)
                )
            )
    rows = [
        [
            metric_name,
            f"{median(metric_values[level]):.2f}" if metric_values[level] else "no face",
            scores.format_blink_f1([sample.path for sample in samples], runs[level]),
            outcome_counts[level]["warned"],
            outcome_counts[level]["missed"],
            outcome_counts[level]["false_alert"],
        ]
        for level, (metric_name, _, _) in enumerate(DEGRADATION_LEVELS)
    ]
    print_table(
        f"{len(samples)} clips of blinks/",
        [
            "Metric",
            "Median",
            "Blink F1",
            "Sleep sequences warned",
            "`open` with no alert",
            "Warned while awake",
        ],
        rows,
    )


if __name__ == "__main__":
    main()
