"""The monitor's latency with and without the recorder, and the recorder's own CPU and memory.

`python -m benchmarks.recorder DATA [SECONDS]` sends raw images at 30 fps for that long (default: an hour) in
each of four runs, and requests a file every 30 s.
"""

import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from std_srvs.srv import Trigger

from benchmarks.common import DRIVE_PATHS, ROOT, print_table
from benchmarks.node import create_image_messages, initialize_ros, start_node

FPS, REQUEST_PERIOD_S = 30, 30
RECORDER_PATH = ROOT / "install" / "lib" / "litefat_ros" / "driver_recorder"


def measure_run(messages: list[Any], duration_s: float, has_recorder: bool) -> list[str]:
    with ExitStack() as stack:
        harness = stack.enter_context(start_node(messages[0]))
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        client, recorder = harness.node.create_client(Trigger, "driver_recorder/save"), None
        if has_recorder:
            namespace, parameter = f"__ns:={harness.node.get_namespace()}", f"output_directory:={directory}"
            recorder = psutil.Popen([RECORDER_PATH, "--ros-args", "-r", namespace, "-p", parameter])
            stack.callback(recorder.wait)
            stack.callback(recorder.terminate)
            client.wait_for_service()
        start_cpu_s = sum(recorder.cpu_times()[:2]) if recorder else 0.0
        start_time_s, latencies_s, memory_mb = time.monotonic(), [], []
        for index, message in enumerate(islice(cycle(messages), round(duration_s * FPS)), 1):
            harness.received_states.clear()
            harness.publish_image(message, start_time_s + index / FPS)
            latencies_s += [state.latency_s for state in harness.received_states]
            if recorder and index % FPS == 0:
                memory_mb.append(recorder.memory_info().rss / 1e6)
                if index % (FPS * REQUEST_PERIOD_S) == FPS * REQUEST_PERIOD_S // 2:
                    client.call_async(Trigger.Request())
        row = [f"{1000 * np.percentile(latencies_s, 99):.1f}", f"{len(latencies_s) / duration_s:.1f}"]
        if recorder:
            cpu_fraction = (sum(recorder.cpu_times()[:2]) - start_cpu_s) / duration_s
            row += [
                f"{cpu_fraction:.0%}",
                f"{max(memory_mb[: len(memory_mb) // 2]):.0f}",
                f"{max(memory_mb):.0f}",
            ]
        return row


def main() -> None:
    duration_s = float(sys.argv[2]) if len(sys.argv) > 2 else 3600.0
    initialize_ros()
    rows = []
    for name, is_1080p in (("640x480", False), ("1080p", True)):
        messages = create_image_messages(DRIVE_PATHS[0], is_1080p, use_jpeg=False, max_frame_count=150)
        rows += [
            [name, "yes" if has_recorder else "no", *measure_run(messages, duration_s, has_recorder)]
            for has_recorder in (False, True)
        ]
    headers = ["Images", "Recorder", "Monitor's p99 (ms)", "States a second", "Recorder's CPU (of a core)"]
    print_table(f"{duration_s:g} s per run", [*headers, "Its peak MB, first half", "Its peak MB"], rows)


if __name__ == "__main__":
    main()
