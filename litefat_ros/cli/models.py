"""`litefat models`: download the face and hand networks."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

SUMMARY = "download the face and hand networks in advance"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--dir", type=Path, help="the output directory (default: the user's cache)")


def run_command(arguments: Namespace) -> int:
    from litefat_ros.perception.models.downloads import download_networks, get_default_directory

    output_directory = arguments.dir or get_default_directory()
    download_networks(output_directory)
    print(output_directory)
    return 0
