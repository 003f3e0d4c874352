"""Analyze many recordings on a Dask cluster, and write per-recording results and a fleet summary."""

import csv
import hashlib
import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from distributed import Client, LocalCluster, as_completed
from tqdm import tqdm

from litefat_ros.errors import LitefatError, OutputError, RecordingError, get_user_message
from litefat_ros.file_io import (
    check_outputs_are_not_inputs,
    remove_temporary_files,
    sanitize_filename,
    write_atomically,
)
from litefat_ros.monitor import Monitor
from litefat_ros.recordings.analyze import analyze_recording
from litefat_ros.recordings.readers.bag_files import METADATA_NAME
from litefat_ros.recordings.readers.paths import (
    find_data_files,
    find_parts,
    is_bag_directory,
    is_playlist,
    is_recording,
    walk_inputs,
)
from litefat_ros.recordings.replay import AnalysisOptions
from litefat_ros.recordings.results.source import build_drive_result
from litefat_ros.recordings.results.storage import read_drive, write_drive
from litefat_ros.recordings.summary import RecordingSummary
from litefat_ros.recordings.writers.event_table import write_events
from litefat_ros.recordings.writers.formats import escape_formula
from litefat_ros.recordings.writers.report import render_fleet_report
from litefat_ros.settings import Settings

CONNECT_TIMEOUT_S = 10
PATH_SETTINGS = "model", "eye_model", "models_dir"
SOURCE_SUFFIXES = ".py", ".msg", ".html", ".css"

Totals = dict[str, Any]


@dataclass(frozen=True)
class _AnalysisJob:
    """One recording, its options and its output location."""

    path: Path
    name: str
    output_directory: Path | None
    formats: tuple[str, ...]
    options: AnalysisOptions
    model_fingerprints: str

    def get_output_path(self, extension: str) -> Path:
        assert self.output_directory
        return self.output_directory / f"{self.name}.{extension}"

    @property
    def output_paths(self) -> list[Path]:
        return [self.get_output_path(extension) for extension in self.formats if self.output_directory]

    def load_cached_totals(self) -> Totals | None:
        """Return the stored totals, or None if the stored result is missing, incomplete or out of date."""
        if not self.output_directory:
            return None
        try:
            stored = json.loads(self.get_output_path("summary.json").read_text())
            return (
                stored["totals"]
                if stored["signature"] == self._compute_signature()
                and set(self.formats) <= set(stored["formats"])
                and all(path.exists() for path in self.output_paths)
                else None
            )
        except (OSError, ValueError, KeyError, RecordingError):
            return None

    def remove_temporary_files(self) -> None:
        for directory in filter(None, (self.output_directory, self.options.clip_directory)):
            remove_temporary_files(directory / self.name)

    def run_analysis(self) -> Totals:
        signature = self._compute_signature()
        summary = analyze_recording(self.path, self.output_paths, self.options, self.name)
        totals = summary.compute_totals()
        if not (summary.driver_detected or summary.corruption_message):
            reason = summary.last_error_message or "no face is in view"
            totals["problem"] = f"{summary.name}: the driver was never detected ({reason})"
        if self.output_directory:
            drive = replace(build_drive_result(summary, self.name, self.path, self.options), totals=totals)
            samples = summary.signal_log.samples
            write_drive(self.output_directory, drive, samples, signature=signature, formats=self.formats)
        return totals

    def _compute_signature(self) -> str:
        """Return the cache key: everything that the results depend on, as JSON without class names."""
        files = [*find_data_files(self.path), *(part / METADATA_NAME for part in find_parts(self.path))]
        stats = [path.stat() for path in files if path.exists()]
        dependencies = {
            "files": [(stat.st_size, stat.st_mtime_ns) for stat in stats],
            "part_count": len(find_parts(self.path)),
            "options": asdict(self.options),
            "models": self.model_fingerprints,
            "code": _compute_code_fingerprint(),
        }
        return json.dumps(dependencies, sort_keys=True, default=os.fspath)


@cache
def _compute_code_fingerprint() -> str:
    """Hash the package's sources. A version number would miss a change in a clone."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*")):
        if path.suffix in SOURCE_SUFFIXES and path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _make_paths_absolute(settings: Settings) -> Settings:
    """A cluster's workers have their own working and home directories."""
    paths: dict[str, Any] = {
        name: str(Path(value).expanduser().absolute())
        for name in PATH_SETTINGS
        if (value := getattr(settings, name))
    }
    return replace(settings, **paths)


