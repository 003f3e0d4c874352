import json

import numpy as np
import pytest
import torch
from support import scenes

from litefat_ros.datasets.dataset import FRAME_PERIOD_S, NORMAL, TALKING, YAWNING
from litefat_ros.datasets.loader import load_dataset
from litefat_ros.perception.models.activity_model_file import ModelFile
from litefat_ros.training.checkpoint import Checkpoint
from litefat_ros.training.data.prepare import PreparationConfig, prepare_features
from litefat_ros.training.data.synthesis import SequenceSynthesizer
from litefat_ros.training.trainer import Trainer


def test_node_runs_model_trained_and_exported_from_videos(
    run_litefat, training_labels_path, tmp_path, ros_harness
):
    run_directory, model_path = tmp_path / "run", tmp_path / "mine.litefat"
    assert (
        run_litefat(
            "train", training_labels_path, "--preset", "finetune", "--epochs", 1, "--out", run_directory
        )[0]
        == 0
    )
    assert run_litefat("export", run_directory, "--out", model_path)[0] == 0
    fingerprint = ModelFile.load(model_path).fingerprint
    assert fingerprint != ModelFile.load().fingerprint

    assert (
        "Training overlap"
        in run_litefat("evaluate", training_labels_path, "--model", model_path, "--out", tmp_path / "all")[1]
    )
    assert (
        run_litefat(
            "evaluate",
            training_labels_path,
            "--model",
            run_directory / "checkpoint.safetensors",
            "--split",
            run_directory / "split.json",
            "--out",
            tmp_path / "held_out",
        )[0]
        == 0
    )
    all_metrics, held_out_metrics = (
        json.loads((tmp_path / name / "metrics.json").read_text()) for name in ("all", "held_out")
    )
    assert (
        all_metrics["unseen"],
        all_metrics["people"],
        held_out_metrics["unseen"],
        held_out_metrics["people"],
    ) == (False, 3, True, 1)
    assert all_metrics["unseen_people_only"]["confusion"] == held_out_metrics["confusion"]
    assert min(held_out_metrics[name] for name in ("accuracy", "precision", "recall", "f1", "auc")) > 0.9
    assert held_out_metrics["yawn_events"]["found"] == 1 and len(held_out_metrics["training_sources"]) == 2
    assert {path.name for path in (tmp_path / "held_out").glob("*.png")} == {
        "roc.png",
        "confusion.png",
        "edges.png",
    }
    assert (
        "yawns 1"
        in run_litefat("analyze", training_labels_path.with_name("p1.mkv"), "--model", model_path)[1]
    )

    ros_harness.start_node(model=model_path)
    assert (
        ros_harness.play_frames(ros_harness.create_camera(), scenes.make_drowsy_frames()[:60])[-1][
            "yawn_count"
        ]
        == 1
    )
    assert fingerprint in ros_harness.get_diagnostic("driver_monitor: pipeline")[2]["model"]


def test_interrupted_run_resumes_to_identical_weights(
    run_litefat, training_labels_path, tmp_path, monkeypatch
):
    assert (
        run_litefat("train", training_labels_path, "--epochs", 4, "--out", tmp_path / "uninterrupted")[0] == 0
    )
    with monkeypatch.context() as patch:
        train_epoch = Trainer._train_epoch

        def interrupt_third_epoch(self, epoch_index):
            if epoch_index == 2:
                raise KeyboardInterrupt
            return train_epoch(self, epoch_index)

        patch.setattr(Trainer, "_train_epoch", interrupt_third_epoch)
        assert (
            run_litefat("train", training_labels_path, "--epochs", 4, "--out", tmp_path / "resumed")[0] == 130
        )
    assert (
        "other data or options"
        in run_litefat("train", training_labels_path, "--binary", "--out", tmp_path / "resumed")[2]
    )
    assert run_litefat("train", training_labels_path, "--epochs", 4, "--out", tmp_path / "resumed")[0] == 0
    uninterrupted, resumed = (
        Checkpoint.load(tmp_path / name / "checkpoint.safetensors") for name in ("uninterrupted", "resumed")
    )
    assert all(torch.equal(weight, resumed.weights[name]) for name, weight in uninterrupted.weights.items())
    assert uninterrupted.progress["losses"][-1] < uninterrupted.progress["losses"][0]


def test_default_fold_keeps_only_speaker_in_training_set(run_litefat, training_labels_path, tmp_path):
    header, *rows = training_labels_path.read_text().splitlines()
    for speaker in ("p1", "p2", "p3"):
        labels, output_directory = training_labels_path.with_name(f"{speaker}-talks.csv"), tmp_path / speaker
        labels.write_text(
            "\n".join([header, *(row for row in rows if speaker in row or "talking" not in row)])
        )
        assert (
            run_litefat("train", labels, "--preset", "finetune", "--epochs", 1, "--out", output_directory)[0]
            == 0
        )
        (held_out_person,) = json.loads((output_directory / "split.json").read_text())["test"]["people"]
        assert held_out_person != speaker
    failures = [
        run_litefat("train", labels, "--epochs", 1, "--fold", fold, "--out", output_directory)[2]
        for fold in range(3)
    ]
    assert len([failure for failure in failures if "choose another --fold" in failure]) == 1


def test_export_rejects_pickle_files(run_litefat, tmp_path):
    for name in ("a.safetensors", "a.pt"):
        torch.save({}, tmp_path / name)
        assert "litefat " in run_litefat("export", tmp_path / name, "--out", tmp_path / "out")[2]
    assert not (tmp_path / "out").exists()


def test_ablation_report_lists_every_model_with_paper_results(run_litefat, training_labels_path, tmp_path):
    assert run_litefat("ablate", training_labels_path, "--epochs", 1, "--seeds", 1, "--out", tmp_path)[0] == 0
    results, report = (
        json.loads((tmp_path / "ablations.json").read_text()),
        (tmp_path / "report.md").read_text(),
    )
    assert len(results["scores"]) == 15 and all(name in report for name in results["scores"])
    assert "JHPFA-Net (published only)" in report and "0.826" in report
    parameter_counts = {name: cost["parameters"] for name, cost in results["efficiency"].items()}
    assert (
        parameter_counts["no_mobilenet"]
        < parameter_counts["no_stgl"]
        < parameter_counts["no_tcn"]
        < parameter_counts["litefat"]
    )


@pytest.mark.parametrize("period_s", [0.1, 5 / 16])
def test_synthetic_sequences_are_deterministic_finite_and_cover_every_class(data_directory, period_s):
    dataset = load_dataset(data_directory)
    samples = [sample for sample in dataset.samples if sample.person in ("g70", "g1", "s3")]
    features_by_sample = prepare_features(
        samples, PreparationConfig("mouth", FRAME_PERIOD_S, ("clean",), ModelFile.load().embedder)
    )
    synthesizer = SequenceSynthesizer(samples, features_by_sample, dataset.yawn_profiles, period_s)
    sequences = [synthesizer.sample_sequence(np.random.default_rng(seed)) for seed in (*range(200), 0)]
    assert all(
        np.isfinite(array).all() and len(array) == round(6.4 / period_s)
        for sequence in sequences
        for array in sequence
    )
    assert {NORMAL, TALKING, YAWNING} <= set(np.concatenate([sequence.labels for sequence in sequences]))
    assert np.array_equal(sequences[0].landmarks, sequences[-1].landmarks)
