"""Identify the paths that are videos, bags or playlists, and the files that each consists of."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from litefat_ros.errors import RecordingError
from litefat_ros.file_io import write_atomically
from litefat_ros.recordings.readers import bag_files
from litefat_ros.recordings.readers.bag_files import BagLayout

VIDEO_SUFFIXES = {
    *(".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".wmv", ".3gp", ".flv", ".ogv"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".asf", ".dav", ".mxf", ".y4m"),
    *(".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg"),
}
PLAYLIST_SUFFIX = ".m3u"


def find_bag_layout(path: Path) -> BagLayout:
    if not path.is_dir():
        return BagLayout([path] if path.is_file() and bag_files.detect_storage_format(path) else [])
    has_other_recordings = any(
        file.is_dir()
        or file.suffix.lower() in {*VIDEO_SUFFIXES, PLAYLIST_SUFFIX}
        or bag_files.get_format_from_name(file) == "bag"
        for file in path.iterdir()
    )
    return bag_files.find_directory_layout(path, has_other_recordings)


def find_bag_files(path: Path) -> list[Path]:
    """Return a bag's storage files in order, or an empty list if `path` is not a bag."""
    return find_bag_layout(path).files


def is_playlist(path: Path) -> bool:
    return path.suffix.lower() == PLAYLIST_SUFFIX and path.is_file()


def is_single_video(path: Path) -> bool:
    return not (find_bag_files(path) or is_bag_directory(path) or is_playlist(path))


def is_recording(path: Path) -> bool:
    if path.is_dir():
        return is_bag_directory(path)
    return path.suffix.lower() in {*VIDEO_SUFFIXES, PLAYLIST_SUFFIX} or bool(
        bag_files.get_format_from_name(path)
    )


def is_bag_directory(path: Path) -> bool:
    """A directory whose metadata lists only missing splits is a bag too, so that it is reported."""
    if not path.is_dir():
        return False
    layout = find_bag_layout(path)
    return bool(layout.files) or (bool(layout.missing_splits) and not any(map(is_recording, path.iterdir())))


def walk_inputs(path: Path, excluded_paths: Collection[Path] = ()) -> Iterator[Path]:
    """Yield `path` if it is a file or a bag, or else the files and bags under it.

    Hidden entries, the auxiliary files of bags and `excluded_paths` are skipped.
    """
    if not path.is_dir() or is_bag_directory(path):
        yield path
        return
    for child in sorted(path.iterdir()):
        if not (
            child.name.startswith(".")
            or child.resolve() in excluded_paths
            or bag_files.is_auxiliary_file(child)
        ):
            yield from [child] if child.is_symlink() else walk_inputs(child, excluded_paths)


def find_parts(path: Path) -> list[Path]:
    """Return the videos or bags that a playlist lists, or `[path]` for any other path."""
    if not is_playlist(path):
        return [path]
    content = path.read_bytes()
    text = content.decode("utf-16", "replace") if content[:2] in (b"\xff\xfe", b"\xfe\xff") else None
    lines = (text or os.fsdecode(content)).removeprefix("\ufeff").splitlines()
    names = [name for line in lines if (name := line.strip()) and not name.startswith("#")]
    if not names or any("\0" in name for name in names):
        raise RecordingError(f"{path} is not a playlist: expected the path of a video or a bag on each line")
    return sort_parts([path.parent / name.replace("\\", "/") for name in names])


def sort_parts(paths: Sequence[Path]) -> list[Path]:
    """Keep the order of `paths`, unless they differ only in unpadded numbers, which a shell misorders."""
    names = {path: str(path) for path in dict.fromkeys(paths)}
    if len({re.sub(r"\d+", "0", name) for name in names.values()}) > 1:
        return list(names)
    if len({len(name) for name in names.values()}) == 1:
        return list(names)
    return sorted(names, key=lambda path: [int(number) for number in re.findall(r"\d+", names[path])])


def expand_parts(paths: Sequence[Path], excluded_paths: Collection[Path]) -> list[Path]:
    """Return the videos or bags that `--join` joins: `paths`, with directories and playlists expanded."""
    parts = []
    for path in paths:
        is_expanded = path.is_dir() and not is_bag_directory(path)
        files = (
            [file for file in walk_inputs(path, excluded_paths) if is_recording(file)]
            if is_expanded
            else [path]
        )
        if not files:
            raise RecordingError(f"no video or bag in {path}")
        parts += [part for file in files for part in find_parts(file)]
    return sort_parts(parts)


def write_playlist(path: Path, parts: Sequence[Path]) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(b"".join(os.fsencode(part.absolute()) + b"\n" for part in parts))


def find_data_files(path: Path) -> list[Path]:
    """Return the existing files that contain the frames of a video, a bag or a playlist."""
    files = [file for part in find_parts(path) for file in find_bag_files(part) or [part] if file.is_file()]
    return [each for file in files for each in (file, *bag_files.find_journal_files(file))]
