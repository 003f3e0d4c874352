"""Indices of the landmarker's points. Right and left are from the driver's point of view."""

from typing import NamedTuple

LANDMARK_COUNT = 468  # with `refined_eyes`, five more points for each iris follow


class EyeLandmarks(NamedTuple):
    """The landmark indices of one eye."""

    outer: int
    inner: int
    iris: int
    upper_eyelid: tuple[int, ...]
    lower_eyelid: tuple[int, ...]


RIGHT_EYE = EyeLandmarks(
    outer=33, inner=133, iris=468, upper_eyelid=(160, 159, 158), lower_eyelid=(144, 145, 153)
)
LEFT_EYE = EyeLandmarks(
    outer=263, inner=362, iris=473, upper_eyelid=(385, 386, 387), lower_eyelid=(380, 374, 373)
)
EYES = RIGHT_EYE, LEFT_EYE
