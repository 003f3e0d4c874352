"""`litefat evaluate`: run `Monitor` on labelled recordings, through its public interface, and score it.

Torch is imported only to export a checkpoint and to draw the figures.
"""

from __future__ import annotations

import sys
import tempfile
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from litefat_ros.cli.shared_arguments import add_config_argument, add_dataset_arguments
from litefat_ros.errors import DataError
from litefat_ros.file_io import sanitize_filename, write_json

if TYPE_CHECKING:
    from litefat_ros.datasets.dataset import Clip, Dataset, Sample
    from litefat_ros.evaluation.activity import ClipPredictions, TimelinesBySample
    from litefat_ros.monitor import Monitor
    from litefat_ros.settings import Settings

SUMMARY = "score the monitor on labelled recordings"


def add_arguments(parser: ArgumentParser) -> None:
    add_dataset_arguments(parser)
    parser.add_argument(
        "--model",
        default="",
        metavar="FILE",
        help="a checkpoint or a model file (default: the shipped model)",
    )
    parser.add_argument(
        "--split", type=Path, metavar="FILE", help="score only the clips that this split.json holds out"
    )
    add_config_argument(parser)


def run_command(arguments: Namespace) -> int:
    with tempfile.TemporaryDirectory() as directory:
        return _evaluate_dataset(arguments, Path(directory))


def _evaluate_dataset(arguments: Namespace, temporary_directory: Path) -> int:
    from tqdm import tqdm

    from litefat_ros.datasets.dataset import MIN_CLIP_DURATION_S
    from litefat_ros.datasets.loader import load_dataset
    from litefat_ros.datasets.splits import get_unique_samples, load_test_clips
    from litefat_ros.evaluation.activity import METRIC_NAMES, ClipPredictions
    from litefat_ros.evaluation.metrics import MetricsAccumulator, format_report
    from litefat_ros.evaluation.replay import compute_states
    from litefat_ros.evaluation.timeline import ActivityTimeline
    from litefat_ros.settings.file import load_command_settings

    dataset = load_dataset(arguments.data, arguments.labels, arguments.fps)
    sys.stderr.writelines(f"{warning}\n" for warning in dataset.warnings)
    clips = load_test_clips(arguments.split, dataset) if arguments.split else dataset.split_into_clips()
    samples = get_unique_samples(clips)
    if not arguments.split:
        event_samples = [
            sample
            for sample in dataset.samples
            if sample.events is not None or sample.eye_frames or sample.verdicts
        ]
        samples = list(dict.fromkeys(samples + event_samples))
    if not samples:
        raise DataError(
            f"{arguments.data} labels no event and no segment of at least {MIN_CLIP_DURATION_S:g} s"
        )
    settings = load_command_settings(arguments.config, arguments.model)
    monitor = _create_monitor(settings, temporary_directory)

    accumulator, timelines = MetricsAccumulator(dataset.root, settings), {}
    read_errors: list[str] = []
    for sample in tqdm(samples, "recordings", disable=None):
        states = compute_states(sample, monitor, read_errors)
        accumulator.add_recording(sample, states)
        if sample.segments:
            timelines[sample] = ActivityTimeline.from_states(states)
    metrics = accumulator.build_report() | _build_provenance(monitor, dataset, samples)
    binary = monitor.model.description.options.binary
    if clips:
        metrics |= _compute_class_metrics(clips, timelines, binary)
        unseen_clips = [clip for clip in clips if clip.sample.person not in metrics["people_not_unseen"]]
        if unseen_clips and not metrics["unseen"]:
            metrics["unseen_people_only"] = _compute_class_metrics(unseen_clips, timelines, binary)
    metrics["left_out"] = [*metrics["left_out"], *read_errors]
    write_json(arguments.out / "metrics.json", metrics)
    if clips:
        print("  ".join(f"{name} {metrics[name]:.3f}" for name in METRIC_NAMES))
        _write_figures(
            arguments.out, ClipPredictions.from_timelines(clips, timelines, binary), settings.model
        )
    sys.stdout.writelines(f"{line}\n" for line in format_report(metrics))
    if seen_people := metrics["people_not_unseen"]:
        print(f"Training overlap: the networks may have been trained on {len(seen_people)} of these people.")
    sys.stderr.writelines(f"litefat: {sanitize_filename(message)}\n" for message in read_errors)
    return 1 if read_errors else 0


def _create_monitor(settings: Settings, temporary_directory: Path) -> Monitor:
    """If `settings.model` is a checkpoint, export it first, so that the deployed form is scored."""
    from litefat_ros.monitor import Monitor
    from litefat_ros.perception.models.activity_model_file import CHECKPOINT_SUFFIX

    if not settings.model.endswith(CHECKPOINT_SUFFIX):
        return Monitor(settings)
    from litefat_ros.training.checkpoint import Checkpoint
    from litefat_ros.training.export import export_checkpoint

    model_path = temporary_directory / "model.litefat"
    export_checkpoint(Checkpoint.load(settings.model)).save(model_path)
    return Monitor(replace(settings, model=str(model_path)))


def _build_provenance(monitor: Monitor, dataset: Dataset, samples: list[Sample]) -> dict[str, Any]:
    from litefat_ros.datasets.provenance import find_seen_people

    training_sources = monitor.model.description.sources
    seen_people = find_seen_people([*training_sources, *monitor.eye_model.sources], dataset) & {
        sample.person for sample in samples
    }
    return {
        "unseen": not seen_people,
        "people_not_unseen": sorted(seen_people),
        "model": monitor.model.fingerprint,
        "eye_model": monitor.eye_model.fingerprint,
        "training_sources": [source["name"] for source in training_sources],
        "left_out": dataset.warnings,
    }


def _compute_class_metrics(clips: list[Clip], timelines: TimelinesBySample, binary: bool) -> dict[str, Any]:
    from litefat_ros.evaluation.activity import ClipPredictions, score_yawn_events

    return {
        **ClipPredictions.from_timelines(clips, timelines, binary).build_report(),
        "yawning_or_not": ClipPredictions.from_timelines(clips, timelines, binary=True).build_report(),
        "yawn_events": score_yawn_events(clips, timelines),
    }


def _write_figures(output_directory: Path, predictions: ClipPredictions, model_path: str) -> None:
    try:
        from litefat_ros.training.checkpoint import Checkpoint
        from litefat_ros.training.figures import save_figures
    except ImportError:
        print("The figures are skipped: they need the `train` extra.", file=sys.stderr)
    else:
        save_figures(output_directory, predictions, Checkpoint.load(model_path).build_model())
