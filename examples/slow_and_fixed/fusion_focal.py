"""Trains a detector's head with a focal loss, each of whose operators passes over all the logits.

The fixed form compiles the loss with `torch.compile`, which fuses its forward and backward passes.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

LOCATIONS, WIDTH, LAYERS, ANCHORS, CLASSES, STEPS = 131072, 512, 3, 9, 80, 80
ALPHA = 0.25


def focal_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    logits = logits.float()  # The fault.
    entropy = F.binary_cross_entropy_with_logits(logits, targets, reduction="none")  # The fault.
    chance = logits.sigmoid()  # The fault.
    miss = chance * (1 - targets) + (1 - chance) * targets  # The fault.
    balance = ALPHA * targets + (1 - ALPHA) * (1 - targets)  # The fault.
    return (balance * miss**2 * entropy).mean()  # The fault.


def train(fixed: bool) -> example.Loop:
    head = nn.Sequential()
    for _ in range(LAYERS):
        head.extend([nn.Linear(WIDTH, WIDTH, device="cuda"), nn.ReLU()])
    head.append(nn.Linear(WIDTH, ANCHORS * CLASSES, device="cuda"))
    optimizer = torch.optim.AdamW(head.parameters(), lr=1e-4, fused=True)
    features = torch.randn(LOCATIONS, WIDTH, device="cuda", dtype=torch.bfloat16)
    targets = torch.empty(LOCATIONS, ANCHORS * CLASSES, device="cuda").bernoulli_(0.001)
    criterion = torch.compile(focal_loss) if fixed else focal_loss
    while True:
        with torch.autocast("cuda", torch.bfloat16):
            logits = head(features)
        loss = criterion(logits, targets)  # The fault.
        loss.backward()  # The fault: the loss's backward pass is not fused either.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
