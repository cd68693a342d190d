"""Trains a wide model with Nesterov SGD and `foreach=False`, which was set to save memory.

Each tensor is then updated by five kernels of its own. The fixed form passes `fused=True`, which
needs no extra memory either and updates all the tensors in one pass.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

WIDTH, BLOCKS, CLASSES, BATCH, STEPS = 4096, 8, 1024, 512, 90


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.first, self.second = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        return hidden + self.second(F.relu(self.first(self.norm(hidden))))


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        model = nn.Sequential(*(Block() for _ in range(BLOCKS)), nn.Linear(WIDTH, CLASSES))
        features, labels = torch.randn(BATCH, WIDTH), torch.randint(CLASSES, (BATCH,))
    implementation = {"fused": True} if fixed else {"foreach": False}  # The fault.
    optimizer = torch.optim.SGD(
        model.parameters(), 1e-3, momentum=0.9, nesterov=True, weight_decay=1e-4, **implementation
    )
    while True:
        with torch.autocast("cuda", torch.bfloat16):
            loss = F.cross_entropy(model(features), labels)
        loss.backward()
        optimizer.step()  # The fault.
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
