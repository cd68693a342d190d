"""Calls `gc.collect()` every few steps to free memory, and each call scans all Python objects.

The fixed form drops the call, since reference counting already frees the tensors.
"""

import gc
import itertools

import example
import torch
import torch.nn.functional as F
from torch import nn

GENES, WIDTH, CODE, CELLS, BATCH = 4096, 4096, 256, 32768, 8192
CLEAN_UP_EVERY, STEPS = 8, 56


def mlp(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, WIDTH),
        nn.GELU(),
        nn.Linear(WIDTH, WIDTH),
        nn.GELU(),
        nn.Linear(WIDTH, outputs),
    )


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        model = nn.Sequential(nn.Dropout(0.2), mlp(GENES, CODE), mlp(CODE, GENES)).bfloat16()
        expression = torch.rand(CELLS, GENES, dtype=torch.bfloat16)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    for step, cells in enumerate(itertools.cycle(expression.split(BATCH)), start=1):
        F.mse_loss(model(cells), cells).backward()
        optimizer.step()
        optimizer.zero_grad()
        if not fixed and step % CLEAN_UP_EVERY == 0:
            gc.collect()  # The fault.
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
