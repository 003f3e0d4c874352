"""Eye state, alert and glance accuracy at night and in cabins, on held-out people, beside the peer."""

from itertools import product
from typing import Any

from benchmarks.common import DATA_DIRECTORY, print_columns, print_table
from benchmarks.glances import score_glances
from benchmarks.unseen import SystemUnderTest, start_systems
from litefat_ros.datasets.cabins import read_cabins
from litefat_ros.datasets.dataset import EYE_LABELS, Sample
from litefat_ros.datasets.occlusions import has_occlusion_label, is_mouth_occluded
from litefat_ros.evaluation.metrics import MetricsAccumulator, format_report
from litefat_ros.settings import Settings
from litefat_ros.state import Activity, DriverState, Eyes, Status

MIN_FRAME_COUNT = 20  # a truck's rate for a label is omitted if it has fewer frames


def _score_mouth_occlusion(states_by_sample: dict[Sample, list[DriverState]]) -> dict[str, str]:
    """Return the fraction of frames with a face in which `activity` is unknown, per occlusion type."""
    activities_by_type: dict[str, list[Activity]] = {
        "visible": [],
        "occluded by a mask": [],
        "occluded by a hand or an object": [],
    }
    visible, occluded_by_mask, occluded_by_hand = activities_by_type.values()
    for sample, states in states_by_sample.items():
        for state in states:
            if (
                state.status is Status.OK
                and (is_occluded := is_mouth_occluded(sample, state.stamp_s)) is not None
            ):
                occluded = occluded_by_mask if has_occlusion_label(sample, "mouth") else occluded_by_hand
                (occluded if is_occluded else visible).append(state.activity)
    return {
        f"Mouth {occlusion_type}, classified as unknown": (
            f"{activities.count(Activity.UNKNOWN) / len(activities):.1%} of {len(activities)}"
        )
        for occlusion_type, activities in activities_by_type.items()
    }


def _score_alerts(alerts: dict[str, Any]) -> dict[str, str]:
    closures, yawns = alerts["eyes_closed"], alerts["yawning"]
    return {
        "People": str(len(alerts["by_person"])),
        "Minutes": f"{alerts['minutes']:.1f}",
        "Closures warned within 1.8 s": "{warned_on_time} of {due}".format(**closures),
        "Closures published as open": "{published_open} of {events}".format(**closures),
        "False audible alerts": str(alerts["false_alerts"]),
        "Audible alerts with the wrong cause": str(alerts["wrong_cause_alerts"]),
        "Yawns detected": "{found} of {due}".format(**yawns),
        "False yawns": str(alerts["false_yawns"]),
    }


def _score_system(name: str, run_system: SystemUnderTest, samples: list[Sample]) -> dict[str, str]:
    metrics = MetricsAccumulator(DATA_DIRECTORY, Settings())
    states_by_sample = {sample: run_system(sample, sample.read_frames(0)) for sample in samples}
    for sample, states in states_by_sample.items():
        metrics.add_recording(sample, states)
    report = metrics.build_report()
    scores, eye_frames = _score_alerts(report["alerts"]), report.get("eye_frames")
    if name == "Ours":
        print(*format_report(report), sep="\n")
    if not eye_frames:  # only cabins/ has labels of eyes, occlusions and short glances
        return scores
    for label, eyes in product(EYE_LABELS, Eyes):
        fraction = eye_frames[label][f"called_{eyes.label}"]
        scores[f"Eyes labelled {label}, classified as {eyes.label}"] = f"{fraction:.1%}"
    if name == "Ours":
        _print_rates_by_truck(eye_frames["by_person"])
        scores |= _score_mouth_occlusion(states_by_sample) | score_glances(run_system, samples)
    return scores


def _print_rates_by_truck(rates_by_truck: dict[str, dict[str, dict[str, float]]]) -> None:
    def format_rate(rates: dict[str, float] | None, key: str) -> str:
        return (
            f"{rates[key]:.1%} of {rates['frames']}" if rates and rates["frames"] >= MIN_FRAME_COUNT else ""
        )

    columns = ("open", "called_closed"), ("open", "called_unknown"), ("closed", "called_closed")
    rows = [
        [truck, *(format_rate(rates_by_label.get(label), key) for label, key in columns)]
        for truck, rates_by_label in rates_by_truck.items()
    ]
    headers = ["Truck", "Open classified as closed", "Open classified as unknown", "Closed detected"]
    print_table("Ours, by truck", headers, rows)


def main() -> None:
    with start_systems() as systems:
        for directory_name in "night", "cabins":
            samples = read_cabins(DATA_DIRECTORY / directory_name).samples
            columns = {name: _score_system(name, run_system, samples) for name, run_system in systems.items()}
            print_columns(f"{directory_name}/", columns)


if __name__ == "__main__":
    main()
