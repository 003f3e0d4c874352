"""Format the ablation scores and the efficiency table as Markdown, next to the paper's results."""

from typing import Any

import numpy as np
from tabulate import tabulate

from litefat_ros.training.ablate import SCORED_CONDITIONS

# From "LiteFat: Lightweight Spatio-Temporal Graph Learning for Real-Time Driver Fatigue Detection".
PAPER_THREE_CLASS = {
    "litefat": 0.977,
    "no_mobilenet": 0.826,
    "no_stgl": 0.920,
    "no_tcn": 0.892,
    "no_gcn": 0.864,
    "normalised_laplacian": 0.887,
    "scaled_laplacian": 0.704,
    "symmetric": 0.892,
    "asymmetric": 0.892,
    "identity": 0.840,
}
PAPER_BINARY = {  # accuracy, F1
    "binary": (0.995, 0.984),
    "2s_stgcn": (0.934, 0.895),
    "spatial_stream": (0.930, 0.930),
    "temporal_stream": (0.920, 0.875),
    "JHPFA-Net": (0.964, 0.939),
    "2s-IsoSSL-MoCo": (0.987, 0.983),
}
PAPER_EFFICIENCY = {  # parameters, samples per second, MB
    "litefat": ("1.32M", 5.75, 1905),
    "2s_stgcn": ("0.997M", 5.26, 1367),
    "JHPFA-Net": ("226M", 0.77, 2201),
    "2s-IsoSSL-MoCo": ("24.8M", 4.23, 3433),
}
PUBLISHED_ONLY = "JHPFA-Net", "2s-IsoSSL-MoCo"


def _format_mean_and_std(rows: list[dict[str, Any]], condition: str, task: str, metric: str) -> str:
    values = np.array([row[condition][task][metric] for row in rows], float)
    values = values[np.isfinite(values)]
    return f"{values.mean():.3f} ± {values.std():.3f}" if len(values) else ""


def _format_table(headers: list[str], rows: list[list[Any]]) -> str:
    return tabulate(rows, headers, "github", disable_numparse=True)


def format_report(results: dict[str, Any]) -> str:
    scores, (clean, degraded) = results["scores"], SCORED_CONDITIONS
    three_class_rows, binary_rows = [], []
    for name, rows in scores.items():
        if "three_class" in rows[0][clean]:
            three_class_rows.append(
                [
                    name,
                    *(
                        _format_mean_and_std(rows, clean, "three_class", metric)
                        for metric in ("accuracy", "f1", "auc")
                    ),
                    _format_mean_and_std(rows, degraded, "three_class", "f1"),
                    PAPER_THREE_CLASS.get(name, ""),
                ]
            )
        if name in (*PAPER_BINARY, "litefat", "ratio_rule"):
            event_counts = {
                key: sum(row[clean]["events"][key] for row in rows)
                for key in ("found", "yawns", "false_alarms")
            }
            binary_rows.append(
                [
                    name,
                    *(
                        _format_mean_and_std(rows, clean, "binary", metric)
                        for metric in ("accuracy", "precision", "recall", "f1")
                    ),
                    "{found}/{yawns}, {false_alarms}".format(**event_counts),
                    *PAPER_BINARY.get(name, ("", "")),
                ]
            )
    binary_rows += [[f"{name} (published only)", *[""] * 5, *PAPER_BINARY[name]] for name in PUBLISHED_ONLY]
    efficiency_rows = [
        [
            name,
            f"{cost['parameters']:,}",
            *(f"{cost[key]:.1f}" for key in ("forward_ms", "backward_ms", "samples_per_s", "memory_mb")),
            *PAPER_EFFICIENCY.get(name, ("", "", "")),
        ]
        for name, cost in results["efficiency"].items()
    ]
    efficiency_rows += [
        [f"{name} (published only)", *[""] * 5, *PAPER_EFFICIENCY[name]] for name in PUBLISHED_ONLY
    ]
    return (
        "\n\n".join(
            [
                "# Ablations",
                "Means and standard deviations over the seeds, each with a different fold held out. "
                "The paper's results are on all of YawDD, with the paper's own labels.",
                "## Three classes",
                _format_table(
                    ["Model", "Accuracy", "F1", "AUC", "F1, dark and grey", "Paper's accuracy"],
                    three_class_rows,
                ),
                "## Yawning or not",
                _format_table(
                    [
                        "Model",
                        "Accuracy",
                        "Precision",
                        "Recall",
                        "F1",
                        "Yawns found, false",
                        "Paper's accuracy",
                        "Paper's F1",
                    ],
                    binary_rows,
                ),
                "## Efficiency",
                "One clip of 16 key frames in torch, on one thread, without landmarks. "
                "Memory is the weights plus the tensors saved for the backward pass. "
                "The paper's results are from an Apple M3 Pro.",
                _format_table(
                    [
                        "Model",
                        "Parameters",
                        "Forward ms",
                        "Backward ms",
                        "Samples/s",
                        "MB",
                        "Paper's parameters",
                        "Paper's samples/s",
                        "Paper's MB",
                    ],
                    efficiency_rows,
                ),
            ]
        )
        + "\n"
    )
