"""The rule for time jumps, and its limits for each clock.

A clock's step is elapsed time if it is positive and at most a limit. Any other step is a jump: the clock was
set, so a fallback duration is counted instead. The limit depends on what can confirm the step.
"""

MAX_UNCONFIRMED_STEP_S = 0.5  # of a camera's stamps, in either direction
MAX_ARRIVAL_STEP_S = 120.0  # of the arrival times of frames
MAX_LOG_STEP_S = 3600.0  # of a recording's log times
MAX_CLOCK_RATE = 50.0  # of a simulated clock, relative to real time
MAX_CLOCK_RESOLUTION_S = 0.2  # of a simulated clock


def is_elapsed_time(step_s: float, max_step_s: float) -> bool:
    """Return False if `step_s` is a jump, zero or NaN."""
    return 0 < step_s <= max_step_s


def remove_jump(step_s: float, max_step_s: float, fallback_s: float = 0.0) -> float:
    """Return the time that elapsed during a clock's step of `step_s`."""
    return step_s if is_elapsed_time(step_s, max_step_s) else fallback_s


def is_out_of_order(step_s: float) -> bool:
    """Return whether `step_s` is too short a backward step for a jump. The clock's offset is then kept."""
    return -MAX_UNCONFIRMED_STEP_S < step_s <= 0


def get_max_stamp_step(period_s: float, arrival_step_s: float) -> float:
    """Return the longest step of a camera's stamps that the frame period or the arrival times confirm."""
    return max(MAX_UNCONFIRMED_STEP_S, 2 * period_s, min(arrival_step_s, MAX_ARRIVAL_STEP_S) + period_s)


def get_max_clock_step(real_step_s: float) -> float:
    """Return the longest step of a node's clock, which may be simulated, that `real_step_s` confirms."""
    return MAX_CLOCK_RATE * min(real_step_s, MAX_UNCONFIRMED_STEP_S) + MAX_CLOCK_RESOLUTION_S
