"""Reads and writes the zip archives that contain trained networks and their JSON description."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from litefat_ros.errors import ModelError
from litefat_ros.file_io import write_atomically

MAX_ARCHIVE_BYTES = 256 << 20


@contextmanager
def open_archive(path: Path, creator_command: str) -> Iterator[zipfile.ZipFile]:
    """Open `path`. Raise `ModelError` if the `with` block finds a member missing or malformed."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_ARCHIVE_BYTES:
                raise ModelError(f"the model {path} exceeds the size limit of {MAX_ARCHIVE_BYTES >> 20} MB")
            yield archive
    except OSError as error:
        raise ModelError(f"cannot read the model {path}: {error.strerror}") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{path} is corrupt or is not a file from `{creator_command}` ({error})") from error


def parse_description(text: str | bytes, path: Path, format_version: int) -> dict[str, Any]:
    content = json.loads(text)
    if content["format_version"] != format_version:
        raise ModelError(
            f"{path} has model format version {content['format_version']}; "
            f"this release reads version {format_version}"
        )
    return content


def write_archive(path: Path, members: dict[str, bytes]) -> None:
    """Write `members` deterministically: equal members produce a byte-identical file."""
    with write_atomically(path) as temporary_path, zipfile.ZipFile(temporary_path, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
