"""Replays episodes through a recurrent critic, and resets finished ones by boolean indexing.

Each such index waits for the GPU to count the mask, so the fixed form selects with `torch.where`.
"""

import example
import torch
from torch import nn

ENVIRONMENTS, WIDTH, TICKS, STEPS = 4096, 1024, 64, 60


def evaluate(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        cell = nn.GRUCell(WIDTH, WIDTH, dtype=torch.bfloat16)
        critic = nn.Linear(WIDTH, 64, dtype=torch.bfloat16)
        observations = torch.randn(TICKS, ENVIRONMENTS, WIDTH, dtype=torch.bfloat16)
        initial = torch.randn(ENVIRONMENTS, WIDTH, dtype=torch.bfloat16).tanh()
        finished = torch.rand(TICKS, ENVIRONMENTS) < 0.02
    hidden = initial
    value_logits: list[torch.Tensor] = []
    while True:
        with torch.inference_mode():
            for observation, done in zip(observations, finished, strict=True):
                hidden = cell(observation, hidden)
                if fixed:
                    hidden = torch.where(done[:, None], initial, hidden)
                else:
                    hidden[done] = initial[done]  # The fault.
            value_logits.append(critic(hidden))
        yield


if __name__ == "__main__":
    example.run(evaluate, STEPS, torch.cuda.synchronize)
