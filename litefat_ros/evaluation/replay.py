"""Compute the monitor's states for a labelled sample."""

from contextlib import ExitStack
from dataclasses import replace

from litefat_ros.datasets.dataset import FRAME_PERIOD_S, STILL_DURATION_S, LabeledEvent, Sample, Segment
from litefat_ros.datasets.verdicts import Verdict
from litefat_ros.errors import CorruptRecordingError, DataError
from litefat_ros.evaluation.matching import LATE_TOLERANCE_S
from litefat_ros.monitor import Monitor
from litefat_ros.state import DriverState


def compute_states(
    sample: Sample, monitor: Monitor, read_errors: list[str] | None = None
) -> list[DriverState]:
    """Return the states of all of `sample`, with stamps in seconds from its start.

    A recording is replayed as `litefat analyze` replays it, so that the times of verdicts match. If it is
    readable only in part, the error is appended to `read_errors`, or raised if that is None.
    """
    if sample.is_still:
        monitor.reset()
        return [
            monitor.update(image, stamp_s, arrival_s=stamp_s)
            for stamp_s, image in sample.read_frames(round(STILL_DURATION_S / FRAME_PERIOD_S))
        ]
    options, states = sample.create_analysis_options(monitor.settings), []
    with ExitStack() as stack:
        records = sample.open_recording(options, stack).read_states(options, stack)
        try:
            for record in records:
                states.append(replace(record.state, stamp_s=record.time_s))
        except CorruptRecordingError as error:
            if read_errors is None or not states:
                raise
            read_errors.append(str(error))
    end_s = states[-1].stamp_s if states else 0.0
    labels: list[Verdict | LabeledEvent | Segment] = [
        *sample.verdicts,
        *(sample.events or ()),
        *sample.segments,
    ]
    last_start_s = max((label.start_s for label in labels), default=0.0)
    if not states or last_start_s > end_s + LATE_TOLERANCE_S:
        message = f"{sample.path} ends at {end_s:.2f} s, before its label at {last_start_s:g} s"
        raise DataError("; ".join([*(read_errors or ()), message]))
    return states
