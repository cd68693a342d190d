"""Upscales video frames with an EDSR network in float32, where half precision would do.

The fixed form runs it under `torch.autocast`, so that the convolutions use float16 instead of TF32.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

CHANNELS, BLOCKS, SCALE, FRAMES, HEIGHT, WIDTH, STEPS = 256, 8, 4, 4, 180, 320, 35


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1)
        self.second = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.second(F.relu(self.first(x), inplace=True))  # The fault.


def build_upscaler() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(3, CHANNELS, 3, padding=1),
        *(Block() for _ in range(BLOCKS)),
        nn.Conv2d(CHANNELS, 3 * SCALE * SCALE, 3, padding=1),
        nn.PixelShuffle(SCALE),
    )


def serve(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        model = build_upscaler().eval()  # The fault: float32 weights.
        frames = torch.rand(FRAMES, 3, HEIGHT, WIDTH)
    model = model.to(memory_format=torch.channels_last)
    frames = frames.contiguous(memory_format=torch.channels_last)
    while True:
        with torch.inference_mode():
            with torch.autocast("cuda", dtype=torch.float16, enabled=fixed):  # The fault.
                upscaled = model(frames)  # The fault.
            upscaled.clamp_(0.0, 1.0)
        yield


if __name__ == "__main__":
    example.run(serve, STEPS, torch.cuda.synchronize)
