"""Turns a detector's boxes into Python lists, whose number keeps setting off the garbage collector.

The fixed form turns automatic collection off, since reference counting frees the lists anyway.
"""

import collections
import gc
import itertools

import example
import torch
from torch import nn

FEATURES, WIDTH, LAYERS, CAMERAS, PROPOSALS, STEPS = 256 * 7 * 7, 4096, 3, 128, 256, 45
OUTPUTS = 8  # Four corners and four class scores.
KEPT_FRAMES = 12  # How far back a tracker may look.


def detect(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        head = nn.Sequential(nn.Linear(FEATURES, WIDTH))
        for _ in range(LAYERS):
            head.extend([nn.ReLU(inplace=True), nn.Linear(WIDTH, WIDTH)])
        head.extend([nn.ReLU(inplace=True), nn.Linear(WIDTH, OUTPUTS)])
        regions = torch.randn(CAMERAS, PROPOSALS, FEATURES, dtype=torch.bfloat16)
    head.bfloat16().eval()
    buffers = torch.zeros(2, CAMERAS, PROPOSALS, OUTPUTS).pin_memory()
    downloaded = [torch.cuda.Event(), torch.cuda.Event()]
    history: collections.deque[list[list[list[float]]]] = collections.deque(maxlen=KEPT_FRAMES)
    if fixed:
        gc.disable()
    try:
        for current, previous in itertools.cycle([(0, 1), (1, 0)]):
            with torch.no_grad():
                buffers[current].copy_(head(regions).float(), non_blocking=True)
            downloaded[current].record()
            # The host unpacks the previous batch while the GPU works on this one.
            downloaded[previous].synchronize()
            history.append(buffers[previous].numpy().tolist())  # The fault.
            yield
    finally:
        gc.enable()


if __name__ == "__main__":
    example.run(detect, STEPS, torch.cuda.synchronize)
