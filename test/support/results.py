"""Write results directories without running the monitor, and start `litefat review` on them."""

import csv
import io
import subprocess
import sys
from contextlib import contextmanager
from datetime import datetime

from litefat_ros.recordings.results.drive import DriveResult, StoredEvent
from litefat_ros.recordings.results.storage import write_drive

MONDAY_S = datetime(2026, 3, 2, 9, 30).timestamp()  # in the local time zone


def create_event(start_s, cause="eyes_closed", level="warning", duration_s=2.0, **fields):
    return StoredEvent(cause, level, start_s, start_s + duration_s, start_s + min(duration_s, 1), **fields)


def create_drive(name, *events, duration_s=3600.0, watched_share=1.0, epoch_s=MONDAY_S, **fields):
    totals = {"duration_s": duration_s, "watched_share": watched_share, "problem": ""}
    return DriveResult(name, totals, list(events), epoch_s=epoch_s, **fields)


def save_drive(directory, name, *events, **fields):
    write_drive(directory, create_drive(name, *events, **fields), [])


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


@contextmanager
def start_server(results_directory):
    """Yield the address that the command prints. The process ends by SIGKILL."""
    command = [sys.executable, "-m", "litefat_ros.cli.main", "review", results_directory]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line for line in process.stdout if line.startswith("http")).strip()
        finally:
            process.kill()
