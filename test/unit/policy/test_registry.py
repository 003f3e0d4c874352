from litefat_ros.policy.rules.registry import CAUSE_REGISTRY, get_display_name
from litefat_ros.state import Cause


def test_every_cause_is_registered_with_unique_display_name():
    assert set(CAUSE_REGISTRY) == set(Cause.__members__.values())
    assert len({spec.display_name for spec in CAUSE_REGISTRY.values()}) == len(CAUSE_REGISTRY)


def test_display_name_of_cause_and_of_status():
    assert [get_display_name(label) for label in ("perclos", "no_face")] == ["Eyes often closed", "No face"]
