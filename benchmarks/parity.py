"""Compares our landmarks with those of mediapipe 0.10.21. Each system tracks the face independently."""

import numpy as np

from benchmarks.common import DATA_DIRECTORY, print_table, read_frames, run_peer
from litefat_ros.camera.image import LazyImage
from litefat_ros.perception.face.geometry import POINTS_68
from litefat_ros.perception.tracking.tracker import FaceTracker

LANDMARK_GROUPS = {"all 478": np.arange(478), "eyelids": POINTS_68[36:48], "lips": POINTS_68[48:]}


def main() -> None:
    tracker, rows = FaceTracker(), []
    for directory_name in ("drives", "poses", "talking", "blinks"):
        paths, errors, mismatch_count = sorted((DATA_DIRECTORY / directory_name).iterdir()), [], 0
        for path, peer_run in zip(paths, run_peer(map(read_frames, paths), landmarks_only=True), strict=True):
            tracker.reset()
            for (stamp_s, image), peer_points in zip(read_frames(path), peer_run.states, strict=True):
                face = tracker.update(LazyImage.from_array(image), stamp_s)
                mismatch_count += bool(face) != bool(peer_points)
                if face and peer_points:
                    inter_ocular_distance = np.linalg.norm(np.subtract(peer_points[33], peer_points[263]))
                    errors.append(
                        np.linalg.norm(face.points[:, :2] - peer_points, axis=1) / inter_ocular_distance
                    )
        mean_errors = np.mean(errors, axis=0)
        rows.append(
            [
                directory_name,
                len(errors),
                mismatch_count,
                *(f"{mean_errors[indices].mean():.2%}" for indices in LANDMARK_GROUPS.values()),
            ]
        )
    print_table(
        "Mean error, normalized by the distance between the outer eye corners",
        ["Videos", "Frames", "Face detected by only one", *LANDMARK_GROUPS],
        rows,
    )


if __name__ == "__main__":
    main()
