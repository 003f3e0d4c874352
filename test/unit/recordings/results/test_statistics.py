from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support.results import MONDAY_S, create_drive, create_event

from litefat_ros.recordings.results.statistics import AlertStatistics


def test_rates_use_recorded_time_and_verdicts():
    drive, statistics = create_drive("a", duration_s=7200, watched_share=0.75), AlertStatistics()
    statistics.add_drive(drive)  # from 09:30 to 11:30
    statistics.add_drive(create_drive("b", epoch_s=MONDAY_S + 14 * 86400 + 5 * 3600))
    statistics.add_alert(drive, create_event(60, level="critical"), "confirmed")
    statistics.add_alert(drive, create_event(3000), "confirmed", "looking_away")
    statistics.add_alert(drive, create_event(3100), "rejected")
    statistics.add_alert(drive, create_event(3200))

    assert (statistics.total.per_hour, statistics.critical_count, statistics.unmonitored_s) == (1, 1, 1800)
    assert statistics.verdicts.confirmed_fraction == approx(2 / 3)
    assert [(cause, rate.alert_count) for cause, rate in statistics.list_cause_rates()] == [
        ("eyes_closed", 2),
        ("looking_away", 1),
    ]
    assert [rate.per_hour for _, rate in statistics.list_hourly_rates()[8:13]] == [None, 2, 2, 0, None]
    assert [(week, rate.per_hour) for week, rate in statistics.list_weekly_rates()] == [
        ("2026-03-02", 1.5),
        ("2026-03-09", None),
        ("2026-03-16", 0),
    ]


@given(st.floats(0, 3e7), st.floats(0, 1e6))
def test_hours_and_weeks_each_sum_to_duration(offset_s, duration_s):
    statistics = AlertStatistics()
    statistics.add_drive(create_drive("a", duration_s=duration_s, epoch_s=MONDAY_S + offset_s))
    for rates in statistics.list_hourly_rates(), statistics.list_weekly_rates():
        assert sum(rate.duration_s for _, rate in rates) == approx(duration_s, abs=1e-3)
