"""Accuracy of the shipped LiteFat training configuration on held-out people, compared with the peer."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from benchmarks.common import DATA_DIRECTORY, Frames, print_table, read_frames
from benchmarks.unseen import FOLD_DIRECTORIES, SystemUnderTest, start_systems
from litefat_ros.datasets.cabins import read_cabins
from litefat_ros.datasets.dataset import NORMAL, TALKING, YAWNING, Clip, Dataset, Sample, find_runs
from litefat_ros.datasets.loader import load_dataset
from litefat_ros.datasets.splits import get_unique_samples, load_test_clips
from litefat_ros.evaluation.activity import ClipPredictions
from litefat_ros.evaluation.alerts import AlertScore, score_alerts
from litefat_ros.evaluation.matching import match_events
from litefat_ros.evaluation.timeline import ActivityTimeline
from litefat_ros.measurements import FaceMeasurement
from litefat_ros.perception.face.geometry import compute_mouth_aspect_ratio
from litefat_ros.policy.signals.yawns import YawnDetector
from litefat_ros.settings import Settings
from litefat_ros.state import Activity, DriverState
from litefat_ros.training.checkpoint import Checkpoint
from litefat_ros.training.config import SHIPPED_CONFIG
from litefat_ros.training.data.sequences import LabeledSequence
from litefat_ros.training.data.synthesis import SequenceSynthesizer
from litefat_ros.training.timelines import predict_sequence_timeline
from litefat_ros.training.trainer import load_training_features

# Each variant's degradation condition, and the frame rate to which it is subsampled.
VIDEO_VARIANTS = {
    "as recorded": ("clean", 30),
    "grey, dark and noisy": ("grey+dark", 30),
    "320 pixels wide, mirrored": ("small+mirrored", 30),
    "5 fps": ("clean", 5),
}
MIN_TALKING_DURATION_S = 0.5


def _read_sample_frames(sample: Sample, condition: str = "clean", fps: int = 30) -> Frames:
    if sample.is_still:
        return islice(sample.read_frames(61), 0, None, 3)
    (_, _), (period_s, _) = islice(sample.read_frames(0), 2)
    return read_frames(sample.path, condition, max(round(1 / period_s / fps), 1))


def _score_yawns(
    systems: dict[str, SystemUnderTest], samples: list[Sample], condition: str, fps: int
) -> list[str]:
    totals = dict.fromkeys(systems, AlertScore())
    for sample in samples:
        frames = list(_read_sample_frames(sample, condition, fps))
        for name, run_system in systems.items():
            totals[name] += score_alerts(sample.events or (), run_system(sample, frames), Settings())
    reports = (total.build_report() for total in totals.values())
    return [
        "{found}/{due}, {} false".format(report["false_yawns"], **report["yawning"]) for report in reports
    ]


def has_talking_interval(states: list[DriverState]) -> bool:
    intervals = ActivityTimeline.from_states(states).get_intervals(Activity.TALKING)
    return any(end_s - start_s >= MIN_TALKING_DURATION_S for start_s, end_s in intervals)


def _get_most_common_activity(timeline: ActivityTimeline, clip: Clip) -> Activity:
    """Return the most common activity in the second half of `clip`, which `litefat evaluate` scores."""
    midpoint_s = (clip.segment.start_s + clip.segment.end_s) / 2
    activities = timeline.activity[
        (timeline.times_s >= midpoint_s) & (timeline.times_s <= clip.segment.end_s)
    ]
    return Activity(Counter(activities.tolist()).most_common(1)[0][0])


def _score_real_recordings(systems: dict[str, SystemUnderTest], dataset: Dataset) -> list[list[str]]:
    def select_samples(*directory_names: str) -> list[Sample]:
        return [sample for sample in dataset.samples if sample.path.parent.name in directory_names]

    cabins = [
        sample for sample in read_cabins(DATA_DIRECTORY / "cabins").samples if sample.events is not None
    ]
    rows = [
        [f"Yawns in {directory_name}, {variant_name}", *_score_yawns(systems, samples, *variant)]
        for directory_name, samples in (("drives/", select_samples("drives")), ("cabins/", cabins))
        for variant_name, variant in VIDEO_VARIANTS.items()
    ]
    states_per_system = [
        {sample: run_system(sample, _read_sample_frames(sample)) for sample in dataset.samples}
        for run_system in systems.values()
    ]
    for directory_name in ("talking", "blinks", "poses"):
        detections_per_system = (
            [has_talking_interval(states[sample]) for sample in select_samples(directory_name)]
            for states in states_per_system
        )
        rows.append(
            [
                f"`talking` for 0.5 s in {directory_name}/",
                *(f"{detections.count(True)}/{len(detections)}" for detections in detections_per_system),
            ]
        )
    yawn_free_samples = select_samples("talking", "blinks", "poses")
    yawn_counts = (
        sum(states[sample][-1].yawn_count for sample in yawn_free_samples) for states in states_per_system
    )
    rows.append(["Yawns in those three directories", *map(str, yawn_counts)])
    timelines_per_system = [
        {sample: ActivityTimeline.from_states(sample_states) for sample, sample_states in states.items()}
        for states in states_per_system
    ]
    activities = {NORMAL: Activity.NORMAL, TALKING: Activity.TALKING, YAWNING: Activity.YAWNING}
    clips = [clip for clip in dataset.split_into_clips() if clip.segment.label in activities]
    is_correct_per_system = (
        [
            _get_most_common_activity(timelines[clip.sample], clip) is activities[clip.segment.label]
            for clip in clips
        ]
        for timelines in timelines_per_system
    )
    predictions = ClipPredictions.from_timelines(clips, timelines_per_system[0], binary=False)
    argmax_accuracy = predictions.compute_metrics()["accuracy"]
    return [
        *rows,
        [
            f"Three-class accuracy of `activity`, {len(clips)} clips and stills",
            *(f"{np.mean(is_correct):.3f}" for is_correct in is_correct_per_system),
        ],
        ["Accuracy of the most probable class, as in `litefat evaluate`", f"{argmax_accuracy:.3f}"],
    ]


def _detect_yawn_times(timeline: ActivityTimeline, sequence: LabeledSequence) -> Iterator[float]:
    """Yield the times at which the monitor would increment `yawn_count`."""
    detector, yawn_count, settings = YawnDetector(), 0, Settings()
    with np.errstate(invalid="ignore"):
        aspect_ratios = np.nan_to_num(compute_mouth_aspect_ratio(sequence.landmarks))
    for now_s, activity, aspect_ratio in zip(timeline.times_s, timeline.activity, aspect_ratios, strict=True):
        measurement = FaceMeasurement(mouth_aspect_ratio=aspect_ratio, activity=Activity(activity))
        previous_count, yawn_count = yawn_count, detector.update(now_s, measurement, settings).total_count
        if yawn_count > previous_count:
            yield now_s


def _score_synthetic_sequences(dataset: Dataset, conditions: tuple[str, ...]) -> list[str]:
    """Score one hour of sequences per fold, synthesized from that fold's held-out people."""
    period_s, rng = SHIPPED_CONFIG.options.period_s, np.random.default_rng(0)
    true_positive_count, event_count, false_positive_count, labels_and_predictions = 0, 0, 0, []
    for directory in FOLD_DIRECTORIES:
        clips = [
            clip for clip in load_test_clips(directory / "split.json", dataset) if clip.sample.is_trainable
        ]
        features = {
            sample: {condition: features_by_condition[condition] for condition in conditions}
            for sample, features_by_condition in load_training_features(SHIPPED_CONFIG, clips).items()
        }
        synthesizer = SequenceSynthesizer(
            get_unique_samples(clips), features, dataset.yawn_profiles, period_s
        )
        model = Checkpoint.load(directory.with_suffix(".litefat")).build_model()
        for _ in range(120):
            sequence = synthesizer.sample_sequence(rng, 30.0, cold_start=False)
            timeline = predict_sequence_timeline(model, sequence, period_s)
            is_yawning = sequence.labels & YAWNING > 0
            yawns = [
                (start * period_s, end * period_s)
                for start, end in find_runs(is_yawning)
                if is_yawning[start]
            ]
            detection_times_s = list(_detect_yawn_times(timeline, sequence))
            false_positive_count += len(match_events(yawns, detection_times_s)[1])
            complete_yawns = [interval for interval in yawns if interval[1] < 30.0]
            true_positive_count += len(match_events(complete_yawns, detection_times_s)[0])
            event_count += len(complete_yawns)
            labels_and_predictions.append(np.c_[sequence.labels, timeline.activity == Activity.TALKING])
    labels, is_predicted_talking = np.concatenate(labels_and_predictions).T
    return [
        f"{true_positive_count}/{event_count}, {false_positive_count} false",
        *(f"{is_predicted_talking[labels == label].mean():.1%}" for label in (TALKING, NORMAL)),
    ]


def main() -> None:
    dataset = load_dataset(DATA_DIRECTORY)
    with start_systems() as systems:
        rows = _score_real_recordings(systems, dataset)
        print_table("Real recordings of held-out people", ["Metric", *systems], rows)
    print_table(
        "Synthetic sequences of held-out people",
        ["Video", "Yawns", "Speech classified as `talking`", "Other time classified as `talking`"],
        [
            ["Clean", *_score_synthetic_sequences(dataset, ("clean",))],
            ["All training conditions", *_score_synthetic_sequences(dataset, SHIPPED_CONFIG.conditions)],
        ],
    )


if __name__ == "__main__":
    main()
