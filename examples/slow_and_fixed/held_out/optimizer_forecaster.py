"""Trains a deep forecaster with Adam's `foreach=False`, which updates its tensors one at a time.

The fixed form passes `fused=True` instead, which updates them all with a few kernels.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

HISTORY, HORIZON, WIDTH, BLOCKS, BATCH, STEPS = 336, 96, 512, 24, 8192, 45


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.mlp(x)


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        model = nn.Sequential(
            nn.Linear(HISTORY, WIDTH), *(Block() for _ in range(BLOCKS)), nn.Linear(WIDTH, HORIZON)
        ).bfloat16()
        past = torch.randn(BATCH, HISTORY, dtype=torch.bfloat16)
        future = torch.randn(BATCH, HORIZON, dtype=torch.bfloat16)
    options = {"fused": True} if fixed else {"foreach": False}  # The fault.
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-4, **options)  # The fault.
    while True:
        loss = F.smooth_l1_loss(model(past), future)
        loss.backward()
        optimizer.step()  # The fault.
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
