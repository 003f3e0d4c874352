"""`play_bag BAG RATE`, for replay.launch.py: run `ros2 bag play` without a monitor's output topics."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path

from litefat_ros.errors import LitefatError, RecordingError
from litefat_ros.messages import DRIVER_STATE
from litefat_ros.recordings.readers.bag import BagReader

CLOCK_HZ = 40


def build_play_command(bag_path: Path, rate: str) -> list[str]:
    """List the topics to play explicitly, because Humble's player has no option to exclude topics."""
    with ExitStack() as stack:
        recorded_topics = BagReader(bag_path, stack).topics
    topics = [
        topic
        for topic, message_type in sorted(recorded_topics.items())
        if message_type != DRIVER_STATE
        and topic != "/clock"
        and not topic.endswith("/driver_monitor/overlay")
    ]
    if not topics:
        raise RecordingError(
            f"{bag_path} contains only topics that a monitor published: use `litefat analyze` instead"
        )
    # `resume_player` starts the playback. Humble's player would advance /clock during a `--delay`.
    timing_arguments = "--rate", rate, "--start-paused", "--clock", str(CLOCK_HZ)
    return [
        "ros2",
        "bag",
        "play",
        str(bag_path),
        *timing_arguments,
        "--disable-keyboard-controls",
        "--topics",
        *topics,
    ]


def main() -> int:
    try:
        os.execvp("ros2", build_play_command(Path(sys.argv[1]).expanduser().absolute(), sys.argv[2]))
    except LitefatError as error:
        print(f"litefat: {error}", file=sys.stderr)
    return 1
