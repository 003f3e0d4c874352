"""Synthetic frames rendered from the demo portrait, and helpers that run the monitor on frames."""

import json
import math
import struct
from fractions import Fraction
from functools import cache
from itertools import groupby
from pathlib import Path

import av
import cv2
import numpy as np
from pytest import approx

from litefat_ros.monitor import Monitor
from litefat_ros.recordings.readers.video import read_video
from litefat_ros.recordings.synthetic import SyntheticFaceRenderer
from litefat_ros.settings import Settings

ROOT = Path(__file__).resolve().parents[2]
DATA_DIRECTORY = ROOT.parent / "shared" / "data"
FPS = 15
DROWSY_EVENTS = {"yawns": 1, "microsleeps": 1, "causes": ["yawning", "eyes_closed"]}

get_face_renderer = cache(SyntheticFaceRenderer)


@cache
def render_looped_face(phase, jaw_opening=0.0, eyelid_closure=0.0):
    """The face sways with a period of 16 in `phase`."""
    return get_face_renderer().render_face(jaw_opening, eyelid_closure, 2 * math.sin(phase * math.pi / 8))


def draw_frame_counter(image, index):
    """Draw `index` in binary along the top edge, in blocks that survive compression and downscaling."""
    for bit in range(12):
        image[:8, 8 * bit : 8 * bit + 8] = 128 + 40 * (index >> bit & 1)
    return image


def render_face(index=0, jaw_opening=0.0, eyelid_closure=0.0):
    """Each `index` produces a different image, as a live camera does."""
    return draw_frame_counter(render_looped_face(index % 16, jaw_opening, eyelid_closure).copy(), index)


def make_drowsy_frames():
    """10 s: awake, a yawn from 1 to 4 s, and eyes closed from 7 to 9 s."""
    frames = []
    for index in range(10 * FPS):
        now_s = index / FPS
        jaw_opening = round(min(max(min(now_s - 1, 4 - now_s) * 2, 0.0), 1.0), 1)
        frames.append((now_s, render_face(index, jaw_opening, float(7 <= now_s < 9))))
    return frames


FACE_CENTRE, FACE_WIDTH = (320, 225), 185


def render_cabin(index, *people, size=(1080, 1920)):
    """Each of `people` is a face's (x, y, width), optionally followed by its eyelid closure."""
    image = np.full((*size, 3), 90 + index % 2, np.uint8)
    for x, y, width, *eyelid_closure in people:
        scale = width / FACE_WIDTH
        matrix = np.array(
            [[scale, 0, x - scale * (FACE_CENTRE[0] - 170)], [0, scale, y - scale * FACE_CENTRE[1]]]
        )
        cv2.warpAffine(
            render_looped_face(index % 16, 0.0, *eyelid_closure)[:, 170:470],
            matrix,
            size[::-1],
            image,
            borderMode=cv2.BORDER_TRANSPARENT,
        )
    return draw_frame_counter(image, index)


def get_face_centre(state):
    roi = state["face"]
    return approx((roi["x_offset"] + roi["width"] / 2, roi["y_offset"] + roi["height"] / 2), abs=30)


def render_empty_image(index=0, size=(480, 640)):
    return np.random.default_rng(index).integers(100, 104, (*size, 3), np.uint8)


def load_recording(name):
    return [(frame.stamp_s, frame.to_bgr()) for frame in read_video(DATA_DIRECTORY / name)]


def make_frames(*images, fps=FPS, start_s=0.0):
    return [(start_s + index / fps, image) for index, image in enumerate(images)]


def run_monitor(frames, monitor=None, **settings):
    monitor = monitor or Monitor(Settings(**settings))
    return [monitor.update(image, stamp_s, arrival_s=stamp_s).as_dict() for stamp_s, image in frames]


def summarize_events(states):
    causes = [cause for state in states for cause in state["causes"] if cause != "unmonitored"]
    return {
        "yawns": states[-1]["yawn_count"],
        "microsleeps": states[-1]["microsleep_count"],
        "causes": list(dict.fromkeys(causes)),
    }


def find_first_stamp(states, **expected):
    """Return `stamp_s` of the first state that has all `expected` field values."""
    return next(state["stamp_s"] for state in states if expected.items() <= state.items())


def get_value_sequence(states, field):
    """Return the values of `field`, without consecutive duplicates."""
    return [value for value, _ in groupby(state[field] for state in states)]


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def write_video(path, frames, codec="ffv1", rotation=0, **options):
    with av.open(str(path), "w", options=options) as video:
        stream = video.add_stream(codec, FPS)
        encoder = stream.codec_context
        encoder.height, encoder.width = frames[0][1].shape[:2]
        encoder.pix_fmt = {"ffv1": "bgr0"}.get(codec, "yuv420p")
        if path.suffix != ".avi":
            encoder.time_base = Fraction(1, 3000)
        for stamp_s, image in frames:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "bgr24")
            frame.pts, frame.time_base = round(stamp_s * 3000), Fraction(1, 3000)
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    if rotation:  # the track header's matrix, as a phone writes it
        content = bytearray(path.read_bytes())
        cos, sin = (round(function(math.radians(rotation))) << 16 for function in (math.cos, math.sin))
        struct.pack_into(">5i", content, content.rindex(b"tkhd") + 44, cos, -sin, 0, sin, cos)
        path.write_bytes(content)
    return path
