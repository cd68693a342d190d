"""Calls `nn.MultiheadAttention` with its default `need_weights=True`, and drops the weights.

To return them it stores a score for every pair of tokens. The fixed form passes
`need_weights=False`, which lets the module use a fused attention kernel.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

WIDTH, HEADS, LAYERS, BATCH, LENGTH, STEPS = 1024, 16, 4, 4, 2048, 40


class Block(nn.Module):
    def __init__(self, need_weights: bool) -> None:
        super().__init__()
        self.need_weights = need_weights
        self.norm = nn.LayerNorm(WIDTH)
        self.attention = nn.MultiheadAttention(WIDTH, HEADS)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        h = self.norm(x)
        attended, _ = self.attention(h, h, h, need_weights=self.need_weights)  # The fault.
        x = x + attended
        return x + self.mlp(x)


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        model = nn.Sequential(*(Block(need_weights=not fixed) for _ in range(LAYERS))).bfloat16()
        noisy, clean = torch.randn(2, LENGTH, BATCH, WIDTH, dtype=torch.bfloat16)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    while True:
        loss = F.mse_loss(model(noisy), clean)
        loss.backward()  # The fault: the backward pass goes through the stored scores.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
