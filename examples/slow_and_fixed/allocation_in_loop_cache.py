"""Empties PyTorch's memory cache after each step, so the next one allocates from the driver again.

The fixed form leaves the cache alone, and each step reuses the blocks of the one before.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

WIDTH, LAYERS, CLASSES, BATCH, STEPS = 1024, 8, 1024, 16384, 24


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
        blocks = [Block() for _ in range(LAYERS)]
        model = nn.Sequential(*blocks, nn.Linear(WIDTH, CLASSES)).bfloat16()
        features = torch.randn(BATCH, WIDTH, dtype=torch.bfloat16)
        labels = torch.randint(CLASSES, (BATCH,))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    while True:
        F.cross_entropy(model(features), labels).backward()
        optimizer.step()
        optimizer.zero_grad()
        if not fixed:
            torch.cuda.empty_cache()  # The fault.
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
