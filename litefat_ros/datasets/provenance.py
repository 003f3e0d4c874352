"""Records of a model's training data, used to detect overlap with evaluation data."""

from typing import Any

from litefat_ros.datasets.dataset import YAWDD_NAME_PATTERN, Dataset, Sample


def create_record(dataset: Dataset, training_samples: list[Sample]) -> dict[str, Any]:
    return {
        "name": dataset.name,
        "people": sorted({sample.person for sample in training_samples}),
        "files": sorted(sample.fingerprint for sample in training_samples),
        # Another dataset's YawDD videos have other person IDs, so any YawDD driver may be among them.
        "any_yawdd_driver": dataset.name != "YawDD"
        and any(YAWDD_NAME_PATTERN.fullmatch(sample.path.name) for sample in dataset.samples),
    }


def find_seen_people(records: list[dict[str, Any]], dataset: Dataset) -> set[str]:
    """Return the people in `dataset` who share an ID or a file with `records`.

    A YawDD driver is also included if the IDs cannot be compared, so that overlap cannot be ruled out.
    """
    seen_people = set()
    for record in records:
        fingerprints, people = set(record["files"]), set(record["people"])
        has_other_yawdd_ids = dataset.name != record["name"] and (
            record["any_yawdd_driver"] or record["name"] == "YawDD"
        )
        seen_people |= {
            sample.person
            for sample in dataset.samples
            if sample.person in people
            or sample.fingerprint in fingerprints
            or (has_other_yawdd_ids and YAWDD_NAME_PATTERN.fullmatch(sample.path.name))
        }
    return seen_people
