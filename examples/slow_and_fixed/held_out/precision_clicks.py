"""Trains a deep and cross network for click prediction in float32 with TF32 off, the default.

The fixed form allows TF32, so that the matrix products run on the tensor cores.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

FIELDS, BUCKETS, FIELD_WIDTH, RANK, HIDDEN, BATCH, STEPS = 26, 10000, 64, 512, 1024, 16384, 25
WIDTH = FIELDS * FIELD_WIDTH


class DeepAndCross(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(FIELDS * BUCKETS, FIELD_WIDTH)
        nn.init.normal_(self.embedding.weight, std=0.05)
        self.crosses = nn.ModuleList(
            nn.Sequential(nn.Linear(WIDTH, RANK, bias=False), nn.Linear(RANK, WIDTH))
            for _ in range(3)
        )
        self.deep = nn.Sequential(
            nn.Linear(WIDTH, HIDDEN),
            nn.ReLU(),
            nn.Linear(HIDDEN, HIDDEN),
            nn.ReLU(),
            nn.Linear(HIDDEN, 1),
        )

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        x = features = self.embedding(ids).flatten(1)
        for cross in self.crosses:
            x = torch.addcmul(x, features, cross(x))  # The fault.
        return self.deep(x).squeeze(1)  # The fault.


def train(fixed: bool) -> example.Loop:
    torch.set_float32_matmul_precision("high" if fixed else "highest")  # The fault.
    with torch.device("cuda"):
        model = DeepAndCross()
        ids = torch.randint(BUCKETS, (BATCH, FIELDS)) + BUCKETS * torch.arange(FIELDS)
        clicked = (torch.rand(BATCH) < 0.1).float()
    optimizer = torch.optim.Adam(model.parameters(), 1e-4, fused=True)
    while True:
        loss = F.binary_cross_entropy_with_logits(model(ids), clicked)  # The fault.
        loss.backward()  # The fault.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
