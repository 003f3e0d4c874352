import csv

import pytest
import torch
from support import bags, scenes

from litefat_ros.datasets.label_csv import read_label_csv
from litefat_ros.perception.models.eye_model_file import EyeModelFile
from litefat_ros.settings import Settings
from litefat_ros.training.eyes import run
from litefat_ros.training.eyes.examples import LABEL_CLOSED, LABEL_OPEN, extract_examples
from litefat_ros.training.eyes.face_frames import FaceFrameReader


def copy_rows(source_path, target_path, predicate):
    with source_path.open() as file:
        header, *rows = csv.reader(file)
    with target_path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *(row for row in rows if predicate(row[0]))])


def test_monitor_runs_eye_model_trained_on_small_corpus(run_litefat, data_directory, tmp_path):
    included_names = (
        "eyes-closed",
        "truck01-01",
        "truck03-01",
        "truck03-29",
        "truck11-12",
        "yawn/70.",
        "no-yawn/28.",
    )
    for directory in ("cabins", "faces/open", "faces/closed"):
        (tmp_path / directory).mkdir(parents=True)
    for csv_path in [*data_directory.glob("*.csv"), *data_directory.glob("cabins/*.csv")]:
        copy_rows(
            csv_path,
            tmp_path / csv_path.relative_to(data_directory),
            lambda path: any(name in path for name in included_names),
        )
    photo_paths = [
        path for label in ("open", "closed") for path in sorted(data_directory.glob(f"faces/{label}/*"))[:12]
    ]
    for path in [
        data_directory / "poses",
        data_directory / "stills",
        data_directory / "cabins" / "infrared",
        *photo_paths,
    ]:
        (tmp_path / path.relative_to(data_directory)).symlink_to(path)

    status, _, errors = run_litefat("train-eyes", tmp_path, "--steps", 150, "--out", tmp_path / "a.eyes")
    assert status == 0, errors
    assert "truck03" in {
        person for source in EyeModelFile.load(tmp_path / "a.eyes").sources for person in source["people"]
    }
    states = scenes.run_monitor(scenes.load_recording("poses/eyes-closed.mp4"), eye_model=tmp_path / "a.eyes")
    assert scenes.get_value_sequence(states, "status") == ["ok"]


def test_train_eyes_rejects_directory_that_is_not_the_corpus(run_litefat, tmp_path):
    assert "not the corpus" in run_litefat("train-eyes", tmp_path, "--out", tmp_path / "a.eyes")[2]


@pytest.fixture(scope="module")
def user_labels_path(tmp_path_factory):
    """A video of ann with a labelled closure, and a bag of bob with a confirmed one. Fold 0 is ann."""
    directory = tmp_path_factory.mktemp("user") / "infrared"
    directory.mkdir()
    frames = scenes.make_frames(
        *(scenes.render_face(index % 16, 0.0, float(15 <= index < 35)) for index in range(40)), fps=10
    )
    scenes.write_video(directory / "ann.mkv", frames)
    bags.write_bag(directory / "bob", frames, jpeg=True)
    (directory / "labels.csv").write_text(
        "path,person,start,end,label,verdict\nann.mkv,ann,1.5,3.5,eyes_closed\nbob,bob,1.5,3.5,eyes_closed,confirmed"
    )
    return directory / "labels.csv"


def test_video_label_and_bag_verdict_give_closed_and_open_examples(user_labels_path):
    samples = read_label_csv(user_labels_path).samples
    reader = FaceFrameReader(samples, Settings())
    for sample in samples:
        examples, _ = extract_examples(sample, list(reader.read_frames(sample)))
        labels = [example.label for example in examples]
        assert labels[0] == LABEL_OPEN and 22 <= labels.count(LABEL_CLOSED) <= 26


def test_fine_tuning_changes_shipped_weights_and_reports_held_out_closures(
    run_litefat, user_labels_path, tmp_path
):
    status, stdout, stderr = run_litefat(
        "train-eyes", user_labels_path, "--steps", 10, "--out", tmp_path / "a.eyes"
    )
    assert status == 0, stderr
    assert "before: 1 of 1 closures found" in stdout and "after: 1 of 1 closures found" in stdout
    model, shipped_model = EyeModelFile.load(tmp_path / "a.eyes"), EyeModelFile.load()
    assert model.network != shipped_model.network and model.sources[-1]["people"] == ["bob"]
    assert (model.mouth_network, model.sources[:-1]) == (shipped_model.mouth_network, shipped_model.sources)
    assert run.load_trainable_network(model.network)(torch.zeros(1, 32, 40, 1)).isfinite().all()


def test_model_that_finds_fewer_closures_is_written_only_if_forced(run_litefat, user_labels_path, tmp_path):
    output_path = tmp_path / "a.eyes"
    output_path.write_text("previous model")
    command = "train-eyes", user_labels_path, "--from-scratch", "--steps", 1, "--out", output_path
    status, _, stderr = run_litefat(*command)
    assert status == 1 and "finds fewer closures (0 instead of 1)" in stderr
    assert output_path.read_text() == "previous model"
    assert run_litefat(*command, "--force")[0] == 0
    assert [source["people"] for source in EyeModelFile.load(output_path).sources] == [["bob"]]


def test_training_without_held_out_closure_is_refused(run_litefat, user_labels_path, tmp_path):
    status, _, stderr = run_litefat("train-eyes", user_labels_path, "--fold", 2, "--out", tmp_path / "a.eyes")
    assert status == 1 and "cannot be checked" in stderr and not list(tmp_path.iterdir())
