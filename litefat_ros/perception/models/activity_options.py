"""LiteFat's architecture options. A model file stores them, so inference does not need torch."""

from dataclasses import dataclass
from typing import Literal

CLASSES = "normal", "talking", "yawning"
NODE_COUNT = 68

View = Literal["frame", "mouth"]


@dataclass(frozen=True)
class ModelOptions:
    """The defaults are the paper's model, with Graph WaveNet's widths where the paper specifies none."""

    # "frame": landmarks as fractions of the image, and the whole frame embedded.
    # "mouth": landmarks in a frontal view, and a grey patch of the mouth embedded.
    view: View = "frame"
    period_s: float = 5 / 16  # between key frames
    landmark_period_s: float = 0.0  # the maximum age of the landmarks in training
    refined_eyes: bool = True  # the landmarker also runs its refinement heads for the eyes
    binary: bool = False  # yawning or not; talking then counts as normal
    channels: int = 32
    dilations: tuple[int, ...] = (1, 2, 4, 8)
    node_dimensions: int = 10  # c, the width of E1 and E2
    dropout: float = 0.3
    motion: bool = False  # also project standardised landmark offsets and velocities
    embedding_dropout: float = 0.0  # of the whole embedding and of its features, per sequence
    # Switches for the ablations.
    embedding: bool = True
    tcn: bool = True
    gcn: bool = True
    adjacency: str = "adaptive"

    @property
    def receptive_field(self) -> int:
        """The length in key frames. A velocity requires two key frames."""
        return (2 if self.motion else 1) + sum(self.dilations)