def _find_recordings(
    input_paths: Sequence[Path], excluded_paths: list[Path]
) -> tuple[dict[str, Path], list[str]]:
    """Return the recordings by name, and the names of the skipped files.

    A name is the path relative to the common parent directory of `input_paths`. The parts of a playlist
    are not recordings of their own.
    """
    input_paths = [Path(os.path.abspath(path)) for path in input_paths]
    root = os.path.commonpath(
        [path if path.is_dir() and not is_bag_directory(path) else path.parent for path in input_paths]
    )
    files = {
        file.relative_to(root).as_posix(): file
        for path in input_paths
        for file in walk_inputs(path, excluded_paths)
    }
    joined_parts = set()
    for playlist in filter(is_playlist, files.values()):
        with suppress(RecordingError):  # reported by the playlist's job
            joined_parts |= {part.resolve() for part in find_parts(playlist) if not is_playlist(part)}
    files = {name: file for name, file in files.items() if file.resolve() not in joined_parts}
    recordings = {name: file for name, file in files.items() if file in input_paths or is_recording(file)}
    return recordings, [sanitize_filename(name) for name in files if name not in recordings]


def _run_jobs(jobs: list[_AnalysisJob], scheduler_address: str | None) -> Iterator[tuple[str, Totals]]:
    with ExitStack() as stack:
        for job in jobs:  # a terminated worker cannot remove its own temporary files
            stack.callback(job.remove_temporary_files)
        cluster = scheduler_address or stack.enter_context(
            LocalCluster(
                n_workers=min(len(jobs), len(os.sched_getaffinity(0))),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = stack.enter_context(Client(cluster, timeout=CONNECT_TIMEOUT_S))
        except (OSError, ValueError) as error:
            raise LitefatError(
                f"cannot connect to the Dask scheduler at {scheduler_address}: {error}"
            ) from error
        futures = {client.submit(job.run_analysis, pure=False): job for job in jobs}
        for future in tqdm(as_completed(futures), "drives", len(jobs), leave=False, disable=None):
            try:
                totals = future.result()
            except Exception as error:  # a failed job, or a crashed worker, must not stop the other jobs
                name = sanitize_filename(futures[future].name)
                error_message = get_user_message(error) or f"{name}: {error!r}"
                totals = {"drive": name, "problem": sanitize_filename(error_message)}
            yield futures[future].name, totals


def analyze_batch(
    input_paths: Sequence[Path],
    output_directory: Path | None,
    formats: Sequence[str],
    options: AnalysisOptions,
    scheduler_address: str | None = None,
    events_path: Path | None = None,
) -> tuple[list[Totals], list[str]]:
    """Return the totals of each recording, and the names of the files that are not recordings."""
    output_directory = output_directory and output_directory.absolute()
    if output_directory and any(
        path.exists() and path.resolve() == output_directory.resolve() for path in input_paths
    ):
        raise OutputError(f"{output_directory} is an input: --out must be a separate directory")
    recordings, skipped_files = _find_recordings(
        input_paths, [path.resolve() for path in (output_directory, options.clip_directory) if path]
    )
    if not recordings:
        raise RecordingError(f"no video or bag in {', '.join(map(str, input_paths))}")
    options = replace(options, settings=_make_paths_absolute(options.settings), is_batch=True)
    monitor = Monitor(options.settings)  # reports an invalid model once, instead of once per job
    fingerprints = f"{monitor.model.fingerprint} {monitor.eye_model.fingerprint} {monitor.hand_error_message}"
    jobs = [
        _AnalysisJob(path, name, output_directory, tuple(formats), options, fingerprints)
        for name, path in recordings.items()
    ]
    check_outputs_are_not_inputs(
        [*(path for job in jobs for path in job.output_paths), *filter(None, [events_path])],
        list(recordings.values()),
    )
    totals_by_name = {job.name: totals for job in jobs if (totals := job.load_cached_totals())}
    if pending_jobs := [job for job in jobs if job.name not in totals_by_name]:
        totals_by_name |= dict(_run_jobs(pending_jobs, scheduler_address))
    rows = [totals_by_name[name] for name in recordings]
    if output_directory:
        with (
            write_atomically(output_directory / "fleet.csv") as temporary_path,
            temporary_path.open("w", newline="", encoding="utf-8", errors="replace") as file,
        ):
            writer = csv.DictWriter(file, list(RecordingSummary("").compute_totals()))
            writer.writeheader()
            writer.writerows({name: escape_formula(value) for name, value in row.items()} for row in rows)
        drives = [
            read_drive(output_directory, name) for name in recordings if "duration_s" in totals_by_name[name]
        ]
        error_messages = [row["problem"] for row in rows if row["problem"]]
        with write_atomically(output_directory / "fleet.html") as temporary_path:
            report = render_fleet_report(
                drives, output_directory, "html" in formats, error_messages, skipped_files
            )
            temporary_path.write_text(report, "utf-8", errors="replace")
        if events_path:
            write_events(events_path, drives)
    return rows, skipped_files
