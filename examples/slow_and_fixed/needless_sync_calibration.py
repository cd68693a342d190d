"""Calibrates DINOv2 for quantization, and reads each layer's largest activation with `item()`.

The fixed form keeps these values on the GPU, to be fetched once when the calibration is over.
"""

import math

import example
import torch
from torch import nn
from transformers import Dinov2Config, Dinov2Model

LAYERS, BATCH, SIDE, STEPS = 12, 40, 224, 70


class PeakObserver:
    def __init__(self, fixed: bool) -> None:
        self.fixed = fixed
        self.peaks: list[torch.Tensor | float] = []

    def __call__(self, _layer: nn.Module, _inputs: object, output: torch.Tensor) -> None:
        peak = torch.linalg.vector_norm(output, math.inf)
        self.peaks.append(peak if self.fixed else peak.item())  # The fault.


def calibrate(fixed: bool) -> example.Loop:
    config = Dinov2Config(num_hidden_layers=LAYERS, image_size=SIDE, patch_size=14)
    with torch.device("cuda"):
        model = Dinov2Model(config).bfloat16().eval()
        images = torch.randn(BATCH, 3, SIDE, SIDE, dtype=torch.bfloat16)
    for layer in model.modules():
        if isinstance(layer, nn.Linear):
            layer.register_forward_hook(PeakObserver(fixed))
    while True:
        with torch.inference_mode():
            model(images)
        yield


if __name__ == "__main__":
    example.run(calibrate, STEPS, torch.cuda.synchronize)
