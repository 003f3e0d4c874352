"""`litefat ablate`: train and score the paper's ablations and baselines."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from litefat_ros.cli.argument_types import parse_non_negative_int, parse_positive_int
from litefat_ros.cli.shared_arguments import add_dataset_arguments, add_training_arguments
from litefat_ros.file_io import write_atomically, write_json

if TYPE_CHECKING:
    from litefat_ros.datasets.dataset import Clip

SUMMARY = "run the paper's ablations and baselines"


def add_arguments(parser: ArgumentParser) -> None:
    add_dataset_arguments(parser)
    add_training_arguments(parser)
    parser.add_argument("--seeds", type=parse_positive_int, default=3)
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="run only these variants")
    parser.add_argument(
        "--stills",
        type=parse_non_negative_int,
        metavar="N",
        help="train on at most N still images per person and class",
    )


def run_command(arguments: Namespace) -> int:
    from litefat_ros.cli.training_inputs import load_training_dataset, select_configs
    from litefat_ros.datasets.splits import make_split
    from litefat_ros.training.ablate import run_ablations
    from litefat_ros.training.ablation_report import format_report
    from litefat_ros.training.run import select_device

    configs = select_configs(arguments.preset, arguments.epochs, arguments.only, include_baselines=True)
    dataset, fold_count = (
        load_training_dataset(arguments.data, arguments.labels, arguments.fps),
        arguments.folds,
    )
    splits = [
        make_split(
            dataset.split_into_clips(), arguments.split, seed // fold_count, seed % fold_count, fold_count
        )
        for seed in range(arguments.seeds)
    ]
    splits = [replace(split, train=_limit_stills(split.train, arguments.stills)) for split in splits]
    results = run_ablations(dataset, splits, configs, arguments.out, select_device(arguments.device))
    write_json(arguments.out / "ablations.json", results)
    with write_atomically(arguments.out / "report.md") as temporary_path:
        temporary_path.write_text(format_report(results), "utf-8")
    print(arguments.out / "report.md")
    return 0


def _limit_stills(clips: list["Clip"], max_still_count: int | None) -> list["Clip"]:
    """Keep all video clips, and the first `max_still_count` stills per person and class (None: all)."""
    still_counts: Counter[tuple[str, int]] = Counter()
    kept_clips = []
    for clip in clips:
        key = clip.sample.person, clip.segment.label
        if clip.sample.is_still:
            still_counts[key] += 1
        if max_still_count is None or not clip.sample.is_still or still_counts[key] <= max_still_count:
            kept_clips.append(clip)
    return kept_clips
