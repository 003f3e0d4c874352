"""CPU time of one streaming prediction, compared with running the torch model on the whole clip."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from benchmarks.common import DRIVE_PATHS, print_table, read_frames
from litefat_ros.camera.image import LazyImage
from litefat_ros.monitor import Monitor
from litefat_ros.perception.activity.features import FeatureExtractor
from litefat_ros.perception.activity.streaming import StreamingLiteFat
from litefat_ros.perception.models.litert import LiteRtModel
from litefat_ros.training.checkpoint import Checkpoint
from litefat_ros.training.embedder import Embedder

CLIP_KEY_FRAME_COUNT = 16
ROUND_COUNT, ROUND_DURATION_S = 9, 0.1


def _measure_cpu_ms(run_workload: Callable[[], object]) -> float:
    run_workload()
    start_time_s, call_count = time.process_time(), 0
    while (elapsed_s := time.process_time() - start_time_s) < ROUND_DURATION_S:
        run_workload()
        call_count += 1
    return 1000 * elapsed_s / call_count


def main() -> None:
    torch.set_num_threads(1)
    monitor, image = Monitor(), LazyImage.from_array(next(read_frames(DRIVE_PATHS[0]))[1])
    driver = monitor.process_frame(image, 0.0).driver
    assert driver
    model_file, options = monitor.model, monitor.model.description.options
    extractor, network = (
        FeatureExtractor(options.view, model_file.embedder),
        StreamingLiteFat(model_file.step, options),
    )
    model, torch_embedder = Checkpoint.load().build_model(), Embedder(options.view, pretrained=False)
    embedder, crop = LiteRtModel(model_file.embedder), torch_embedder.create_example_input().numpy()
    landmarks, _ = extractor.extract_features(image, driver.face)

    def run_streaming() -> None:
        embedder.get_input_view()[:] = crop
        embedder.run_inference()
        network.process_key_frame(landmarks, embedder.get_output()[0])

    def run_streaming_with_crop() -> None:
        network.process_key_frame(*extractor.extract_features(image, driver.face))

    @torch.inference_mode()
    def run_whole_clip(landmarks: torch.Tensor, crops: torch.Tensor) -> None:
        model(landmarks, torch_embedder(crops)[None])

    rows = []
    for key_frame_count in (CLIP_KEY_FRAME_COUNT, options.receptive_field):
        run_clip = partial(
            run_whole_clip,
            torch.rand(1, key_frame_count, 68, 3),
            torch.cat([torch_embedder.create_example_input()] * key_frame_count),
        )
        rounds = [
            [
                _measure_cpu_ms(run_workload)
                for run_workload in (run_streaming, run_streaming_with_crop, run_clip)
            ]
            for _ in range(ROUND_COUNT)
        ]
        streaming_ms, with_crop_ms, whole_clip_ms = np.median(rounds, axis=0)
        rows.append(
            [
                key_frame_count,
                f"{streaming_ms:.3f}",
                f"{whole_clip_ms:.2f}",
                f"{whole_clip_ms / streaming_ms:.0f}x",
                f"{with_crop_ms - streaming_ms:.3f}",
            ]
        )
    headers = [
        "Key frames",
        "Streaming, ms",
        "Torch on the whole clip, which computes more, ms",
        "Speedup",
        "Crop extraction, needed by both, ms",
    ]
    print_table("CPU per prediction, embedding included", headers, rows)


if __name__ == "__main__":
    main()
