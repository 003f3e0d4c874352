"""Synthetic videos of a cabin with several people."""

from support.scenes import FPS, render_cabin

IMAGE_SIZE = 480, 960
DRIVER_POSITION = 560, 240


def generate_cabin_frames(*intervals):
    """Each interval is (duration_s, *people), and each person is (x, y, width, behaviour).

    The behaviour is "awake", "asleep" or "static". Only "awake" faces blink.
    """
    index = 0
    for duration_s, *people in intervals:
        for index in range(index + 1, index + 1 + round(duration_s * FPS)):  # noqa: B020
            eyelid_closure = {"awake": float(index % 40 in (20, 21)), "asleep": 1.0, "static": 0.0}
            yield (
                index / FPS,
                render_cabin(
                    index,
                    *((*geometry, eyelid_closure[behaviour]) for *geometry, behaviour in people),
                    size=IMAGE_SIZE,
                ),
            )
