"""Detects frames that a frozen or looping camera has already sent."""

import math
import zlib
from collections import OrderedDict

import numpy as np

from litefat_ros.camera.image import LazyImage

MAX_LOOP_PERIOD_S = 4.0  # a longer loop is taken for a replayed recording
HISTORY_S = 30.0  # spans many periods, because a transport may drop a frame in several consecutive ones
MIN_REWIND_S = 1.5  # a larger backward jump of the stamps is taken for a bag that restarts
JPEG_SAMPLE_BYTES = 64


def mark_replay_pass(image: np.ndarray, pass_index: int) -> np.ndarray:
    """Return `image` with `pass_index` in its first byte, so that an intentional loop is not a fault."""
    if pass_index:
        image = image.copy()
        image.flat[0] ^= pass_index % 256
    return image


class _SignatureHistory:
    """The signatures of the frames of the last `HISTORY_S`."""

    def __init__(self) -> None:
        # Signature: the time of its last occurrence, and whether it is part of a loop. Oldest first.
        self.entries: OrderedDict[int, tuple[float, bool]] = OrderedDict()
        self._previous_signature: int | None = None

    def record_signature(self, signature: int, now_s: float) -> bool:
        """Return whether `signature` equals the previous one, or has recurred within `MAX_LOOP_PERIOD_S`."""
        if signature == self._previous_signature:
            return True
        last_time_s, is_in_loop = self.entries.pop(signature, (-math.inf, False))
        is_in_loop = is_in_loop or now_s - last_time_s <= MAX_LOOP_PERIOD_S
        self.entries[signature], self._previous_signature = (now_s, is_in_loop), signature
        while now_s - next(iter(self.entries.values()))[0] > HISTORY_S:
            self.entries.popitem(last=False)
        return is_in_loop


class RepetitionDetector:
    """Compares a small sample of each frame, and computes a full checksum only if the sample repeats."""

    def __init__(self) -> None:
        self._samples, self._checksums = _SignatureHistory(), _SignatureHistory()
        self._previous_stamp_s = -math.inf

    def detect_repetition(
        self, image: LazyImage, thumbnail: np.ndarray, now_s: float, stamp_s: float
    ) -> bool:
        """A JPEG is compared undecoded, because its pixels depend on the size and the mode of decoding."""
        if self._previous_stamp_s - stamp_s > MIN_REWIND_S:
            self._samples.entries.clear()
            self._checksums.entries.clear()
        self._previous_stamp_s, scan = stamp_s, image.jpeg_scan
        sample = thumbnail if scan is None else scan[:: len(scan) // JPEG_SAMPLE_BYTES or 1]
        if not self._samples.record_signature(hash(sample.tobytes()), now_s):
            return False
        content = np.ascontiguousarray(image.plane).data if scan is None else scan
        return self._checksums.record_signature(zlib.crc32(content), now_s)
