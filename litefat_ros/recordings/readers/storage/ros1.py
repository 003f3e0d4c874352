"""Read a ROS 1 bag, including one that was never closed and so has no index."""

import io
from collections.abc import Collection, Iterator
from typing import BinaryIO

from rosbags.interfaces import Connection
from rosbags.rosbag1 import reader as ros1

from litefat_ros.recordings.readers.storage.base import (
    ROS1_ENCODING,
    BagRecord,
    Channel,
    FileIndex,
    StorageFile,
)


class Ros1File(StorageFile):
    """A file in bag format 2.0."""

    def _read_index(self) -> FileIndex:
        with ros1.Reader(self.path) as reader:
            channels = [_convert_connection(each) for each in reader.connections if each.msgcount]
            return FileIndex(channels, reader.start_time, reader.end_time)

    def _read_indexed_records(self, topics: Collection[str]) -> Iterator[BagRecord]:
        with ros1.Reader(self.path) as reader:
            connections = [each for each in reader.connections if each.topic in topics]
            channels = {each.id: _convert_connection(each) for each in connections}
            for connection, log_time_ns, data in reader.messages(connections) if connections else ():
                yield channels[connection.id], log_time_ns, data

    def _scan_records(self) -> Iterator[BagRecord]:
        with self.path.open("rb") as file:
            if file.readline(16).startswith(b"#ROSBAG V2.0"):
                yield from _parse_records(file, self.path.stat().st_size, {})


def _convert_connection(connection: Connection) -> Channel:
    return Channel(connection.topic, connection.msgtype, ROS1_ENCODING, connection.msgdef.data)


def _parse_records(stream: BinaryIO, size_bytes: int, channels: dict[int, Channel]) -> Iterator[BagRecord]:
    while stream.tell() < size_bytes:
        header = ros1.Header.read(stream)
        record_type = header.get_uint8("op")
        if record_type == ros1.RecordType.CONNECTION:
            fields = ros1.Header.read(stream)
            channels[header.get_uint32("conn")] = Channel.from_schema(
                header.get_string("topic"),
                fields.get_string("type"),
                ROS1_ENCODING,
                fields.get_string("message_definition"),
            )
            continue
        length = ros1.read_uint32(stream)
        if record_type == ros1.RecordType.CHUNK and header.get_string("compression") == "none":
            continue  # the chunk's records follow inline, and the last chunk's length was never written
        data = ros1.read_bytes(stream, length)
        if record_type == ros1.RecordType.CHUNK:
            chunk = ros1.decompressors[header.get_string("compression")](data)
            yield from _parse_records(io.BytesIO(chunk), len(chunk), channels)
        elif record_type == ros1.RecordType.MSGDATA:
            yield channels[header.get_uint32("conn")], header.get_time("time"), data
