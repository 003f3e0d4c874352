"""The training presets: model options and training hyperparameters."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from litefat_ros.perception.models.activity_options import ModelOptions
from litefat_ros.training.graphs import FIXED_ADJACENCY_TYPES

SHIPPED_CONDITIONS = (
    "clean",
    "mirrored",
    "grey+small",
    "small+mirrored",
    "dark",
    "small+dark+mirrored",
    "grey+dark",
    "grey+darker+mirrored",
)


@dataclass(frozen=True)
class TrainingConfig:
    """Model options and training hyperparameters. The defaults are the paper's.

    The field names and their order are hashed into run IDs: changing them stops stored runs from resuming.
    """

    options: ModelOptions = field(default_factory=ModelOptions)
    # "clips": single-action clips. "windows": intervals of whole videos. "composed": mostly synthetic.
    sampling: Literal["clips", "windows", "composed"] = "clips"
    conditions: tuple[str, ...] = ("clean",)
    epochs: int = 100
    # Early stopping after this many epochs without a lower training loss. 0 selects cosine decay instead.
    patience: int = 3
    batch_size: int = 8
    batches: int = 0  # per epoch; unused if sampling is "clips"
    learning_rate: float = 1e-4
    weight_decay: float = 0.0
    seed: int = 0


SHIPPED_CONFIG = TrainingConfig(
    ModelOptions(
        view="mouth",
        period_s=0.1,
        landmark_period_s=0.2,
        refined_eyes=False,
        channels=16,
        dilations=(1, 2, 4, 8, 16),
        dropout=0.1,
        motion=True,
        embedding_dropout=0.12,
    ),
    sampling="composed",
    conditions=SHIPPED_CONDITIONS,
    epochs=40,
    patience=0,
    batches=100,
    learning_rate=2e-3,
    weight_decay=0.05,
)

PRESETS = {
    "paper": TrainingConfig(),
    "shipped": SHIPPED_CONFIG,
    "finetune": TrainingConfig(
        SHIPPED_CONFIG.options,
        sampling="windows",
        conditions=("clean", "grey+dark+mirrored"),
        epochs=10,
        patience=0,
        batches=50,
        learning_rate=2e-4,
        weight_decay=0.05,
    ),
}

# The paper's ablations, as overrides of the model options.
VARIANTS: dict[str, dict[str, Any]] = {
    "litefat": {},
    "no_mobilenet": {"embedding": False},
    "no_stgl": {"tcn": False, "gcn": False},
    "no_tcn": {"tcn": False},
    "no_gcn": {"gcn": False},
    **{adjacency_type: {"adjacency": adjacency_type} for adjacency_type in FIXED_ADJACENCY_TYPES},
    "binary": {"binary": True},
}


def replace_options(config: TrainingConfig, **changes: Any) -> TrainingConfig:
    return replace(config, options=replace(config.options, **changes))


def build_departure_ablations(config: TrainingConfig) -> dict[str, TrainingConfig]:
    """Return one variant of the composed `config` per departure from the paper, with that one reverted."""
    paper_options = ModelOptions()
    clean_config = replace(config, conditions=("clean",))
    return {
        "no_motion": replace_options(config, motion=False),
        "paper_grid": replace_options(
            config, period_s=paper_options.period_s, dilations=paper_options.dilations
        ),
        "real_only": replace(config, sampling="windows"),
        "good_video_only": clean_config,
        "good_video_whole_frame": replace_options(clean_config, view="frame"),
    }
