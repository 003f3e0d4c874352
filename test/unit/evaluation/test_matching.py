from litefat_ros.evaluation.matching import match_events


def test_event_matches_one_detection_and_others_are_false_positives():
    assert match_events([(5, 8), (20, 23)], [4.4, 6, 7, 24.6]) == ([1], [4.4, 7, 24.6])
