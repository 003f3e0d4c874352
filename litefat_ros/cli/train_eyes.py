"""`litefat train-eyes`: train the eye model, and write it unless it is worse on held-out people."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from litefat_ros.cli.argument_types import parse_non_negative_int, parse_positive_int
from litefat_ros.cli.shared_arguments import add_config_argument, add_fps_argument
from litefat_ros.errors import DataError, ModelError
from litefat_ros.file_io import check_outputs_are_not_inputs, write_atomically

if TYPE_CHECKING:
    from litefat_ros.datasets.dataset import Dataset

SUMMARY = "train the eye network"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data",
        type=Path,
        metavar="DATA",
        help="a CSV of labels or verdicts, a dataset directory, or the corpus",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE")
    initial_weights = parser.add_mutually_exclusive_group()
    initial_weights.add_argument(
        "--init", default="", metavar="FILE", help="the eye model to start from (default: the one in use)"
    )
    initial_weights.add_argument(
        "--from-scratch", action="store_true", help="start from random weights (the default for the corpus)"
    )
    parser.add_argument(
        "--fold",
        type=parse_non_negative_int,
        help="hold out the people of this fold (default: 0, or nobody in the corpus)",
    )
    parser.add_argument("--folds", type=parse_positive_int, default=3)
    parser.add_argument(
        "--steps",
        type=parse_positive_int,
        help="the number of batches of 128 eye patches (default: 500, or 14000 from scratch)",
    )
    parser.add_argument("--seed", type=parse_non_negative_int, default=0)
    parser.add_argument(
        "--force", action="store_true", help="write the model even if it is worse, or cannot be compared"
    )
    add_fps_argument(parser)
    add_config_argument(parser)


def run_command(arguments: Namespace) -> int:
    from litefat_ros.datasets.corpus import is_corpus
    from litefat_ros.datasets.provenance import find_seen_people
    from litefat_ros.evaluation.closures import score_closures
    from litefat_ros.perception.models.eye_model_file import EyeModelFile
    from litefat_ros.settings.file import load_command_settings
    from litefat_ros.training.eyes.run import EyeTrainingConfig, train_eye_model

    settings = load_command_settings(arguments.config)
    settings = replace(settings, eye_model=arguments.init or settings.eye_model)
    previous_model, uses_corpus = EyeModelFile.load(settings.eye_model), is_corpus(arguments.data)
    datasets, held_out_people = _load_datasets(arguments, uses_corpus)
    samples = [sample for dataset in datasets for sample in dataset.samples]
    input_paths = [arguments.data, arguments.config, *(sample.path for sample in samples)]
    check_outputs_are_not_inputs([arguments.out], list(filter(None, input_paths)))
    test_samples = [
        sample
        for sample in samples
        if sample.person in held_out_people and (sample.events is not None or sample.verdicts)
    ]
    is_from_scratch = arguments.from_scratch or (uses_corpus and not arguments.init)
    config = EyeTrainingConfig(
        None if is_from_scratch else previous_model, arguments.steps, arguments.seed, uses_corpus
    )

    # Entered before training, so that an unwritable --out fails at once.
    with write_atomically(arguments.out) as temporary_path:
        previous_score = score_closures(test_samples, settings)
        if not (previous_score.closure_count or uses_corpus or arguments.force):
            raise DataError(
                "no held-out person has a closure that is due a warning, so the new model cannot be checked: "
                "label closures of at least two people, choose another --fold, or pass --force"
            )
        if test_samples:
            test_people = {sample.person for sample in test_samples}
            print(f"held out: {', '.join(sorted(test_people))}")
            seen_people = {
                name for dataset in datasets for name in find_seen_people(previous_model.sources, dataset)
            }
            if seen_count := len(seen_people & test_people):
                print(f"Training overlap: the previous model may have been trained on {seen_count} of them.")
            print(f"before: {previous_score.format_text()}", flush=True)
        model = train_eye_model(datasets, held_out_people, config, settings)
        model.save(temporary_path)
        if test_samples:
            score = score_closures(test_samples, replace(settings, eye_model=str(temporary_path)))
            print(f"after: {score.format_text()}")
            if (regression := score.describe_regression(previous_score)) and not arguments.force:
                raise ModelError(
                    f"{arguments.out} is not written: the new model {regression}; pass --force to write it"
                )
    print(f"{arguments.out}: eye model {model.fingerprint}; {len(held_out_people)} people are held out")
    return 0


def _load_datasets(arguments: Namespace, uses_corpus: bool) -> tuple[list[Dataset], set[str]]:
    """Return the datasets and the held-out people."""
    from litefat_ros.training.eyes import splits

    fold, fold_count = arguments.fold, arguments.folds
    if uses_corpus:
        datasets = splits.load_corpus_datasets(arguments.data)
        return datasets, set() if fold is None else splits.select_corpus_people(datasets, fold, fold_count)
    dataset = splits.load_user_dataset(arguments.data, arguments.fps)
    return [dataset], splits.select_user_people(dataset, fold or 0, fold_count)
