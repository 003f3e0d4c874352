"""The eye network: a small stack of convolutions, and its loss."""

import torch
from torch import Tensor, nn

from litefat_ros.perception.eyes.patches import PATCH_SIZE
from litefat_ros.perception.models.eye_model_file import EYE_ASPECT_RATIO, OUTPUT_COUNT

CONVOLUTION_LAYERS = (16, 5, 2), (32, 3, 2), (32, 3, 1), (48, 3, 2), (48, 3, 1)  # channels, kernel, stride
TOTAL_STRIDE = 8  # the product of the strides
HIDDEN_FEATURE_COUNT = 64
REGRESSION_SCALE = 0.1  # about the standard deviation of the eye aspect ratio, the gaze and the offset
REGRESSION_WEIGHT = 0.15
LABEL_NOISE_FLOOR = 0.01  # a few percent of the labels are wrong; this bounds the loss of each


class EyeNetwork(nn.Module):
    """Map an eye crop to the outputs defined in `perception/models/eye_model_file.py`."""

    def __init__(self, has_batch_norm: bool = True) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        input_channels = 1
        for channels, kernel, stride in CONVOLUTION_LAYERS:
            convolution = nn.Conv2d(
                input_channels, channels, kernel, stride, kernel // 2, bias=not has_batch_norm
            )
            normalization = nn.BatchNorm2d(channels) if has_batch_norm else nn.Identity()
            layers += [convolution, normalization, nn.ReLU(inplace=True)]
            input_channels = channels
        self.convolutions = nn.Sequential(*layers)
        cell_count = PATCH_SIZE[0] // TOTAL_STRIDE * PATCH_SIZE[1] // TOTAL_STRIDE
        self.head = nn.Sequential(
            nn.Linear(input_channels * cell_count, HIDDEN_FEATURE_COUNT),
            nn.ReLU(),
            nn.Linear(HIDDEN_FEATURE_COUNT, OUTPUT_COUNT),
        )
        self.register_buffer(
            "output_scale",
            torch.tensor([1.0] * EYE_ASPECT_RATIO + [REGRESSION_SCALE] * (OUTPUT_COUNT - EYE_ASPECT_RATIO)),
        )

    def forward(self, crops: Tensor) -> Tensor:  # (B, height, width, 1)
        features = self.convolutions(crops.permute(0, 3, 1, 2))  # (B, channels, height / 8, width / 8)
        return self.head(features.permute(0, 2, 3, 1).flatten(1)) * self.output_scale  # (B, OUTPUTS)


def compute_eye_loss(outputs: Tensor, allowed_states: Tensor, regression_targets: Tensor) -> Tensor:
    correct_probability = (outputs[:, :EYE_ASPECT_RATIO].softmax(-1) * allowed_states).sum(-1)
    errors = (outputs[:, EYE_ASPECT_RATIO:] - regression_targets.nan_to_num()).masked_fill(
        regression_targets.isnan(), 0
    ) / REGRESSION_SCALE
    regression_loss = nn.functional.smooth_l1_loss(
        errors, torch.zeros_like(errors), reduction="none", beta=0.3
    )
    return (
        REGRESSION_WEIGHT * regression_loss.sum(-1) - (correct_probability + LABEL_NOISE_FLOOR).log()
    ).mean()
