import pytest

from litefat_ros.monitor import FrameResult
from litefat_ros.recordings.replay import StateRecord
from litefat_ros.recordings.summary import RecordingSummary
from litefat_ros.state import Cause, DriverState, Status


@pytest.mark.parametrize(
    ("call_times_s", "expected_count"),
    [([], 0), ([*range(5, 20), *range(30, 40)], 1), ([*range(5, 20), *range(40, 60)], 2)],
)
def test_events_under_15_s_apart_are_one_call(call_times_s, expected_count):
    summary = RecordingSummary("drive")
    for time_s in range(60):
        state = DriverState(
            status=Status.OK, causes=Cause.HAND_AT_EAR if time_s in call_times_s else Cause(0)
        )
        summary.add_record(StateRecord(time_s, time_s, FrameResult(state)))
    summary.finalize()
    assert summary.compute_totals()["calls"] == expected_count
