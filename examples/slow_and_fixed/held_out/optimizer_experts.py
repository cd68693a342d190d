"""Trains a multi-gate mixture of experts with the default AdamW, which makes many memory passes.

The fixed form uses the fused AdamW, which updates each weight in a single pass.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

FEATURES, HIDDEN, OUTPUTS, EXPERTS, TASKS, BATCH, STEPS = 4096, 8192, 1024, 8, 8, 1024, 35


class MixtureOfExperts(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.experts = nn.ModuleList(
            nn.Sequential(nn.Linear(FEATURES, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, OUTPUTS))
            for _ in range(EXPERTS)
        )
        self.gates = nn.Linear(FEATURES, TASKS * EXPERTS)
        self.heads = nn.Parameter(0.02 * torch.randn(TASKS, OUTPUTS))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        opinions = torch.stack([expert(features) for expert in self.experts], dim=1)
        weights = self.gates(features).unflatten(1, (TASKS, EXPERTS)).softmax(dim=-1)
        return (F.relu(weights @ opinions) * self.heads).sum(dim=-1)


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        model = MixtureOfExperts()
        features = torch.randn(BATCH, FEATURES, dtype=torch.bfloat16)
        engagements = (torch.rand(BATCH, TASKS) < 0.2).float()
    options = {"fused": True} if fixed else {}  # The fault.
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, **options)  # The fault.
    while True:
        with torch.autocast("cuda", torch.bfloat16):
            loss = F.binary_cross_entropy_with_logits(model(features), engagements)
        loss.backward()
        optimizer.step()  # The fault.
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
