"""MobileNetV3-Small with its ImageNet weights, frozen, as the embedding `d`."""

import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from litefat_ros.errors import ModelError
from litefat_ros.file_io import get_cache_directory, write_atomically
from litefat_ros.perception.activity.features import INPUT_SIZE
from litefat_ros.perception.models.activity_options import View
from litefat_ros.training.convert import convert_to_litert

TIMM_MODEL_NAME = "mobilenetv3_small_100.lamb_in1k"
# The mouth's shape is encoded in the spatial layout of the features, which pooling and later stages discard.
MOUTH_STAGE_COUNT = 4


class Embedder(nn.Module):
    """The frozen MobileNet that computes the embedding `d`."""

    def __init__(self, view: View, pretrained: bool = True) -> None:
        super().__init__()
        try:
            mobilenet = timm.create_model(TIMM_MODEL_NAME, pretrained=pretrained)
        except (OSError, RuntimeError) as error:
            raise ModelError(
                f"cannot download timm/{TIMM_MODEL_NAME} from huggingface.co: {error}"
            ) from error
        stages = list(mobilenet.get_submodule("blocks").children())
        self.view = view
        self.layers = nn.Sequential(
            mobilenet.get_submodule("conv_stem"),
            mobilenet.get_submodule("bn1"),
            *stages[: MOUTH_STAGE_COUNT if view == "mouth" else None],
        )
        self.requires_grad_(False).eval()

    def create_example_input(self) -> Tensor:
        side_px = INPUT_SIZE[self.view]
        return torch.rand(1, side_px, side_px, 1 if self.view == "mouth" else 3)

    def forward(self, images: Tensor) -> Tensor:
        """`images` is (B, H, W, 3) RGB in [0, 1] for view "frame", (B, H, W, 1) standardised for "mouth"."""
        if self.view == "mouth":
            return self.layers(torch.cat([images] * 3, -1).permute(0, 3, 1, 2)).flatten(1)
        mean, std = map(images.new_tensor, (IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD))
        return self.layers(((images - mean) / std).permute(0, 3, 1, 2)).mean((2, 3))


def load_litert_embedder(view: View) -> bytes:
    """Return the LiteRT embedder, which training and the node both run. It is converted once and cached."""
    path = get_cache_directory() / "embedders" / f"{TIMM_MODEL_NAME}-{view}-{INPUT_SIZE[view]}.tflite"
    if not path.exists():
        module = Embedder(view)
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(convert_to_litert(module, (module.create_example_input(),)))
    return path.read_bytes()
