"""Samples table rows by DDIM with timesteps on the GPU, so each index or test by one is a wait.

The fixed form keeps the timesteps on the host, as Python integers.
"""

import example
import torch
from torch import nn

COLUMNS, WIDTH, LAYERS, ROWS, LEVELS, STRIDE, STEPS = 128, 2048, 5, 4096, 1000, 40, 50


class Denoiser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.times = nn.Parameter(torch.randn(LEVELS, COLUMNS))
        self.layers = nn.Sequential(nn.Linear(COLUMNS, WIDTH))
        for _ in range(LAYERS):
            self.layers.extend([nn.SiLU(inplace=True), nn.Linear(WIDTH, WIDTH)])
        self.layers.extend([nn.SiLU(inplace=True), nn.Linear(WIDTH, COLUMNS)])

    def forward(self, rows: torch.Tensor, t: torch.Tensor | int) -> torch.Tensor:
        return self.layers(rows.bfloat16() + self.times[t])  # The fault.


def sample(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        denoiser = Denoiser().bfloat16().eval()
        alphas = torch.cumprod(1 - torch.linspace(1e-4, 0.02, LEVELS), dim=0)
    signals, noises = alphas.sqrt(), (1 - alphas).sqrt()
    schedule = range(LEVELS - STRIDE, -1, -STRIDE)
    timesteps = schedule if fixed else torch.tensor(schedule, device="cuda")  # The fault.
    while True:
        with torch.inference_mode():
            rows = torch.randn(ROWS, COLUMNS, device="cuda")
            for t in timesteps:
                noise = denoiser(rows, t).float()
                rows = ((rows - noises[t] * noise) / signals[t]).clamp(-3, 3)  # The fault.
                if t > 0:  # The fault.
                    rows = signals[t - STRIDE] * rows + noises[t - STRIDE] * noise  # The fault.
        yield


if __name__ == "__main__":
    example.run(sample, STEPS, torch.cuda.synchronize)
