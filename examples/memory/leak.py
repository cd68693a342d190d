"""A training loop that keeps every step's predictions on the GPU, until none is left.

warpglass trace --memory -- python leak.py [--steps N]
"""

import argparse

import torch
from torch import nn

WIDTH = 2048
CLASSES = 32_000
ROWS = 4096


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=1000)
    options = parser.parse_args()

    blocks = (nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU()) for _ in range(4))
    model = nn.Sequential(*blocks, nn.Linear(WIDTH, CLASSES)).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(ROWS, WIDTH, device="cuda")
    labels = torch.randint(CLASSES, (ROWS,), device="cuda")

    predictions = []
    for step in range(1, options.steps + 1):
        logits = model(batch)
        torch.autograd.backward(nn.functional.cross_entropy(logits, labels))
        optimizer.step()
        optimizer.zero_grad()
        predictions.append(logits.detach().softmax(-1))  # @leak
        print(step, sum(each.nbytes for each in predictions), flush=True)


if __name__ == "__main__":
    main()
