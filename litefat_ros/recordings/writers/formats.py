"""One writer per output format. Each imports its library lazily, so unused formats add no startup time."""

import csv
import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from litefat_ros import messages
from litefat_ros.recordings.replay import StateRecord
from litefat_ros.recordings.summary import RecordingSummary
from litefat_ros.recordings.writers.overlay_video import create_renderer, open_overlay_video
from litefat_ros.state import FIELD_TYPES, Roi

RecordWriter = Callable[[StateRecord], object]


class OutputTarget(NamedTuple):
    """The paths of one output file."""

    temporary_path: Path  # the writer writes here
    final_path: Path  # the file is renamed to this on success


def escape_formula(value: Any) -> Any:
    """Prefix a string with `'` if a spreadsheet would evaluate it as a formula."""
    is_formula = isinstance(value, str) and (value.lstrip()[:1] in tuple("=+-@") or value[:1] in ("\t", "\r"))
    return f"'{value}" if is_formula else value


@contextmanager
def _open_jsonl_writer(target: OutputTarget, _: RecordingSummary) -> Iterator[RecordWriter]:
    with target.temporary_path.open("w") as file:
        yield lambda record: file.write(json.dumps(record.state.as_dict()) + "\n")


@contextmanager
def _open_csv_writer(target: OutputTarget, _: RecordingSummary) -> Iterator[RecordWriter]:
    def build_row(record: StateRecord) -> list[Any]:
        values = record.state.as_dict()
        face, values["causes"] = values.pop("face"), " ".join(values["causes"])
        return [*values.values(), *face.values(), escape_formula(record.frame_id)]

    with target.temporary_path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(
            [
                *(name for name in FIELD_TYPES if name != "face"),
                *(f"face_{name}" for name in Roi._fields),
                "frame_id",
            ]
        )
        yield lambda record: writer.writerow(build_row(record))


@contextmanager
def _open_mcap_writer(target: OutputTarget, _: RecordingSummary) -> Iterator[RecordWriter]:
    from mcap.writer import Writer

    from litefat_ros.recordings.ros_types import load_typestore

    store, message_type = load_typestore(), messages.DRIVER_STATE
    types: dict[str, Any] = {
        name.rpartition("/")[2]: message_class for name, message_class in store.types.items()
    }

    def to_nanoseconds(time_s: float) -> int:
        return max(0, round(time_s * 1e6)) * 1000

    def to_ros_time(time_s: float) -> Any:
        return types["Time"](*divmod(to_nanoseconds(time_s), 10**9))

    def write_record(record: StateRecord) -> None:
        state, log_time_ns = record.state, to_nanoseconds(record.log_time_s)
        message = types["DriverState"](
            header=types["Header"](to_ros_time(state.stamp_s), record.frame_id),
            published=to_ros_time(state.published if state.published > 0 else record.log_time_s),
            face=types["RegionOfInterest"](**state.face._asdict(), do_rectify=False),
            **messages.get_scalar_fields(state),
        )
        bag.add_message(channel, log_time_ns, bytes(store.serialize_cdr(message, message_type)), log_time_ns)

    with target.temporary_path.open("wb") as file:
        bag = Writer(file)
        bag.start("ros2", "litefat_ros")
        schema = bag.register_schema(
            message_type, "ros2msg", store.generate_msgdef(message_type, ros_version=2)[0].encode()
        )
        channel = bag.register_channel("/driver_state", "cdr", schema, {"offered_qos_profiles": ""})
        yield write_record
        bag.finish()


@contextmanager
def _open_mp4_writer(target: OutputTarget, summary: RecordingSummary) -> Iterator[RecordWriter]:
    with open_overlay_video(target.temporary_path) as write_frame:
        yield lambda record: write_frame(record.time_s - summary.start_s, create_renderer(record)())


@contextmanager
def _open_html_writer(target: OutputTarget, summary: RecordingSummary) -> Iterator[RecordWriter]:
    from litefat_ros.recordings.writers.report import render_drive_report

    yield lambda _: None
    target.temporary_path.write_text(
        render_drive_report(summary, target.final_path.parent), "utf-8", errors="replace"
    )


WRITERS: dict[str, Callable[[OutputTarget, RecordingSummary], AbstractContextManager[RecordWriter]]] = {
    ".jsonl": _open_jsonl_writer,
    ".csv": _open_csv_writer,
    ".mcap": _open_mcap_writer,
    ".mp4": _open_mp4_writer,
    ".html": _open_html_writer,
}
