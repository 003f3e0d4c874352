"""Encodes BGR images in the formats that camera drivers send, implemented from the format specifications."""

from types import SimpleNamespace

import cv2
import numpy as np

BAYER_ENCODINGS = [
    f"bayer_{pattern}{bits}" for pattern in ("rggb", "bggr", "gbrg", "grbg") for bits in (8, 16)
]
GREY_ENCODINGS = ["mono8", "mono16", "8UC1", "16UC1"]
COLOUR_ENCODINGS = [f"{order}{bits}" for order in ("bgr", "rgb", "bgra", "rgba") for bits in (8, 16)] + [
    "8UC3",
    "16UC3",
]
YUV_ENCODINGS = ["yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21", "nv24"]
ALL_ENCODINGS = COLOUR_ENCODINGS + GREY_ENCODINGS + YUV_ENCODINGS + BAYER_ENCODINGS


def _encode_rows(bgr, encoding, full_range):
    height, width = bgr.shape[:2]
    planes = dict(zip("bgr", np.moveaxis(bgr, 2, 0), strict=True), a=np.full((height, width), 255, np.uint8))
    if encoding in GREY_ENCODINGS:
        return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    if encoding in COLOUR_ENCODINGS:
        return np.dstack([planes[c] for c in ("bgr" if "UC" in encoding else encoding.rstrip("168"))])
    if encoding in BAYER_ENCODINGS:
        mosaic = np.empty((height, width), np.uint8)
        for index, colour in enumerate(encoding[6:10]):
            mosaic[index // 2 :: 2, index % 2 :: 2] = planes[colour][index // 2 :: 2, index % 2 :: 2]
        return mosaic
    bt601 = [[24.966, 128.553, 65.481], [112.0, -74.203, -37.797], [-18.214, -93.786, 112.0]]
    y, u, v = np.moveaxis(np.rint(bgr / 255 @ np.transpose(bt601) + [16, 128, 128]).astype(np.uint8), 2, 0)
    if full_range:
        y, v, u = cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb))
    if encoding == "nv24":
        return np.vstack([y, np.dstack([u, v]).reshape(-1, width)])
    chroma = np.dstack([v, u] if encoding == "nv21" else [u, v])[:, ::2].reshape(height, -1)[:, :width]
    if encoding.startswith("nv"):
        return np.vstack([y, chroma[::2]])
    return np.dstack([chroma, y] if encoding in ("yuv422", "uyvy") else [y, chroma])


def make_raw_message(bgr, encoding="bgr8", padding=0, big_endian=False, bits=16, full_range=False):
    """Return an object with the fields of a sensor_msgs/Image."""
    rows, padding = _encode_rows(bgr, encoding, full_range), 0 if encoding == "nv24" else padding
    if "16" in encoding:
        rows = np.rint(rows * ((2**bits - 1) / 255)).astype(">u2" if big_endian else "<u2")
    rows = np.pad(rows.reshape(len(rows), -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=255)
    return SimpleNamespace(
        height=bgr.shape[0],
        width=bgr.shape[1],
        encoding=encoding,
        is_bigendian=int(big_endian),
        step=rows.shape[1],
        data=rows.tobytes(),
    )


def make_compressed_message(image, suffix=".jpg", declared_format="jpeg"):
    """Return an object with the fields of a sensor_msgs/CompressedImage."""
    return SimpleNamespace(format=declared_format, data=cv2.imencode(suffix, image)[1].tobytes())


def make_packet_message(data, codec):
    return SimpleNamespace(format=codec, data=data)


def make_jpeg_segment(marker, content):
    return bytes([0xFF, marker]) + (len(content) + 2).to_bytes(2, "big") + content
