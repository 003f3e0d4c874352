from litefat_ros.datasets.loader import load_dataset
from litefat_ros.datasets.provenance import find_seen_people
from litefat_ros.perception.models.activity_model_file import ModelFile


def test_shipped_model_was_not_trained_on_blink_recordings(data_directory):
    dataset = load_dataset(data_directory)
    unseen = {sample.person for sample in dataset.samples} - find_seen_people(
        ModelFile.load().description.sources, dataset
    )
    assert unseen == {sample.person for sample in dataset.samples if sample.path.parent.name == "blinks"}
