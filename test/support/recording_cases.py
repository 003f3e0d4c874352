"""Store the same frames in the ways that recorders, players and converters do.

Each function of `CASES` takes an empty directory and (time in seconds, BGR image) pairs, and returns the path
to read. All of them must be read as the original frames at the original times.
"""

import shutil
import sqlite3
from contextlib import closing
from functools import partial

import numpy as np
import yaml
from mcap.writer import CompressionType, IndexType, Writer
from support import bags, encodings, scenes

from litefat_ros import messages
from litefat_ros.recordings.readers.bag import zstd
from litefat_ros.recordings.ros_types import load_typestore

SUFFIXES = {"mcap": "mcap", "sqlite3": "db3", "ros1": "bag"}
LYRICAL_NAME = "{index}_drive_2027_01_09-10_{minute}_{second}"


def split_frames(frames, part_count):
    size = -(-len(frames) // part_count)
    return [frames[start : start + size] for start in range(0, len(frames), size)]


def write_storage_file(path, frames, storage, **options):
    if storage == "ros1":
        return bags.write_bag(path, frames, storage, jpeg=True, **options)
    directory = bags.write_bag(path.parent / "temporary", frames, storage, jpeg=True, **options)
    next(directory.glob(f"*.{SUFFIXES[storage]}")).rename(path)
    shutil.rmtree(directory)
    return path


def write_metadata(bag, names, frames):
    information = {
        "relative_file_paths": names,
        "starting_time": {"nanoseconds_since_epoch": bags.EPOCH_S * 10**9},
        "duration": {"nanoseconds": round(frames[-1][0] * 1e9)},
    }
    (bag / "metadata.yaml").write_text(yaml.safe_dump({"rosbag2_bagfile_information": information}))


def write_splits(directory, frames, name="drive_{index}", storage="mcap", listed_count=12, bag_name="drive"):
    """Write up to 12 splits, and list the first `listed_count` in metadata.yaml."""
    (bag := directory / bag_name).mkdir()
    names = []
    for index, part in enumerate(split_frames(frames, 12)):
        minute, second = divmod(15 * 60 + 54 + 17 * index, 60)
        names.append(f"{name.format(index=index, minute=minute, second=f'{second:02}')}.{SUFFIXES[storage]}")
        write_storage_file(bag / names[-1], part, storage)
    if listed_count:
        write_metadata(bag, names[:listed_count], frames)
    return bag


def write_bag_with_metadata_text(directory, frames, text):
    bag = write_splits(directory, frames)
    (bag / "metadata.yaml").write_bytes(text)
    return bag


def write_version_3_bag(directory, frames):
    bag = write_splits(directory, frames, storage="sqlite3")
    text = (bag / "metadata.yaml").read_text()
    (bag / "metadata.yaml").write_text(text.replace("- drive_", "- drive/drive_"))
    return bag


def write_played_bag(directory, frames, storage="sqlite3", listed_count=12, truncated_suffix=None):
    """Write each split both compressed and uncompressed. One of the two copies may be incomplete."""
    bag = write_splits(directory, frames, storage=storage, listed_count=listed_count)
    for file in sorted(bag.glob("drive_*")):
        file.with_name(f"{file.name}.zstd").write_bytes(zstd.compress(file.read_bytes()))
    if listed_count:
        write_metadata(bag, [f"drive_{index}.{SUFFIXES[storage]}.zstd" for index in range(12)], frames)
    if truncated_suffix:
        file = bag / f"drive_5{truncated_suffix}"
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    return bag


def write_database_with_wal(directory, frames, checkpoint_fraction=0.4, is_directory=True):
    """Copy a database and its write-ahead log while the connection is open, as a power loss leaves them."""
    source = write_storage_file(directory / "source.db3", frames, "sqlite3")
    (bag := directory / "drive #1?").mkdir()
    with closing(sqlite3.connect(source, isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages").fetchall()[int(checkpoint_fraction * len(frames)) :]
        database.execute("DELETE FROM messages WHERE id >= ?", rows[0][:1])
        database.executescript("PRAGMA journal_mode=WAL; PRAGMA wal_autocheckpoint=0; PRAGMA synchronous=OFF")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        for suffix in ("", "-wal", "-shm"):
            shutil.copy(f"{source}{suffix}", bag / f"drive_0.db3{suffix}")
    return bag if is_directory else bag / "drive_0.db3"


def write_renamed_file(directory, frames, storage, name):
    return write_storage_file(directory / f"a.{SUFFIXES[storage]}", frames, storage).rename(directory / name)


def write_mcap(
    directory,
    frames,
    encoding="cdr",
    extra_encoding=None,
    profile="ros2",
    get_log_time=lambda time_s: time_s,
    has_speed=False,
    **options,
):
    """Write with the reference library. The speeds follow all of the images in the file."""
    is_ros1, path = encoding == "ros1", directory / "drive.mcap"
    store = load_typestore(is_ros1)
    types, serialize = store.types, store.serialize_ros1 if is_ros1 else store.serialize_cdr

    def register_channel(topic, message_type):
        definition = store.generate_msgdef(message_type, ros_version=1 if is_ros1 else 2)[0].encode()
        name = message_type.replace("/msg/", "/") if is_ros1 else message_type
        schema_id = writer.register_schema(name, "ros1msg" if is_ros1 else "ros2msg", definition)
        return writer.register_channel(topic, encoding, schema_id)

    def add_message(channel_id, time_s, data):
        log_time_ns = bags.EPOCH_S * 10**9 + round(get_log_time(time_s) * 1e9)
        writer.add_message(channel_id, log_time_ns, bytes(data), log_time_ns)

    def serialize_message(message_type, time_s, **fields):
        stamp = types["builtin_interfaces/msg/Time"](
            *divmod(bags.EPOCH_S * 10**9 + round(time_s * 1e9), 10**9)
        )
        header = types["std_msgs/msg/Header"](stamp=stamp, frame_id="cabin", **{"seq": 0} if is_ros1 else {})
        return serialize(types[message_type](header=header, **fields), message_type)

    with path.open("wb") as file:
        writer = Writer(file, **{"chunk_size": 4096} | options)
        writer.start(profile)
        if extra_encoding:
            schema_id = writer.register_schema(messages.IMAGE, "jsonschema", b"\xff")
            for extra_schema_id in (0, schema_id):
                add_message(
                    writer.register_channel(f"/extra{extra_schema_id}", extra_encoding, extra_schema_id),
                    0,
                    b"{}",
                )
        channel_id = register_channel("/cam", messages.COMPRESSED_IMAGE)
        for time_s, image in frames:
            data = np.frombuffer(encodings.make_compressed_message(image).data, np.uint8)
            message = serialize_message(messages.COMPRESSED_IMAGE, time_s, format="jpeg", data=data)
            add_message(channel_id, time_s, message)
        channel_id = register_channel("/speed", "geometry_msgs/msg/TwistStamped")
        vector = types["geometry_msgs/msg/Vector3"](20.0, 0.0, 0.0)
        twist = types["geometry_msgs/msg/Twist"](vector, vector)
        for time_s, _ in frames if has_speed else ():
            message = serialize_message("geometry_msgs/msg/TwistStamped", time_s, twist=twist)
            add_message(channel_id, time_s, message)
        writer.finish()
    return path


def create_stall_function(period_s, stall_s, catch_up_rate=1000.0):
    """Return the log time as a function of the stamp, for a recorder that stalls after every `period_s`."""

    def get_log_time(time_s):
        phase_s = (time_s - 2) % period_s if time_s >= 2 else period_s
        return max(time_s, time_s - phase_s + stall_s + phase_s / catch_up_rate)

    return get_log_time


def write_bag_with_clock_set_back(directory, frames, storage):
    """Set the clock of both the camera and the recorder back by 3 s, at 6 s."""
    frames = [(time_s - 3.01 * (time_s >= 6), image) for time_s, image in frames]
    if storage == "mcap":
        return write_mcap(directory, frames)
    return write_storage_file(directory / "a.db3", frames, storage)


def write_unordered_mcap(directory, frames, block_size):
    blocks = [frames[start : start + block_size] for start in range(0, len(frames), block_size)]
    order = np.random.default_rng(0).permutation(len(blocks))
    return write_mcap(directory, [frame for index in order for frame in blocks[index]])


def write_playlist(directory, frames, suffix, **options):
    """Write consecutive files with unpadded numbers, and list them in lexicographic order."""
    for index, part in enumerate(split_frames(frames, 12)):
        if suffix in SUFFIXES:
            write_storage_file(directory / f"part{index}.{SUFFIXES[suffix]}", part, suffix, **options)
        else:
            part_frames = [(time_s - part[0][0], image) for time_s, image in part]
            scenes.write_video(directory / f"part{index}.{suffix}", part_frames, **options)
    names = sorted(path.name for path in directory.iterdir())
    (directory / "drive.m3u").write_text("\r\n".join(["#EXTM3U", *names, ""]), "utf-8-sig")
    return directory / "drive.m3u"


CASES = {
    "lyrical_splits": partial(write_splits, name=LYRICAL_NAME),
    "lyrical_splits_without_metadata": partial(write_splits, name=LYRICAL_NAME, listed_count=0),
    "lyrical_splits_renamed": partial(write_splits, name=LYRICAL_NAME, listed_count=0, bag_name="crash"),
    "default_names_without_metadata": partial(
        write_splits, name="rosbag2_2027_01_09-10_15_54_{index}", listed_count=0
    ),
    "names_ordered_only_by_metadata": partial(write_splits, name="at_{second}s_{minute}m"),
    "stale_metadata": partial(write_splits, listed_count=3),
    "empty_metadata": partial(write_bag_with_metadata_text, text=b""),
    "invalid_metadata": partial(write_bag_with_metadata_text, text=b"a: [\0\xff"),
    "version_3_metadata": write_version_3_bag,
    "played_db3": write_played_bag,
    "played_mcap_without_metadata": partial(write_played_bag, storage="mcap", listed_count=0),
    "interrupted_decompression": partial(write_played_bag, truncated_suffix=".db3"),
    "interrupted_compression": partial(write_played_bag, listed_count=0, truncated_suffix=".db3.zstd"),
    "wal_in_directory": write_database_with_wal,
    "wal_with_all_messages": partial(write_database_with_wal, checkpoint_fraction=0, is_directory=False),
    "active_ros1_bag": partial(write_renamed_file, storage="ros1", name="a.bag.active"),
    "upper_case_suffix": partial(write_renamed_file, storage="ros1", name="A.BAG"),
    "unknown_suffix": partial(write_renamed_file, storage="mcap", name="a.mcap.part"),
    "wrong_suffix": partial(write_renamed_file, storage="sqlite3", name="a.bag"),
    "mcap_without_message_indexes": partial(write_mcap, index_types=IndexType.CHUNK),
    "mcap_without_indexes": partial(write_mcap, index_types=IndexType.NONE),
    "mcap_without_chunks": partial(write_mcap, use_chunking=False),
    "mcap_without_statistics": partial(write_mcap, use_statistics=False),
    "mcap_without_summary_channels": partial(write_mcap, repeat_channels=False, repeat_schemas=False),
    "mcap_without_summary_schemas": partial(write_mcap, repeat_schemas=False),
    "mcap_lz4_without_profile": partial(write_mcap, compression=CompressionType.LZ4, profile=""),
    "mcap_with_json_channels": partial(write_mcap, extra_encoding="json"),
    "mcap_with_protobuf_channels": partial(write_mcap, extra_encoding="protobuf", use_chunking=False),
    "mcap_with_ros1_messages": partial(write_mcap, encoding="ros1", profile="ros1"),
    "stall_of_1_s_in_5": partial(write_mcap, get_log_time=create_stall_function(5, 1)),
    "stall_of_6_s": partial(write_mcap, get_log_time=create_stall_function(60, 6)),
    "stall_with_slow_catch_up": partial(write_mcap, get_log_time=create_stall_function(60, 2, 1.5)),
    "recorder_that_logs_once_a_second": partial(write_mcap, get_log_time=create_stall_function(1, 0.999)),
    "mcap_with_shuffled_messages": partial(write_unordered_mcap, block_size=1),
    "mcap_with_shuffled_chunks": partial(write_unordered_mcap, block_size=10),
    "mcap_with_clock_set_back": partial(write_bag_with_clock_set_back, storage="mcap"),
    "db3_with_clock_set_back": partial(write_bag_with_clock_set_back, storage="sqlite3"),
    "joined_ros1_splits": partial(write_playlist, suffix="ros1"),
    "joined_ros2_files": partial(write_playlist, suffix="mcap"),
    "joined_mp4_files": partial(write_playlist, suffix="mp4", codec="libx264"),
    "joined_mkv_files": partial(write_playlist, suffix="mkv"),
}
