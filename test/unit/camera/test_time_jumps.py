import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from litefat_ros.camera.time_jumps import get_max_clock_step, get_max_stamp_step, remove_jump


@given(st.floats(), st.floats(0.1, 3600), st.floats(0, 0.1))
def test_elapsed_time_is_finite_and_within_the_limit_for_any_step(step_s, max_step_s, fallback_s):
    assert 0 <= remove_jump(step_s, max_step_s, fallback_s) <= max_step_s


@pytest.mark.parametrize(
    ("period_s", "arrival_step_s", "expected_s"),
    [(0.03, 0.03, 0.03), (0.03, math.nan, 0.03), (0.03, 3.0, 3.0), (1.5, 0.0, 3.0)],
)
def test_long_stamp_step_counts_only_if_confirmed(period_s, arrival_step_s, expected_s):
    assert remove_jump(3.0, get_max_stamp_step(period_s, arrival_step_s), period_s) == expected_s


def test_long_pause_does_not_confirm_a_clock_jump():
    assert remove_jump(4.0, get_max_clock_step(0.1)) == 4.0
    assert remove_jump(1000.0, get_max_clock_step(600.0)) == 0.0
