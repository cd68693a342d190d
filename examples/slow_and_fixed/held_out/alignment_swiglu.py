"""Sizes SwiGLU layers at 8/3 of the width, which gives 2730, a poor fit for Tensor Cores.

The fixed form rounds the hidden size up to a multiple of 64.
"""

import math

import example
import torch
import torch.nn.functional as F
from torch import nn

WIDTH, LAYERS, TOKENS, STEPS = 1024, 4, 16384, 40


class Block(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.gate = nn.Linear(WIDTH, hidden, bias=False)  # The fault.
        self.up = nn.Linear(WIDTH, hidden, bias=False)  # The fault.
        self.down = nn.Linear(hidden, WIDTH, bias=False)  # The fault.

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        h = self.norm(x)
        h = F.silu(self.gate(h)) * self.up(h)  # The fault.
        return x + self.down(h)  # The fault.


def train(fixed: bool) -> example.Loop:
    hidden = int(8 * WIDTH / 3)  # The fault.
    if fixed:
        hidden = 64 * math.ceil(hidden / 64)
    with torch.device("cuda"):
        model = nn.Sequential(*(Block(hidden) for _ in range(LAYERS))).bfloat16()
        inputs, teacher_outputs = torch.randn(2, TOKENS, WIDTH, dtype=torch.bfloat16)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    while True:
        loss = F.mse_loss(model(inputs), teacher_outputs)
        loss.backward()  # The fault: the backward products have the same sizes.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
