"""Trains an autoencoder with an Adam of its own, which runs eight operators on each tensor in turn.

The fixed form uses `torch.optim.Adam(fused=True)`, which updates all the tensors in one pass.
"""

from collections.abc import Iterable

import example
import torch
import torch.nn.functional as F
from torch import nn

SIZES = (16384, 6144, 2048, 512, 2048, 6144, 16384)
BATCH, STEPS = 1024, 70
RATE, BETA1, BETA2, EPSILON = 1e-4, 0.9, 0.999, 1e-8


class Adam:
    def __init__(self, parameters: Iterable[nn.Parameter]) -> None:
        self.state = [(p, torch.zeros_like(p), torch.zeros_like(p)) for p in parameters]
        self.steps = 0

    @torch.no_grad()
    def step(self) -> None:
        self.steps += 1
        rate = RATE / (1 - BETA1**self.steps)
        for weight, mean, square in self.state:
            grad = weight.grad
            mean.mul_(BETA1).add_(grad, alpha=1 - BETA1)  # The fault.
            square.mul_(BETA2).addcmul_(grad, grad, value=1 - BETA2)  # The fault.
            scale = (square / (1 - BETA2**self.steps)).sqrt_().add_(EPSILON)  # The fault.
            weight.addcdiv_(mean, scale, value=-rate)  # The fault.


def train(fixed: bool) -> example.Loop:
    model = nn.Sequential(nn.Linear(SIZES[0], SIZES[1], device="cuda"))
    for layer in range(1, len(SIZES) - 1):
        model.extend([nn.GELU(), nn.Linear(SIZES[layer], SIZES[layer + 1], device="cuda")])
    if fixed:
        optimizer = torch.optim.Adam(model.parameters(), RATE, (BETA1, BETA2), EPSILON, fused=True)
    else:
        optimizer = Adam(model.parameters())  # The fault: the optimizer to replace.
    batch = torch.randn(BATCH, SIZES[0], device="cuda")
    while True:
        with torch.autocast("cuda", torch.bfloat16):
            loss = F.mse_loss(model(batch), batch)
        loss.backward()
        optimizer.step()  # The fault.
        model.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
