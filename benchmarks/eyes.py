"""Eye state accuracy on held-out people, compared with the peer.

It covers simulated sleep in degraded video, still images, sunglasses and blinks.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from benchmarks import scores
from benchmarks.common import DATA_DIRECTORY, print_table
from benchmarks.sleepers import AWAKE_DURATION_S, DEGRADATIONS, SleepSequence, select_untuned_samples
from benchmarks.unseen import SystemUnderTest, run_held_out_monitor, start_systems
from litefat_ros.datasets.corpus import read_corpus, read_faces
from litefat_ros.datasets.dataset import STILL_FRAME_COUNT, Sample
from litefat_ros.datasets.occlusions import has_occlusion_label
from litefat_ros.perception.tracking.tracker import FaceTracker
from litefat_ros.state import Alert, DriverState, Eyes, Status

MAX_WARNING_DELAY_S = 2.0
SUNGLASSES_FRAME_COUNT = 90


def classify_sleep_outcomes(states: list[DriverState]) -> Iterator[str]:
    """Yield each outcome that applies to the `states` of a `SleepSequence`."""
    alert_times_s = [state.stamp_s for state in states if state.alert >= Alert.WARNING]
    if any(AWAKE_DURATION_S <= time_s <= AWAKE_DURATION_S + MAX_WARNING_DELAY_S for time_s in alert_times_s):
        yield "warned"
    if any(time_s < AWAKE_DURATION_S for time_s in alert_times_s):
        yield "false_alert"
    if states[-1].eyes is Eyes.OPEN and states[-1].alert <= Alert.NONE:
        yield "missed"


def _benchmark_sleep(systems: dict[str, SystemUnderTest], samples: list[Sample]) -> None:
    tracker = FaceTracker()
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for sample in samples:
        sequence = SleepSequence.from_video(sample.path, tracker)
        for condition, degradation in DEGRADATIONS.items():
            frames = list(sequence.generate_frames(degradation))
            for name, run_system in systems.items():
                counts[condition, name].update(classify_sleep_outcomes(run_system(sample, frames)))

    def format_counts(outcome_counts: Counter[str]) -> str:
        return f"{outcome_counts['warned']} / {outcome_counts['missed']} / {outcome_counts['false_alert']}"

    rows = [
        [condition, *(format_counts(counts[condition, name]) for name in systems)]
        for condition in DEGRADATIONS
    ]
    title = (
        f"Of {len(samples)} sleep sequences: warned within 2 s / `open` with no alert / warned while awake"
    )
    print_table(title, ["Video", *systems], rows)


def _benchmark_still_images(systems: dict[str, SystemUnderTest]) -> None:
    """The peer is excluded: it compares an eye with the person's earlier frames, which a still lacks."""
    samples, rows = read_faces(DATA_DIRECTORY).samples, []
    for name in systems.keys() - {"Peer"}:
        predictions_by_label: dict[str, list[Eyes]] = defaultdict(list)
        for sample in samples:
            predictions_by_label[sample.eye_frames[0].label].append(
                systems[name](sample, sample.read_frames(STILL_FRAME_COUNT))[-1].eyes
            )
        rows += [
            [
                name,
                label,
                len(predictions),
                *(f"{predictions.count(eyes) / len(predictions):.1%}" for eyes in Eyes),
            ]
            for label, predictions in predictions_by_label.items()
        ]
    headers = ["Monitor", "Label", "Images", *(f"Classified as {eyes.label}" for eyes in Eyes)]
    print_table("faces/", headers, sorted(rows))


def _benchmark_sunglasses(samples: list[Sample]) -> None:
    detections_by_person: dict[str, list[bool]] = defaultdict(list)
    for sample in samples:
        state = run_held_out_monitor(sample, sample.read_frames(SUNGLASSES_FRAME_COUNT))[-1]
        detections_by_person[sample.person].append(
            state.eyes is Eyes.UNKNOWN or state.status is not Status.OK
        )
    per_image = [is_detected for detections in detections_by_person.values() for is_detected in detections]
    per_person = [
        detections.count(True) > len(detections) / 2 for detections in detections_by_person.values()
    ]
    rows = [
        [name, f"{detections.count(True)} of {len(detections)}"]
        for name, detections in (("Still images", per_image), ("People, in most of their images", per_person))
    ]
    print_table("Sunglasses, in a still image repeated for 3 s", ["", "Detected"], rows)


def _benchmark_blinks(systems: dict[str, SystemUnderTest], samples: list[Sample]) -> None:
    row = ["Blink F1"]
    for run_system in systems.values():
        runs = [scores.states_to_run(run_system(sample, sample.read_frames(0))) for sample in samples]
        row.append(scores.format_blink_f1([sample.path for sample in samples], runs))
    print_table("blinks/", ["Metric", *systems], [row])


def main() -> None:
    samples = read_corpus(DATA_DIRECTORY).samples
    blink_samples = [sample for sample in samples if sample.path.parent.name == "blinks"]
    with start_systems() as systems:
        _benchmark_blinks(systems, blink_samples)
        _benchmark_sunglasses(
            [sample for sample in samples if sample.is_still and has_occlusion_label(sample, "eyes")]
        )
        _benchmark_still_images(systems)
        _benchmark_sleep(systems, select_untuned_samples(blink_samples))


if __name__ == "__main__":
    main()
