"""Denoises video frames in float16 and NCHW, so cuDNN converts to NHWC and back in every layer.

The fixed form puts the model and its input in `torch.channels_last`.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

FRAMES, HEIGHT, WIDTH = 8, 1080, 1920
PATCH, CHANNELS, LAYERS, STEPS = 4, 64, 16, 80


def make_model() -> nn.Sequential:
    patch_channels = 3 * PATCH * PATCH
    model = nn.Sequential()
    for layer in range(LAYERS - 1):
        inputs = CHANNELS if layer else patch_channels
        model.append(nn.Conv2d(inputs, CHANNELS, 3, padding=1, bias=False))
        model.append(nn.ReLU(inplace=True))
    return model.append(nn.Conv2d(CHANNELS, patch_channels, 3, padding=1, bias=False))


def denoise(fixed: bool) -> example.Loop:
    layout = torch.channels_last if fixed else torch.contiguous_format  # The fault.
    model = make_model().to("cuda", torch.float16, memory_format=layout).eval()
    frames = torch.rand(FRAMES, 3, HEIGHT, WIDTH, device="cuda", dtype=torch.float16)
    clean = torch.empty_like(frames)
    while True:
        with torch.no_grad():
            patches = F.pixel_unshuffle(frames, PATCH).contiguous(memory_format=layout)
            noise = model(patches)  # The fault: each convolution transposes its tensors.
            torch.sub(frames, F.pixel_shuffle(noise, PATCH), out=clean)
        yield


if __name__ == "__main__":
    example.run(denoise, STEPS, torch.cuda.synchronize)
