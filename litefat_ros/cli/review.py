"""`litefat review`: serve the results of `litefat analyze` to a browser on this computer."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from litefat_ros.cli.argument_types import parse_non_negative_int

SUMMARY = "confirm or reject a fleet's alerts in a browser"
MAX_PORT = 65535


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "results", type=Path, metavar="RESULTS", help="a directory that `litefat analyze` wrote"
    )
    parser.add_argument(
        "--port", type=_parse_port, default=0, metavar="N", help="the port on 127.0.0.1 (default: a free one)"
    )


def run_command(arguments: Namespace) -> int:
    from litefat_ros.review.server import serve_results  # needs the `review` extra

    serve_results(arguments.results, arguments.port)
    return 0


def _parse_port(text: str) -> int:
    if (port := parse_non_negative_int(text)) > MAX_PORT:
        raise ArgumentTypeError(f"{port} is above the highest port, {MAX_PORT}")
    return port
