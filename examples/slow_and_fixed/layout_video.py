"""A stage of a video network on NCDHW tensors, which cuDNN transposes around each convolution.

The fixed form keeps the weights and the clips in `torch.channels_last_3d`.
"""

import example
import torch
from torch import nn

CLIPS, CHANNELS, FRAMES, SIDE, BLOCKS, STEPS = 8, 64, 16, 112, 4, 100


def block() -> nn.Module:
    """A convolution over space, then one over time."""
    return nn.Sequential(
        nn.Conv3d(CHANNELS, CHANNELS, (1, 3, 3), padding=(0, 1, 1), bias=False),
        nn.ReLU(inplace=True),
        nn.Conv3d(CHANNELS, CHANNELS, (3, 1, 1), padding=(1, 0, 0), bias=False),
        nn.ReLU(inplace=True),
    )


def extract(fixed: bool) -> example.Loop:
    layout = torch.channels_last_3d if fixed else torch.contiguous_format  # The fault.
    model = nn.Sequential(*(block() for _ in range(BLOCKS))).eval()
    model.to("cuda", torch.float16, memory_format=layout)
    clips = torch.randn(CLIPS, CHANNELS, FRAMES, SIDE, SIDE, device="cuda", dtype=torch.float16)
    clips = clips.contiguous(memory_format=layout)
    while True:
        with torch.inference_mode():
            model(clips)  # The fault.
        yield


if __name__ == "__main__":
    example.run(extract, STEPS, torch.cuda.synchronize)
