"""Trains a residual network whose RMS norm is written by hand, with a kernel for each operator.

The fixed form uses `nn.RMSNorm`, which fuses them in the forward and the backward pass.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

WIDTH, LAYERS, BATCH, STEPS = 512, 4, 65536, 50


class HandwrittenRMSNorm(nn.Module):
    def __init__(self, width: int, eps: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))
        self.eps = eps

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        h = x.float()  # The fault.
        variance = h.pow(2).mean(-1, keepdim=True)  # The fault.
        h = h * torch.rsqrt(variance + self.eps)  # The fault.
        return self.weight * h.to(x.dtype)  # The fault.


class Block(nn.Module):
    def __init__(self, fused: bool) -> None:
        super().__init__()
        self.norm = (nn.RMSNorm if fused else HandwrittenRMSNorm)(WIDTH, eps=1e-6)  # The fault.
        self.up = nn.Linear(WIDTH, 4 * WIDTH, bias=False)
        self.down = nn.Linear(4 * WIDTH, WIDTH, bias=False)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        h = self.norm(x)  # The fault.
        return x + self.down(F.silu(self.up(h)))


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        blocks = [Block(fused=fixed) for _ in range(LAYERS)]
        model = nn.Sequential(nn.Linear(WIDTH, WIDTH, bias=False), *blocks).bfloat16()
        states, next_states = torch.randn(2, BATCH, WIDTH, dtype=torch.bfloat16)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    while True:
        loss = F.mse_loss(model(states), next_states)
        loss.backward()  # The fault: the gradient of the norm is unfused too.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
