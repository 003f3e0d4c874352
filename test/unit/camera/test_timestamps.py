import math
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from litefat_ros.camera.timestamps import TimestampFilter

STAMPS = st.one_of(st.floats(0, 3), st.floats(-1e9, 2e9), st.sampled_from([0.0, math.nan, math.inf]))


@given(st.lists(STAMPS, max_size=40))
def test_filtered_time_is_monotonic_with_bounded_steps(stamps):
    timestamp_filter = TimestampFilter()
    times_s = [timestamp_filter.record_frame(stamp, index / 30) for index, stamp in enumerate(stamps)]
    assert all(0 <= current - previous <= 4 for previous, current in pairwise(times_s))


@pytest.mark.parametrize(
    "get_stamp",
    [
        lambda i: 0.0,
        lambda i: 1.7e9 + i / 30,
        lambda i: i // 2 / 15,
        lambda i: i // 30,
        lambda i: (i ^ 1) / 30,
        lambda i: i % 50 / 30,
        lambda i: i % 6 / 30,
        lambda i: i / 30 + (3600 if i > 100 else 0),
        lambda i: i / 30 + (0.8 if i > 100 else 0),
        lambda i: i / 30 - (5 if i > 100 else 0),
        lambda i: min(i, 100) / 30,
        lambda i: i / 30 if i % 7 else 0.0,
    ],
)
def test_elapsed_time_is_preserved_for_irregular_stamps(get_stamp):
    timestamp_filter = TimestampFilter()
    assert [timestamp_filter.record_frame(get_stamp(i), i / 30) for i in range(301)][-1] == pytest.approx(
        10, abs=0.2
    )


def test_gap_covered_by_ticks_is_counted_once():
    timestamp_filter = TimestampFilter()
    timestamp_filter.record_frame(100.0, 0.0)
    timestamp_filter.advance_time(5.0)
    assert timestamp_filter.record_frame(105.2, 5.2) == pytest.approx(5.2)


def test_slow_camera_stamps_are_followed_faster_than_real_time():
    timestamp_filter = TimestampFilter()
    times_s = [timestamp_filter.record_frame(float(second), 0.0) for second in range(10)]
    assert times_s[-1] - times_s[-5] == 4
