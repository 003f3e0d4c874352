import pytest

from litefat_ros.evaluation.closures import ClosureScore


@pytest.mark.parametrize(
    ("found_count", "false_alert_count", "is_worse"),
    [(4, 0, True), (5, 3, True), (5, 2, False), (6, 3, False)],
)
def test_closures_outrank_false_alerts(found_count, false_alert_count, is_worse):
    score = ClosureScore(6, found_count, false_alert_count)
    assert bool(score.describe_regression(ClosureScore(6, 5, 2))) == is_worse
