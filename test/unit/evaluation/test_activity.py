import numpy as np
import pytest
from pytest import approx

from litefat_ros.evaluation.activity import ClipPredictions


@pytest.mark.parametrize("class_count", [2, 3])
def test_metrics_agree_with_scikit_learn(class_count):
    metrics = pytest.importorskip("sklearn.metrics")
    rng = np.random.default_rng(class_count)
    true_labels = rng.integers(class_count, size=200)
    probabilities = np.array([rng.dirichlet(1 + np.eye(class_count)[label]) for label in true_labels])
    predicted, average = probabilities.argmax(1), "binary" if class_count == 2 else "macro"
    report = ClipPredictions(
        tuple("abc"[:class_count]), true_labels, probabilities, rng.integers(12, size=200)
    ).build_report()
    expected = {
        "accuracy": metrics.accuracy_score(true_labels, predicted),
        "f1": metrics.f1_score(true_labels, predicted, average=average),
        "precision": metrics.precision_score(true_labels, predicted, average=average),
        "recall": metrics.recall_score(true_labels, predicted, average=average),
        "auc": metrics.roc_auc_score(
            true_labels, probabilities[:, 1] if class_count == 2 else probabilities, multi_class="ovr"
        ),
    }
    for name, value in expected.items():
        assert (
            report[name] == approx(value)
            and report["intervals"][name][0] < value < report["intervals"][name][1]
        )
    assert report["confusion"] == metrics.confusion_matrix(true_labels, predicted).tolist()
