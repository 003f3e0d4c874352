"""Reads pickled frames from stdin and writes one response each to stdout, in the peer's environment."""

import pickle
import sys
import time

import numpy as np

from benchmarks.peer import Peer


def main() -> None:
    peer = Peer()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        is_first_frame, landmarks_only, stamp_s, shape, pixels = pickle.load(sys.stdin.buffer)
        image_rgb = np.frombuffer(pixels, np.uint8).reshape(shape)
        if is_first_frame:
            peer.mesh.close()  # otherwise its MediaPipe graph leaks
            peer = Peer()
        start_time_s = time.process_time()
        if landmarks_only:
            faces = peer.mesh.process(image_rgb).multi_face_landmarks
            response = faces and [(point.x * shape[1], point.y * shape[0]) for point in faces[0].landmark]
        else:
            response = peer.update(image_rgb, stamp_s)
        pickle.dump((response, time.process_time() - start_time_s), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
