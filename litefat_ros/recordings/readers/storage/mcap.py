"""Read an MCAP file of any profile. The specification makes every index and summary record optional."""

from collections.abc import Collection, Iterator
from itertools import pairwise

from mcap import records
from mcap.reader import NonSeekingReader, SeekingReader

from litefat_ros.recordings.readers.storage.base import (
    MIN_CLOCK_STEP_NS,
    BagRecord,
    Channel,
    FileIndex,
    StorageFile,
)


class McapFile(StorageFile):
    """An MCAP file, whose channels may have different encodings."""

    def _read_index(self) -> FileIndex | None:
        with self.path.open("rb") as file:
            summary = SeekingReader(file).get_summary()
        if not (summary and summary.chunk_indexes and (statistics := summary.statistics)):
            return None
        channel_ids = [key for key, count in statistics.channel_message_counts.items() if count]
        if not channel_ids or not set(channel_ids) <= summary.channels.keys():
            return None
        channels = [summary.channels[key] for key in channel_ids]
        if any(channel.schema_id and channel.schema_id not in summary.schemas for channel in channels):
            return None
        return FileIndex(
            [_convert_channel(summary.schemas.get(channel.schema_id), channel) for channel in channels],
            statistics.message_start_time,
            statistics.message_end_time,
            any(
                previous.message_end_time - chunk.message_start_time > MIN_CLOCK_STEP_NS
                for previous, chunk in pairwise(summary.chunk_indexes)
            ),
        )

    def _read_indexed_records(self, topics: Collection[str]) -> Iterator[BagRecord]:
        with self.path.open("rb") as file:
            yield from _convert_records(SeekingReader(file, validate_crcs=True).iter_messages(topics))

    def _scan_records(self) -> Iterator[BagRecord]:
        with self.path.open("rb") as file:
            reader = NonSeekingReader(file, validate_crcs=True)
            yield from _convert_records(reader.iter_messages(log_time_order=False))


def _convert_channel(schema: records.Schema | None, channel: records.Channel) -> Channel:
    name, definition = (schema.name, schema.data.decode(errors="replace")) if schema else ("", "")
    return Channel.from_schema(channel.topic, name, channel.message_encoding, definition)


def _convert_records(
    messages: Iterator[tuple[records.Schema | None, records.Channel, records.Message]],
) -> Iterator[BagRecord]:
    channels: dict[int, Channel] = {}
    for schema, channel, message in messages:
        if channel.id not in channels:
            channels[channel.id] = _convert_channel(schema, channel)
        yield channels[channel.id], message.log_time, message.data
