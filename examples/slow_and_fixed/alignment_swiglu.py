"""SwiGLU blocks whose hidden size is 8/3 of the width: 5,461, too odd for the fastest kernels.

The fixed form rounds the hidden size up to a multiple of 128.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

WIDTH, LAYERS, TOKENS, STEPS = 2048, 3, 8192, 25


class Block(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.gate = nn.Linear(WIDTH, hidden, bias=False)
        self.up = nn.Linear(WIDTH, hidden, bias=False)
        self.down = nn.Linear(hidden, WIDTH, bias=False)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        normed = self.norm(x)
        gated = F.silu(self.gate(normed)) * self.up(normed)  # The fault.
        return x + self.down(gated)  # The fault.


def train(fixed: bool) -> example.Loop:
    hidden = 8 * WIDTH // 3  # The fault: the size to change.
    if fixed:
        hidden = (hidden + 127) // 128 * 128
    with torch.device("cuda"):
        model = nn.Sequential(*(Block(hidden) for _ in range(LAYERS))).bfloat16()
        batch, target = torch.randn(2, TOKENS, WIDTH, dtype=torch.bfloat16)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    while True:
        loss = F.mse_loss(model(batch), target)
        loss.backward()  # The fault: the gradients have the same sizes.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
