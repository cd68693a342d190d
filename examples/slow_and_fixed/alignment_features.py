"""Ranks with a cross network over 26 embeddings of 64 values and 13 numbers: 1,677 features.

The fastest matrix kernels need a multiple of 8. The fixed form appends three features of zero.
"""

import example
import torch
from torch import nn

FIELDS, EMBEDDING, NUMBERS, IDS, OUTCOMES = 26, 64, 13, 100_000, 16
LAYERS, BATCH, STEPS = 6, 32768, 70


class Ranker(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(IDS, EMBEDDING)
        self.crosses = nn.ModuleList(nn.Linear(width, width) for _ in range(LAYERS))  # The fault.
        self.head = nn.Linear(width, OUTCOMES)

    def forward(self, ids: torch.Tensor, numbers: torch.Tensor) -> torch.Tensor:
        features = torch.cat([self.table(ids).flatten(1), numbers], dim=1)
        hidden = features
        for cross in self.crosses:
            hidden = torch.addcmul(hidden, features, cross(hidden))  # The fault.
        return self.head(hidden).sigmoid()


def rank(fixed: bool) -> example.Loop:
    columns = 16 if fixed else NUMBERS  # The fault.
    with torch.device("cuda"):
        model = Ranker(FIELDS * EMBEDDING + columns).bfloat16().eval()
        ids = torch.randint(IDS, (BATCH, FIELDS))
        numbers = torch.zeros(BATCH, columns, dtype=torch.bfloat16)
    numbers[:, :NUMBERS].normal_()
    while True:
        with torch.inference_mode():
            model(ids, numbers)
        yield


if __name__ == "__main__":
    example.run(rank, STEPS, torch.cuda.synchronize)
