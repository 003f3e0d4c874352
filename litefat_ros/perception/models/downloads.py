"""Extracts MediaPipe's face and hand networks from its wheel once, verifies them and caches them per user."""

import hashlib
import re
import sys
import tempfile
import zipfile
from pathlib import Path

from litefat_ros.errors import ModelError
from litefat_ros.file_io import get_cache_directory, write_atomically

DETECTOR_FILE_NAME = "face_detection_short_range.tflite"
LANDMARKER_FILE_NAME = "face_landmark_with_attention.tflite"
PALM_DETECTOR_FILE_NAME = "palm_detection_lite.tflite"
HAND_LANDMARKER_FILE_NAME = "hand_landmark_lite.tflite"

_WHEEL_REQUIREMENT = "mediapipe==0.10.21"
_WHEEL_DIRECTORIES = {
    DETECTOR_FILE_NAME: "face_detection",
    LANDMARKER_FILE_NAME: "face_landmark",
    PALM_DETECTOR_FILE_NAME: "palm_detection",
    HAND_LANDMARKER_FILE_NAME: "hand_landmark",
}
_SHA256 = {
    DETECTOR_FILE_NAME: "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
    LANDMARKER_FILE_NAME: "e06a804e0144f9929eda782122916b35d60c697c3c9344013ca2bbe76a6ce2b4",
    PALM_DETECTOR_FILE_NAME: "e9a4aaddf90dda56a87235303cf00e4c2d3fb28725f68fd88772997dac905c18",
    HAND_LANDMARKER_FILE_NAME: "048edd3645c9bf7397d19a9f6e3a42957d6e414c9bea6598030a2e9b624156e6",
}


def get_default_directory() -> Path:
    return get_cache_directory() / "networks"


def load_network(file_name: str, models_dir: str = "") -> bytes:
    """Return the network's flatbuffer. If `models_dir` is set, nothing is downloaded."""
    path = Path(models_dir or get_default_directory()).expanduser() / file_name
    if not models_dir and not path.exists():
        download_networks(path.parent)
    if not _has_valid_checksum(path):
        file_state = "corrupt" if path.exists() else "missing"
        raise ModelError(
            f"the network {path} is {file_state}: `litefat models --dir {path.parent}` downloads it"
        )
    return path.read_bytes()


def download_networks(output_directory: Path) -> None:
    """Download each network that is missing from `output_directory` or has the wrong checksum."""
    required_names = [
        file_name for file_name in _SHA256 if not _has_valid_checksum(output_directory / file_name)
    ]
    if not required_names:
        return
    import subprocess  # imported lazily: it uses 1 MB that a running monitor does not need

    with tempfile.TemporaryDirectory() as temporary_directory:
        log_path = Path(temporary_directory, "pip.log")
        log_path.touch()
        pip_result = subprocess.run(
            [
                sys.executable,
                "-m",
                "pip",
                "download",
                _WHEEL_REQUIREMENT,
                "--no-deps",
                "--only-binary=:all:",
                "--platform=manylinux_2_28_x86_64",
                "--python-version=3.11",
                "--retries=1",
                "--disable-pip-version-check",
                f"--log={log_path}",
                "--dest",
                temporary_directory,
            ],
            capture_output=True,
            text=True,
            check=False,
        )
        if pip_result.returncode:
            reason = _get_failure_reason(pip_result.stderr, log_path.read_text("utf-8", "replace"))
            raise ModelError(
                f"MediaPipe's networks are missing and pip could not download them ({reason}). Run "
                "`litefat models --dir DIR` on a machine with internet, copy DIR and set models_dir"
            )
        with zipfile.ZipFile(next(Path(temporary_directory).glob("*.whl"))) as wheel:
            for file_name in required_names:
                with write_atomically(output_directory / file_name) as temporary_path:
                    temporary_path.write_bytes(
                        wheel.read(f"mediapipe/modules/{_WHEEL_DIRECTORIES[file_name]}/{file_name}")
                    )
                    if not _has_valid_checksum(temporary_path):
                        raise ModelError(
                            f"{file_name} in the {_WHEEL_REQUIREMENT} wheel has the wrong SHA-256"
                        )


def _get_failure_reason(pip_stderr: str, pip_log: str) -> str:
    """Return pip's last error line, or the index requests that failed, which pip reports only in its log."""
    last_error_line = pip_stderr.partition("\nhint:")[0].strip().rpartition("\n")[2].removeprefix("╰─> ")
    failed_requests = re.findall(r"Could not fetch URL .*(?= - skipping)", pip_log)
    if failed_requests and "No matching distribution" in last_error_line:
        return "; ".join(failed_requests)
    return last_error_line


def _has_valid_checksum(path: Path) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == _SHA256[path.name]
