"""Trains a large offline-RL critic with AMSGrad and `foreach=False`, one tensor at a time.

The fixed form uses the fused Adam, which updates all the tensors in a single pass.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

OBSERVATIONS, ACTIONS, WIDTH, BLOCKS, BATCH, TRANSITIONS, STEPS = 512, 64, 3072, 4, 1024, 65536, 35
DISCOUNT = 0.99


class Residual(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.ReLU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.branch(x)


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        critic = nn.Sequential(
            nn.Linear(OBSERVATIONS, WIDTH),
            *(Residual() for _ in range(BLOCKS)),
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, ACTIONS),
        )
        observations = torch.randn(TRANSITIONS + 1, OBSERVATIONS, dtype=torch.bfloat16)
        actions = torch.randint(ACTIONS, (TRANSITIONS, 1))
        rewards = torch.rand(TRANSITIONS)
    options = {"fused": True} if fixed else {"foreach": False}  # The fault.
    optimizer = torch.optim.Adam(critic.parameters(), 1e-5, amsgrad=True, **options)  # The fault.
    while True:
        rows = torch.randint(TRANSITIONS, (BATCH,), device="cuda")
        with torch.autocast("cuda", torch.bfloat16):
            values = critic(observations[rows]).float()
            with torch.no_grad():
                next_values = critic(observations[rows + 1]).float().amax(dim=1)
        taken = values.gather(1, actions[rows]).squeeze(1)
        F.huber_loss(taken, rewards[rows] + DISCOUNT * next_values).backward()
        optimizer.step()  # The fault.
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
