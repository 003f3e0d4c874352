"""`litefat train`: train the activity model, or resume its training."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from litefat_ros.cli.argument_types import parse_non_negative_int
from litefat_ros.cli.shared_arguments import add_dataset_arguments, add_training_arguments
from litefat_ros.errors import DataError

SUMMARY = "train a model, or resume its training"


def add_arguments(parser: ArgumentParser) -> None:
    add_dataset_arguments(parser)
    add_training_arguments(parser, extra_presets=("finetune",), extra_splits=("none",))
    parser.add_argument(
        "--fold",
        type=parse_non_negative_int,
        help="the held-out fold (default: the first that keeps every class in the training set)",
    )
    parser.add_argument("--seed", type=parse_non_negative_int, default=0)
    parser.add_argument("--variant", default="litefat", help="an ablation, such as no_tcn")
    parser.add_argument(
        "--binary", action="store_true", help="classify as yawning or normal; talking counts as normal"
    )
    parser.add_argument(
        "--init",
        default="",
        metavar="FILE",
        help="a checkpoint or model with the initial weights (default for finetune: the shipped model)",
    )


def run_command(arguments: Namespace) -> int:
    from litefat_ros.cli.training_inputs import load_training_dataset, select_configs
    from litefat_ros.datasets.splits import find_first_usable_split, make_split
    from litefat_ros.training.checkpoint import Checkpoint
    from litefat_ros.training.config import replace_options
    from litefat_ros.training.run import CHECKPOINT_FILE_NAME, select_device, train_model

    variant, seed = arguments.variant, arguments.seed
    config = select_configs(arguments.preset, arguments.epochs, [variant], include_baselines=False)[variant]
    config = replace_options(replace(config, seed=seed), binary=arguments.binary or config.options.binary)
    is_fine_tuning = arguments.init or arguments.preset == "finetune"
    if is_fine_tuning and variant not in ("litefat", "binary"):
        raise DataError(f"--variant={variant} cannot be fine-tuned from another model: omit --variant")
    initial_checkpoint = Checkpoint.load(arguments.init) if is_fine_tuning else None
    dataset = load_training_dataset(arguments.data, arguments.labels, arguments.fps)
    clips = dataset.split_into_clips()
    if arguments.fold is None:
        split = find_first_usable_split(clips, arguments.split, seed, arguments.folds, config.options.binary)
    else:
        split = make_split(clips, arguments.split, seed, arguments.fold, arguments.folds)
    device = select_device(arguments.device)
    checkpoint = train_model(dataset, split, config, arguments.out, initial_checkpoint, device)
    losses = checkpoint.progress["losses"]
    print(
        f"{arguments.out / CHECKPOINT_FILE_NAME}: {len(losses)} epochs on {len(split.train)} clips, "
        f"loss {losses[-1]:.4f}; {len(split.test)} clips are held out in {arguments.out / 'split.json'}"
    )
    return 0
