"""A training loop that reads its samples itself (slow), or has workers read ahead (fixed).

Usage: input_pipeline.py slow|fixed... Prints the time of each form with all that it sets up.
"""

import sys
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

WIDTH, BATCH, STEPS, READ_SECONDS = 4096, 8, 60, 0.002
WORKERS = {"slow": 0, "fixed": 4}


class Files(Dataset[torch.Tensor]):
    def __len__(self) -> int:
        return BATCH * STEPS

    def __getitem__(self, index: int) -> torch.Tensor:
        time.sleep(READ_SECONDS)  # The fault: this stands for reading a file.
        return torch.full((WIDTH,), index / len(self))


def step(model: nn.Module, optimizer: torch.optim.Optimizer, batch: torch.Tensor) -> float:
    views = batch.cuda().repeat(128, 1)
    loss = model(views).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return float(loss.item())


def main() -> None:
    forms = sys.argv[1:]
    if not forms or not set(forms) <= set(WORKERS):
        sys.exit(__doc__)
    model = nn.Sequential(*(nn.Linear(WIDTH, WIDTH, device="cuda") for _ in range(3)))
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    step(model, optimizer, torch.zeros(BATCH, WIDTH))  # Loads the kernels.
    for form in forms:
        start = time.perf_counter()
        for batch in DataLoader(Files(), BATCH, num_workers=WORKERS[form]):
            step(model, optimizer, batch)
        print(f"{form}_ms={(time.perf_counter() - start) * 1e3:.3f}")


if __name__ == "__main__":
    main()
