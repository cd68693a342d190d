"""Trains an N-BEATS forecaster on 1095 days of history to predict 365, both odd matrix sizes.

The fixed form pads both windows to multiples of 8, which suits the tensor cores.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

HIDDEN, BLOCKS, BATCH, STEPS = 2048, 6, 16384, 25
HISTORY_DAYS, HORIZON_DAYS = 3 * 365, 365  # The fault.


class Block(nn.Module):
    def __init__(self, history: int, horizon: int) -> None:
        super().__init__()
        self.encode = nn.Linear(history, HIDDEN)  # The fault.
        self.hidden = nn.Sequential(nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU())
        self.backcast = nn.Linear(HIDDEN, history)  # The fault.
        self.forecast = nn.Linear(HIDDEN, horizon)  # The fault.

    def forward(self, residual: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        encoded = self.encode(residual)  # The fault.
        hidden = self.hidden(encoded)
        return residual - self.backcast(hidden), self.forecast(hidden)  # The fault.


def train(fixed: bool) -> example.Loop:
    multiple = 8 if fixed else 1  # The fault.
    history, horizon = (days + -days % multiple for days in (HISTORY_DAYS, HORIZON_DAYS))
    with torch.device("cuda"):
        blocks = nn.ModuleList(Block(history, horizon) for _ in range(BLOCKS))
        past = F.pad(torch.randn(BATCH, HISTORY_DAYS), (history - HISTORY_DAYS, 0)).bfloat16()
        future = torch.randn(BATCH, HORIZON_DAYS)
    optimizer = torch.optim.Adam(blocks.parameters(), 1e-4, fused=True)
    while True:
        with torch.autocast("cuda", torch.bfloat16):
            residual, forecast = blocks[0](past)  # The fault.
            for block in blocks[1:]:
                residual, part = block(residual)  # The fault.
                forecast = forecast + part
            loss = F.l1_loss(forecast[:, :HORIZON_DAYS], future)
        loss.backward()  # The fault.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
