"""The entry point of `litefat`: dispatch to a command's module, and convert errors to exit statuses."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence

from litefat_ros.cli import ablate, analyze, check, evaluate, export, models, review, train, train_eyes
from litefat_ros.errors import get_user_message
from litefat_ros.file_io import sanitize_filename

# Each module has SUMMARY, add_arguments(parser) and run_command(arguments), which returns the exit status.
# It imports its dependencies only when it runs, so that `--help` is instant and needs no extra.
_COMMAND_MODULES = {
    "analyze": analyze,
    "review": review,
    "check": check,
    "models": models,
    "train-eyes": train_eyes,
    "train": train,
    "export": export,
    "evaluate": evaluate,
    "ablate": ablate,
}
_MODULES_BY_EXTRA = {
    "train": {
        "torch",
        "torchvision",
        "timm",
        "litert_torch",
        "safetensors",
        "sklearn",
        "scipy",
        "matplotlib",
        "tabulate",
    },
    "fleet": {"dask", "distributed"},
    "review": {"flask", "waitress", "werkzeug"},
}
_ENVIRONMENT_DEFAULTS = {
    "OPENBLAS_NUM_THREADS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TF_CPP_MIN_LOG_LEVEL": "2",
}


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("litefat", description="A driver monitor built on LiteFat.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in _COMMAND_MODULES.items():
        subparser = subparsers.add_parser(
            name, help=module.SUMMARY, description=module.SUMMARY.capitalize() + "."
        )
        module.add_arguments(subparser)
        subparser.set_defaults(run_command=module.run_command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _build_parser().parse_args(argv)
    for name, value in _ENVIRONMENT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    # SIGTERM raises SystemExit, which unwinds the stack and so removes incomplete output files.
    previous_handler = signal.signal(signal.SIGTERM, lambda signal_number, _: sys.exit(128 + signal_number))
    try:
        return arguments.run_command(arguments)
    except ModuleNotFoundError as error:
        extras = [extra for extra, modules in _MODULES_BY_EXTRA.items() if error.name in modules]
        if not extras:
            raise
        error_message = (
            f"this command needs the `{extras[0]}` extra ({error.name} is missing): "
            f'in a clone, run pip install ".[{extras[0]}]"'
        )
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as error:
        if not (error_message := get_user_message(error)):
            raise
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
    print(f"litefat: {sanitize_filename(error_message)}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
