"""File helpers: the download cache directory, atomic writes and size-limited reads."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from litefat_ros.errors import LitefatError, OutputError

_TEMPORARY_PREFIX = ".litefat-"


def get_cache_directory() -> Path:
    return user_cache_path("litefat_ros")


@contextmanager
def convert_write_errors(path: Path) -> Iterator[None]:
    """Convert an `OSError` raised in the block to an `OutputError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise OutputError.from_os_error(path, error) from error


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` only if the block raises no exception."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OutputError(f"cannot write {path}: it is not a regular file")
    with convert_write_errors(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=_TEMPORARY_PREFIX) as directory:
            temporary_path = Path(directory, path.name)
            yield temporary_path
            with temporary_path.open("rb") as file:
                os.fsync(file.fileno())
            temporary_path.replace(target)


def remove_temporary_files(stem: Path) -> None:
    """Remove the temporary files that a killed process left, if their names start with `stem.name`."""
    for directory in stem.parent.glob(f"{_TEMPORARY_PREFIX}*"):
        with suppress(OSError):
            if all(temporary_path.name.startswith(stem.name) for temporary_path in directory.iterdir()):
                shutil.rmtree(directory)


def sanitize_filename(text: str) -> str:
    """Replace the bytes of a filename that are not valid UTF-8, so that it can be printed."""
    return os.fsencode(text).decode(errors="replace")


def read_text(path: Path, max_bytes: int, error_type: type[LitefatError]) -> str:
    """Read a user-supplied UTF-8 file of at most `max_bytes`, or raise `error_type` with the reason."""
    try:
        if path.stat().st_size > max_bytes:
            raise error_type(f"{path} exceeds the size limit of {max_bytes >> 20} MB")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise error_type(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise error_type(f"{path} is not UTF-8 text: save it as UTF-8") from error


def write_json(path: Path, content: Any) -> None:
    """Write `content` atomically. NaN is written as null, because JSON cannot represent it."""
    json_content = json.loads(json.dumps(content), parse_constant=lambda _: None)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(json.dumps(json_content, indent=1) + "\n")


def check_outputs_are_not_inputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    def get_inode(path: Path) -> tuple[int, int]:
        return path.stat().st_dev, path.stat().st_ino

    input_inodes = {get_inode(source) for source in inputs if source.exists()}
    for output in outputs:
        if output.exists() and get_inode(output) in input_inodes:
            raise OutputError(f"{output} is an input, and is never overwritten")
