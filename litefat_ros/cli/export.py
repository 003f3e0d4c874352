"""`litefat export`: convert a checkpoint to a model file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from litefat_ros.file_io import check_outputs_are_not_inputs

SUMMARY = "convert a checkpoint to a model file"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, metavar="RUN", help="a run's directory, or a checkpoint")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE")


def run_command(arguments: Namespace) -> int:
    from litefat_ros.training.checkpoint import Checkpoint
    from litefat_ros.training.export import export_checkpoint
    from litefat_ros.training.run import CHECKPOINT_FILE_NAME

    checkpoint_path = arguments.checkpoint
    if checkpoint_path.is_dir():
        checkpoint_path /= CHECKPOINT_FILE_NAME
    check_outputs_are_not_inputs([arguments.out], [checkpoint_path])
    model = export_checkpoint(Checkpoint.load(checkpoint_path))
    model.save(arguments.out)
    print(f"{arguments.out}: model {model.fingerprint}, checked against torch")
    return 0
