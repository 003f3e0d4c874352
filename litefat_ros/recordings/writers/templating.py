"""The Jinja filters and constants that the static reports and `litefat review` share."""

import base64
from pathlib import Path

from jinja2 import Environment

from litefat_ros.policy.rules.registry import get_display_name
from litefat_ros.visualization.palette import COLOURS
from litefat_ros.visualization.time_format import format_duration, format_time_of_day

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
NO_VALUE = "–"


def format_rate(per_hour: float | None) -> str:
    return NO_VALUE if per_hour is None else f"{per_hour:,.{2 if per_hour < 1 else 1}f}"


def format_percentage(fraction: float | None) -> str:
    """A fraction between 0 and 1 is never rounded to either."""
    if fraction is None:
        return NO_VALUE
    return "<1%" if 0 < fraction < 0.01 else ">99%" if 0.99 < fraction < 1 else f"{fraction:.0%}"


def format_total_time(duration_s: float) -> str:
    if duration_s >= 3600:
        return f"{duration_s / 3600:,.1f} h"
    return f"{duration_s / 60:.1f} min" if duration_s >= 60 else f"{duration_s:.0f} s"


def format_speed(speed_mps: float | None) -> str:
    return NO_VALUE if speed_mps is None else f"{3.6 * speed_mps:.0f} km/h"


def format_date(unix_time_s: float | None) -> str:
    return format_time_of_day(unix_time_s or 0.0, "%Y-%m-%d %H:%M") or NO_VALUE


def configure_environment(environment: Environment) -> None:
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.filters |= {
        "base64": lambda data: base64.b64encode(data).decode(),
        "display_name": get_display_name,
        "format_date": format_date,
        "format_duration": format_duration,
        "format_percentage": format_percentage,
        "format_rate": format_rate,
        "format_speed": format_speed,
        "format_time_of_day": format_time_of_day,
        "format_total_time": format_total_time,
    }
    environment.globals["colours"] = COLOURS
