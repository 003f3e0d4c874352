"""The paper's figures: ROC curves, the confusion matrix, and the learned graph on a mean face."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay, RocCurveDisplay

from litefat_ros.evaluation.activity import ClipPredictions
from litefat_ros.file_io import write_atomically
from litefat_ros.training.graphs import CONTOUR_EDGES
from litefat_ros.training.model import LiteFat

PLOTTED_EDGE_COUNT = 50


def _plot_roc_curves(axes: Axes, predictions: ClipPredictions) -> None:
    for label, name in enumerate(predictions.classes):
        is_positive = predictions.true_labels == label
        if is_positive.any() and not is_positive.all():
            RocCurveDisplay.from_predictions(
                is_positive, predictions.probabilities[:, label], name=name, ax=axes
            )
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.set(title="Each class against the rest", xlabel="False positive rate", ylabel="True positive rate")


def _plot_confusion_matrix(axes: Axes, predictions: ClipPredictions) -> None:
    ConfusionMatrixDisplay(predictions.confusion_matrix, display_labels=predictions.classes).plot(
        ax=axes, cmap="Blues", colorbar=False, values_format="d"
    )
    axes.set_title("Clips")


def _plot_strongest_edges(axes: Axes, model: LiteFat) -> None:
    mean_face, weights = (
        model.fusion.points.mean.numpy(),
        model.compute_adjacency().detach().abs().numpy().copy(),
    )
    np.fill_diagonal(weights, 0)
    strongest_indices = np.argsort(weights, axis=None)[-PLOTTED_EDGE_COUNT:]
    node_pairs = np.transpose(np.unravel_index(strongest_indices, weights.shape))
    axes.add_collection(LineCollection(mean_face[np.array(CONTOUR_EDGES)].tolist(), colors="0.75"))
    edges = LineCollection(
        mean_face[node_pairs].tolist(), array=weights.flat[strongest_indices], cmap="plasma_r"
    )
    axes.figure.colorbar(axes.add_collection(edges), label="weight")
    axes.scatter(mean_face[:, 0], mean_face[:, 1], s=10, color="black", zorder=3)
    axes.set(
        title=f"The {PLOTTED_EDGE_COUNT} strongest edges, on the training data's mean face", aspect="equal"
    )
    axes.invert_yaxis()
    axes.set_axis_off()


def save_figures(output_directory: Path, predictions: ClipPredictions, model: LiteFat) -> None:
    plotters = {
        "roc": lambda axes: _plot_roc_curves(axes, predictions),
        "edges": lambda axes: _plot_strongest_edges(axes, model),
        "confusion": lambda axes: _plot_confusion_matrix(axes, predictions),
    }
    for name, plot_figure in plotters.items():
        figure = Figure((6, 5), dpi=120, layout="constrained")
        plot_figure(figure.subplots())
        with write_atomically(output_directory / f"{name}.png") as temporary_path:
            figure.savefig(temporary_path)
