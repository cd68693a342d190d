"""A multi-task model of molecules computes its loss in a Python loop, one assay at a time.

The fixed form computes the same loss for all assays with a few batched operators.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

FINGERPRINT, WIDTH, HIDDEN_LAYERS, ASSAYS, BATCH, STEPS = 2048, 4096, 4, 64, 8192, 50


def masked_loss(logits: torch.Tensor, active: torch.Tensor, tested: torch.Tensor) -> torch.Tensor:
    """Averages over the molecules that were tested, for one assay or for a column of each."""
    losses = F.binary_cross_entropy_with_logits(logits, active, reduction="none")  # The fault.
    return (losses * tested).sum(dim=0) / tested.sum(dim=0).clamp(min=1)  # The fault.


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        model = nn.Sequential(nn.Linear(FINGERPRINT, WIDTH), nn.ReLU())
        for _ in range(HIDDEN_LAYERS - 1):
            model.extend([nn.Linear(WIDTH, WIDTH), nn.ReLU()])
        model.append(nn.Linear(WIDTH, ASSAYS)).bfloat16()
        molecules = (torch.rand(BATCH, FINGERPRINT) < 0.05).bfloat16()
        active = (torch.rand(BATCH, ASSAYS) < 0.1).float()
        tested = (torch.rand(BATCH, ASSAYS) < 0.6).float()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    while True:
        logits = model(molecules).float()
        if fixed:
            losses = masked_loss(logits, active, tested)
        else:
            parts = []
            for i in range(ASSAYS):  # The fault.
                parts.append(masked_loss(logits[:, i], active[:, i], tested[:, i]))  # The fault.
            losses = torch.stack(parts)
        losses.mean().backward()  # The fault: the backward pass also goes assay by assay.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
