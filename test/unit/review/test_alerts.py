from hypothesis import given
from hypothesis import strategies as st
from support.results import create_drive, create_event

from litefat_ros.recordings.results.drive import RecordingSource
from litefat_ros.review.alerts import join_reviews
from litefat_ros.review.database import Review, StoredReview

EVENT_LISTS = st.lists(
    st.builds(
        create_event,
        st.integers(0, 30).map(float),
        st.sampled_from(["eyes_closed", "looking_away"]),
        duration_s=st.integers(0, 8).map(float),
    ),
    max_size=8,
    unique=True,
)


def confirm_all(drive):
    return [
        StoredReview(alert.alert_id, alert.drive_id, drive, alert.event, Review("confirmed", note=str(index)))
        for index, alert in enumerate(join_reviews(drive, []))
    ]


def list_verdicts(old_drive, new_drive):
    return [
        (alert.is_current, alert.review.verdict) for alert in join_reviews(new_drive, confirm_all(old_drive))
    ]


@given(EVENT_LISTS, EVENT_LISTS)
def test_each_review_appears_once_after_any_reanalysis(old_events, new_events):
    reviews = confirm_all(create_drive("a", *old_events))
    alerts = join_reviews(create_drive("a", *new_events), reviews)
    assert sorted(alert.review for alert in alerts if alert.stored) == sorted(each.review for each in reviews)
    assert [alert.event for alert in alerts if alert.is_current] == new_events
    for alert in alerts:
        if alert.event in old_events:
            assert alert.stored.event == alert.event


def test_verdict_follows_event_with_other_times_and_level():
    new_drive = create_drive("a", create_event(10.4, level="notice", duration_s=1.8))
    assert list_verdicts(create_drive("a", create_event(10)), new_drive) == [(True, "confirmed")]


def test_verdict_does_not_move_to_another_event_or_recording():
    old_drive = create_drive("a", create_event(10), source=RecordingSource(size_bytes=1))
    for new_drive in (
        create_drive("a", create_event(12.5)),
        create_drive("a", create_event(10, "looking_away")),
        create_drive("a", create_event(10, duration_s=60)),
        create_drive("a", create_event(10), source=RecordingSource(size_bytes=2)),
    ):
        assert list_verdicts(old_drive, new_drive) == [(False, "confirmed"), (True, "")]
