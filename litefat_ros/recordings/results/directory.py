"""Load the drives of a results directory, of this release or of release 0.2.0."""

import csv
import json
import os
from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from litefat_ros.errors import LitefatError
from litefat_ros.file_io import sanitize_filename
from litefat_ros.recordings.results.conversion import SOURCE_SUFFIXES, convert_released_drive
from litefat_ros.recordings.results.drive import DriveResult, StoredEvent
from litefat_ros.recordings.results.storage import (
    SIGNALS_SUFFIX,
    SUMMARY_SUFFIX,
    parse_drive,
    read_signals,
    write_drive,
)

CACHE_DIRECTORY_NAME = ".converted"  # the results of release 0.2.0 in the current format
_READ_ERRORS = OSError, ValueError, LookupError, TypeError, AttributeError, csv.Error, LitefatError


class ResultsDirectory:
    """`refresh_drives` replaces `drives` and never modifies it, so other threads can read it meanwhile."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.drives: dict[str, DriveResult] = {}
        self.error_messages: list[str] = []  # for each drive that is missing or incomplete
        self._file_versions: dict[str, tuple[int, int, int]] = {}
        self._load_errors: dict[str, str] = {}
        self._converted_names: set[str] = set()

    def refresh_drives(self) -> None:
        """Load the summaries that have changed. `drives` keeps its identity if none has."""
        versions = dict(self._scan_summaries(str(self.path), ""))
        if versions != self._file_versions:
            drives, self._load_errors = {}, {}
            for name in tqdm(sorted(versions), "drives", leave=False, delay=2, disable=None):
                try:
                    is_loaded = name in self.drives and versions[name] == self._file_versions[name]
                    drives[name] = self.drives[name] if is_loaded else self._load_drive(name)
                except _READ_ERRORS as error:
                    reason = f"{error} is missing" if isinstance(error, KeyError) else error
                    self._load_errors[name] = f"cannot read the results of {name}: {reason}"
            self.drives, self._file_versions = drives, versions
        messages = [*self._load_errors.values(), *self._read_analysis_errors()]
        self.error_messages = list(map(sanitize_filename, messages))

    def read_signals(self, drive: DriveResult, start_s: float, end_s: float) -> dict[str, list[float | None]]:
        """Return no signals if their file is missing or invalid."""
        prefix = f"{CACHE_DIRECTORY_NAME}/" if drive.name in self._converted_names else ""
        try:
            return read_signals(self._get_path(f"{prefix}{drive.name}{SIGNALS_SUFFIX}"), start_s, end_s)
        except _READ_ERRORS:
            return {}

    def find_clip(self, drive: DriveResult, event: StoredEvent) -> Path | None:
        return drive.find_clip(event, self.path)

    def _scan_summaries(self, directory: str, prefix: str) -> Iterator[tuple[str, tuple[int, int, int]]]:
        """Yield each drive's name and its summary's version. Links and hidden directories are skipped."""
        try:
            with os.scandir(directory) as entries:
                for entry in entries:
                    if entry.name.endswith(SUMMARY_SUFFIX) and entry.is_file(follow_symlinks=False):
                        stat = entry.stat()
                        version = stat.st_ino, stat.st_size, stat.st_mtime_ns
                        yield prefix + entry.name.removesuffix(SUMMARY_SUFFIX), version
                    elif entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                        yield from self._scan_summaries(entry.path, f"{prefix}{entry.name}/")
        except OSError as error:
            raise LitefatError(f"cannot read {directory}: {error.strerror}") from error

    def _get_path(self, relative_path: str) -> Path:
        path = self.path / relative_path
        if not path.resolve().is_relative_to(self.path):
            raise ValueError(f"{relative_path} is a link to a file outside {self.path}")
        return path

    def _load_drive(self, name: str) -> DriveResult:
        content = json.loads((self.path / f"{name}{SUMMARY_SUFFIX}").read_bytes())
        if "format_version" in content:
            self._converted_names.discard(name)
            return parse_drive(name, content)
        self._converted_names.add(name)
        signature = content["signature"]
        cache_path = self._get_path(f"{CACHE_DIRECTORY_NAME}/{name}{SUMMARY_SUFFIX}")
        self._get_path(f"{CACHE_DIRECTORY_NAME}/{name}{SIGNALS_SUFFIX}")
        if cache_path.exists() and (cached := json.loads(cache_path.read_bytes()))["signature"] == signature:
            return parse_drive(name, cached)
        # A file in a format that the last run did not write is from a run with other settings.
        suffixes = [suffix for suffix in SOURCE_SUFFIXES if suffix[1:] in content["formats"]]
        paths = [path for suffix in suffixes if (path := self._get_path(name + suffix)).is_file()]
        if not paths:
            raise ValueError("no file has its events; run `litefat analyze` again")
        drive, samples = convert_released_drive(name, content, paths[0], self.path)
        write_drive(self.path / CACHE_DIRECTORY_NAME, drive, samples, signature=signature)
        return drive

    def _read_analysis_errors(self) -> list[str]:
        """A recording that could not be analyzed has no summary, and is listed only in fleet.csv."""
        messages = [drive.totals.get("problem") for drive in self.drives.values()]
        try:
            with self._get_path("fleet.csv").open(encoding="utf-8", errors="replace", newline="") as file:
                messages += [row["problem"] for row in csv.DictReader(file) if not row["duration_s"]]
        except _READ_ERRORS:
            pass  # it is written when the batch ends
        return [str(message) for message in messages if message]
