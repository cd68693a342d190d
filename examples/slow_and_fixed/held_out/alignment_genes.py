"""Classifies cells from 18,211 genes, an odd input size that rules out the fastest matrix kernels.

The fixed form pads the data set once with columns of zeros, up to a multiple of 64.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

GENES = 18211  # The fault.
HIDDEN, CELL_TYPES, BATCH, BATCHES, STEPS = 2048, 128, 8192, 4, 90


class Classifier(nn.Module):
    def __init__(self, genes: int) -> None:
        super().__init__()
        self.embed = nn.Linear(genes, HIDDEN)  # The fault.
        self.head = nn.Sequential(
            nn.LayerNorm(HIDDEN),
            nn.GELU(),
            nn.Linear(HIDDEN, HIDDEN),
            nn.GELU(),
            nn.Linear(HIDDEN, HIDDEN),
            nn.GELU(),
            nn.Linear(HIDDEN, CELL_TYPES),
        )

    def forward(self, expression: torch.Tensor) -> torch.Tensor:
        h = self.embed(expression)  # The fault.
        return self.head(h)


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        cells = torch.rand(BATCHES, BATCH, GENES, dtype=torch.bfloat16)  # The fault.
        cell_types = torch.randint(CELL_TYPES, (BATCHES, BATCH))
        if fixed:
            cells = F.pad(cells, (0, -GENES % 64))
        model = Classifier(cells.shape[-1]).bfloat16()  # The fault.
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    while True:
        for expression, labels in zip(cells, cell_types, strict=True):
            logits = model(expression)  # The fault.
            loss = F.cross_entropy(logits.float(), labels)
            loss.backward()  # The fault: the first layer's gradient has the same odd size.
            optimizer.step()
            optimizer.zero_grad()
            yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
