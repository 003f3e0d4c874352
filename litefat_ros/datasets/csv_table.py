"""CSV parsing that accepts spreadsheet exports and hand-typed values."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from litefat_ros.errors import DataError, LitefatError
from litefat_ros.file_io import read_text
from litefat_ros.visualization.time_format import parse_time

T = TypeVar("T")
Row = dict[str, str]

MAX_FILE_BYTES = 16 << 20
MAX_REPORTED_ERRORS = 20
_COLUMN_ALIASES = {
    "start_s": "start",
    "end_s": "end",
    "time_s": "time",
    "kind": "label",
    "alert_time_s": "alert_time",
}
_BOOLEAN_VALUES = dict.fromkeys(("", "yes", "y", "true", "1"), True) | dict.fromkeys(
    ("no", "n", "false", "0"), False
)


def read_rows(path: Path, columns: Sequence[str]) -> list[tuple[int, Row]]:
    """Return (line number, row) for each data row.

    The delimiter is the first one that yields a header with all of `columns`.
    """
    text = read_text(path, MAX_FILE_BYTES, DataError)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise DataError(f"{path}, row {reader.line_num}: {error}") from error
        for index, (header_line_number, header) in enumerate(rows):
            names = [_COLUMN_ALIASES.get(name, name) for name in map(normalize_name, header)]
            if set(columns) <= set(names):
                if duplicates := [name for name in columns if names.count(name) > 1]:
                    raise DataError(f"{path}, row {header_line_number}: duplicate column {duplicates[0]}")
                return [
                    (line_number, _create_row(path, line_number, names, cells))
                    for line_number, cells in rows[index + 1 :]
                    if any(cells) and cells != header
                ]
    raise DataError(f"{path} has no header row with the columns {', '.join(columns)}")


def _create_row(path: Path, line_number: int, column_names: list[str], cells: list[str]) -> Row:
    if any(cells[len(column_names) :]):
        raise DataError(
            f"{path}, row {line_number}: the row has more cells than the header's {len(column_names)}; "
            "quote any value that contains the delimiter"
        )
    return defaultdict(str, zip(column_names, cells, strict=False))


def unescape_formula(text: str) -> str:
    """Remove the `'` that an export puts before text that a spreadsheet would evaluate."""
    return re.sub(r"^'(?=\s*[-=+@])", "", text)


def normalize_name(text: str) -> str:
    """Convert `text` to snake case: "Eyes closed" and "eyes-closed" both become `eyes_closed`."""
    return re.sub(r"[\s_-]+", "_", text.lower())


def parse_seconds(row: Row, column: str) -> float:
    if (time_s := parse_time(row[column])) is None:
        raise DataError(f"{column} is {row[column]!r}; expected seconds, such as 12.5, or h:mm:ss")
    return time_s


def parse_interval(row: Row) -> tuple[float, float]:
    start_s, end_s = parse_seconds(row, "start"), parse_seconds(row, "end")
    if start_s >= end_s:
        raise DataError(f"start={start_s:g} s is not before end={end_s:g} s")
    return start_s, end_s


def parse_choice(row: Row, column: str, choices: Mapping[str, T]) -> T:
    if (name := normalize_name(row[column])) not in choices:
        raise DataError(f"{column} is {row[column]!r}; expected one of {', '.join(filter(None, choices))}")
    return choices[name]


def parse_boolean(row: Row, column: str) -> bool:
    """Parse a yes/no cell. An empty cell or a missing `column` is True."""
    return parse_choice(row, column, _BOOLEAN_VALUES)


def resolve_path(row: Row, base_directory: Path) -> Path:
    return (base_directory / Path(unescape_formula(row["path"]).replace("\\", "/")).expanduser()).resolve()


class RowErrorCollector:
    """Collects the errors of invalid rows, so that one run reports up to `MAX_REPORTED_ERRORS`."""

    def __init__(self) -> None:
        self._error_messages: list[str] = []

    @contextmanager
    def collect_errors(self, csv_path: Path, line_number: int) -> Iterator[None]:
        try:
            yield
        except LitefatError as error:
            self._error_messages.append(f"{csv_path}, row {line_number}: {error}")

    def raise_errors(self) -> None:
        if self._error_messages:
            raise DataError("\n".join(self._error_messages[:MAX_REPORTED_ERRORS]))
