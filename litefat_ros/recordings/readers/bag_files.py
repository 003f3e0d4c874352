"""Find the storage files of a bag, their order, and the splits that are missing."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

METADATA_NAME = "metadata.yaml"
MAGIC_BYTES = {"mcap": b"\x89MCAP", "db3": b"SQLite format 3\0", "bag": b"#ROSBAG V"}
JOURNAL_SUFFIXES = "-wal", "-journal"  # of SQLite, appended to the database's name
COMPRESSION_SUFFIXES = ".zstd", ".zst"
_STORAGE_NAME_PATTERN = re.compile(r"(?P<stem>.*)\.(?P<format>mcap|db3|bag)(\.active)?(\.zstd?)?", re.I)
_SPLIT_STEM_PATTERNS = (
    re.compile(r"(?P<index>\d+)_(?P<prefix>.*)_\d{4}(_\d\d){2}-\d\d(_\d\d){2}"),  # from Lyrical on
    re.compile(r"(?P<prefix>.*)_(?P<index>\d+)"),
)


class BagLayout(NamedTuple):
    """The files of a bag."""

    files: list[Path]  # in recording order; empty if the path is not a bag
    missing_splits: Sequence[str] = ()
    time_range_ns: tuple[int, int] | None = None  # from the metadata, if splits are missing


class _Split(NamedTuple):
    """A storage file of rosbag2, with the parts of its name."""

    prefix: str
    split_index: int
    path: Path

    @classmethod
    def from_path(cls, path: Path) -> "_Split":
        stem = Path(strip_compression_suffix(path.name)).stem
        for pattern in _SPLIT_STEM_PATTERNS:
            if match := pattern.fullmatch(stem):
                return cls(match["prefix"], int(match["index"]), path)
        return cls(stem, -1, path)


def strip_compression_suffix(name: str) -> str:
    return Path(name).stem if name.endswith(COMPRESSION_SUFFIXES) else name


def get_format_from_name(path: Path) -> str:
    """Return the key of `MAGIC_BYTES` that the name of `path` implies, or ""."""
    match = _STORAGE_NAME_PATTERN.fullmatch(path.name)
    return match["format"].lower() if match else ""


def detect_storage_format(path: Path) -> str:
    """Return the key of `MAGIC_BYTES` that the file's content has, or else that its name implies, or ""."""
    try:
        with path.open("rb") as file:
            header = file.read(16)
    except OSError:  # reported when the recording is opened
        header = b""
    matches = [name for name, magic in MAGIC_BYTES.items() if header.startswith(magic)]
    return matches[0] if matches else get_format_from_name(path)


def find_journal_files(path: Path) -> list[Path]:
    return [file for suffix in JOURNAL_SUFFIXES if (file := Path(f"{path}{suffix}")).is_file()]


def is_auxiliary_file(path: Path) -> bool:
    """Return whether `path` is a journal, or the uncompressed copy that a player leaves, of another file."""
    if (name := re.sub("-(wal|shm|journal)$", "", path.name)) != path.name:
        return path.with_name(name).is_file()
    return bool(get_format_from_name(path)) and any(
        Path(f"{path}{suffix}").is_file() for suffix in COMPRESSION_SUFFIXES
    )


def find_directory_layout(directory: Path, has_other_recordings: bool) -> BagLayout:
    """Return the layout of a rosbag2 directory, from its metadata or else from its file names."""
    splits = {
        strip_compression_suffix(file.name): _Split.from_path(file)
        for file in sorted(directory.iterdir())  # a compressed file replaces its uncompressed copy
        if get_format_from_name(file) in ("mcap", "db3") and not file.name.startswith(".")
    }
    listed_names, time_range_ns = _read_metadata(directory / METADATA_NAME)
    listed_splits = [splits[name] for name in listed_names if name in splits]
    if listed_splits:
        # Stale metadata omits later splits. An output that was saved here has another prefix or no index.
        prefixes = {split.prefix for split in listed_splits if split.split_index >= 0}
        unlisted_splits = [
            split
            for name, split in splits.items()
            if name not in listed_names and split.prefix in prefixes and split.split_index >= 0
        ]
        selected = sorted(listed_splits + unlisted_splits) if unlisted_splits else listed_splits
        missing_splits = [name for name in listed_names if name not in splits]
    else:
        selected = _select_splits_by_name(directory, sorted(splits.values()), has_other_recordings)
        missing_splits = _describe_index_gaps(selected) or listed_names[len(selected) :]
    files = [split.path for split in selected]
    return BagLayout(files, missing_splits, time_range_ns if missing_splits else None)


def _read_metadata(path: Path) -> tuple[list[str], tuple[int, int] | None]:
    """Return the listed file names and the range of log times. A power loss leaves no valid metadata."""
    try:
        metadata: Any = yaml.safe_load(path.read_bytes())["rosbag2_bagfile_information"]
        # Up to version 3, each path starts with the bag's directory.
        names = [strip_compression_suffix(Path(name).name) for name in metadata["relative_file_paths"]]
        start_ns = int(metadata.get("starting_time", {}).get("nanoseconds_since_epoch", 0))
        duration_ns = int(metadata.get("duration", {}).get("nanoseconds", 0))
    except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError):
        return [], None
    return list(dict.fromkeys(names)), (start_ns, start_ns + duration_ns) if duration_ns else None


def _select_splits_by_name(directory: Path, splits: list[_Split], has_other_recordings: bool) -> list[_Split]:
    """Return the splits of one bag, or an empty list if `directory` holds separate recordings."""
    name = directory.resolve().name
    selected = [split for split in splits if split.prefix == name and split.split_index >= 0]
    is_renamed_bag = len({split.prefix for split in splits}) == 1 and splits[0].split_index <= 0
    if not selected and is_renamed_bag and not has_other_recordings:
        selected = splits
    return selected if len({split.split_index for split in selected}) == len(selected) else []


def _describe_index_gaps(splits: list[_Split]) -> list[str]:
    return [
        f"the split after {previous.path.name}"
        for previous, split in zip(splits, splits[1:], strict=False)
        if split.split_index > max(previous.split_index, 0) + 1
    ]
