"""Runners for the two systems under test, and the video inputs that they share."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from tabulate import tabulate

from litefat_ros.camera.image import LazyImage
from litefat_ros.camera.image_messages import ImageDecoder
from litefat_ros.monitor import FrameResult, Monitor
from litefat_ros.recordings.readers.video import read_video
from litefat_ros.state import DriverState
from litefat_ros.training.data.conditions import degrade_image

ROOT = Path(__file__).resolve().parents[1]
DATA_DIRECTORY = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT.parent / "shared" / "data").resolve()
PEER_PYTHON, PEER_SCRIPT = ROOT / ".venv" / "peer" / "bin" / "python", ROOT / "benchmarks" / "peer.py"
DRIVE_PATHS = sorted(DATA_DIRECTORY.glob("drives/*.avi"))  # 640 x 480, 30 fps
WARM_UP_FRAME_COUNT = 10  # excluded from timing, because the peer loads its graph in the first frames

Frames = Iterable[tuple[float, np.ndarray]]
ImageTransform = Callable[[np.ndarray], np.ndarray]


class ClipRun(NamedTuple):
    """The state, in its JSON form, and the CPU time for each frame of one clip."""

    states: list[Any]
    cpu_times_s: list[float]

    def get_increment_times(self, counter_name: str) -> list[float]:
        """Return the stamps of the states in which the field `counter_name` increased."""
        return [
            current["stamp_s"]
            for previous, current in pairwise([{counter_name: 0}, *self.states])
            if current[counter_name] > previous[counter_name]
        ]


def get_peer_environment() -> dict[str, str]:
    """Return `os.environ` without this workspace's libraries, and with our programs' thread limit."""
    excluded_names = "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH", "_ROS_WHEELS_BOOTSTRAP_COMPLETE"
    return {name: value for name, value in os.environ.items() if name not in excluded_names} | {
        "PYTHONPATH": str(ROOT),
        "PYTHONDONTWRITEBYTECODE": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }


class PeerServer(subprocess.Popen[bytes]):
    """The peer in a subprocess, which returns one response per frame."""

    def __init__(self) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        command = [PEER_PYTHON, ROOT / "benchmarks" / "peer_server.py"]
        super().__init__(command, env=get_peer_environment(), **pipes)  # type: ignore[call-overload]

    def process_frames(self, frames: Frames, landmarks_only: bool = False) -> ClipRun:
        assert self.stdin and self.stdout
        responses = []
        for index, (stamp_s, image_bgr) in enumerate(frames):
            image_rgb = cv2.cvtColor(image_bgr, cv2.COLOR_BGR2RGB)
            pickle.dump(
                (index == 0, landmarks_only, stamp_s, image_rgb.shape, image_rgb.tobytes()), self.stdin
            )
            self.stdin.flush()
            responses.append(pickle.load(self.stdout))
        return ClipRun(*map(list, zip(*responses, strict=True)))


def run_peer(clips: Iterable[Frames], landmarks_only: bool = False) -> list[ClipRun]:
    with PeerServer() as peer:
        return [peer.process_frames(frames, landmarks_only) for frames in clips]


def run_monitor(monitor: Monitor, frames: Frames, use_jpeg: bool = False) -> ClipRun:
    """Reset `monitor` and process `frames`. `use_jpeg` encodes each, and decodes it as the node does."""
    monitor.reset()
    run, decoder, result = ClipRun([], []), ImageDecoder(), FrameResult(DriverState())
    for stamp_s, image_bgr in frames:
        hint = result.decode_hint
        image = decoder.decode(SimpleNamespace(data=encode_jpeg(image_bgr)), *hint) if use_jpeg else None
        start_time_s = time.process_time()
        result = monitor.process_frame(image or LazyImage.from_array(image_bgr), stamp_s, arrival_s=stamp_s)
        run.cpu_times_s.append(time.process_time() - start_time_s)
        run.states.append(result.state.as_dict())
    return run


def compute_mean_cpu_ms(runs: list[ClipRun]) -> float:
    return 1000 * float(np.mean([cpu_s for run in runs for cpu_s in run.cpu_times_s[WARM_UP_FRAME_COUNT:]]))


def read_frames(
    path: Path,
    condition: str = "clean",
    stride: int = 1,
    transform: ImageTransform = lambda image: image,
    seed: int = 1,
) -> Iterator[tuple[float, np.ndarray]]:
    rng = np.random.default_rng(seed)
    for index, frame in enumerate(read_video(path)):
        if index % stride == 0:
            yield frame.stamp_s, degrade_image(transform(frame.to_bgr()), condition, rng)


def _resize_and_pad(width: int, height: int, image: np.ndarray) -> np.ndarray:
    scale = min(width / image.shape[1], height / image.shape[0])
    image = cv2.resize(image, None, fx=scale, fy=scale)
    padding_y, padding_x = height - image.shape[0], width - image.shape[1]
    borders = padding_y // 2, padding_y - padding_y // 2, padding_x // 2, padding_x - padding_x // 2
    return cv2.copyMakeBorder(image, *borders, cv2.BORDER_REPLICATE)


resize_to_640x480 = partial(_resize_and_pad, 640, 480)
resize_to_720p = partial(_resize_and_pad, 1280, 720)
resize_to_1080p = partial(_resize_and_pad, 1920, 1080)


def encode_jpeg(image: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def create_h264_encoder(width: int, height: int) -> Callable[[np.ndarray], bytes]:
    """Return an encoder like a live camera's: one packet per frame, no delay, one key frame per second."""
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = (
        width,
        height,
        "yuv420p",
        Fraction(1, 30),
    )
    encoder.framerate = Fraction(30)
    encoder.options = {"preset": "veryfast", "tune": "zerolatency", "g": "30"}
    return lambda image: b"".join(map(bytes, encoder.encode(av.VideoFrame.from_ndarray(image, "bgr24"))))


def print_table(title: str, headers: list[str], rows: list[list[Any]]) -> None:
    print(f"\n{title}\n\n{tabulate(rows, headers, 'github', disable_numparse=True)}", flush=True)


def print_columns(title: str, columns: dict[str, dict[str, str]]) -> None:
    """Print a table of {column header: {measure: value}}, with a row for each measure of the first column."""
    measures = next(iter(columns.values()))
    rows = [[measure, *(column.get(measure, "") for column in columns.values())] for measure in measures]
    print_table(title, ["Measure", *columns], rows)
