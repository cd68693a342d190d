"""Trains a multi-label tagger with an eager focal loss, whose every operator is a pass over memory.

The fixed form wraps the loss in `torch.compile`, which fuses its pointwise operators.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

FEATURES, HIDDEN, TAGS, BATCH, STEPS = 1024, 2048, 8192, 8192, 80
ALPHA, GAMMA = 0.25, 2


def focal_loss(logits: torch.Tensor, tags: torch.Tensor) -> torch.Tensor:
    logits, targets = logits.float(), tags.float()  # The fault.
    p = torch.sigmoid(logits)  # The fault.
    entropy = F.binary_cross_entropy_with_logits(logits, targets, reduction="none")  # The fault.
    p_true = p * targets + (1 - p) * (1 - targets)  # The fault.
    balance = ALPHA * targets + (1 - ALPHA) * (1 - targets)  # The fault.
    return (balance * entropy * (1 - p_true) ** GAMMA).mean()  # The fault.


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        model = nn.Sequential(
            nn.Linear(FEATURES, HIDDEN),
            nn.GELU(),
            nn.Linear(HIDDEN, HIDDEN),
            nn.GELU(),
            nn.Linear(HIDDEN, HIDDEN),
            nn.GELU(),
            nn.Linear(HIDDEN, TAGS),
        ).bfloat16()
        embeddings = torch.randn(BATCH, FEATURES, dtype=torch.bfloat16)
        tags = torch.rand(BATCH, TAGS) < 0.01
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    criterion = torch.compile(focal_loss) if fixed else focal_loss  # The fault.
    while True:
        logits = model(embeddings)
        loss = criterion(logits, tags)  # The fault.
        loss.backward()  # The fault: the gradient of the loss is unfused too.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
