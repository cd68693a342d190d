"""Trains on the tile features of one pathology slide a step, copied from pageable host memory.

The fixed form pins the slides once, so the copies are asynchronous and run at the link's speed.
"""

import itertools

import example
import torch
import torch.nn.functional as F
from torch import nn

SLIDES, TILES, FEATURES, WIDTH, HIDDEN_LAYERS, GRADES, STEPS = 4, 32768, 1024, 2048, 5, 8, 50


class Grader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(FEATURES, WIDTH), nn.ReLU())
        for _ in range(HIDDEN_LAYERS - 1):
            self.encoder.extend([nn.Linear(WIDTH, WIDTH), nn.ReLU()])
        self.head = nn.Linear(WIDTH, GRADES)

    def forward(self, tiles: torch.Tensor) -> torch.Tensor:
        return self.head(self.encoder(tiles)).float().logsumexp(dim=0, keepdim=True)


def load_slide(pinned: bool) -> torch.Tensor:
    features = torch.randn(TILES, FEATURES, dtype=torch.bfloat16, device="cuda")
    slide = torch.empty(features.shape, dtype=features.dtype, pin_memory=pinned)  # The fault.
    return slide.copy_(features)


def train(fixed: bool) -> example.Loop:
    slides = [load_slide(pinned=fixed) for _ in range(SLIDES)]  # The fault.
    with torch.device("cuda"):
        model = Grader().bfloat16()
        grades = torch.randint(GRADES, (SLIDES, 1))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    for slide, grade in itertools.cycle(zip(slides, grades, strict=True)):
        tiles = slide.to("cuda", non_blocking=True)  # The fault.
        F.cross_entropy(model(tiles), grade).backward()
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
