"""Trains a sparse autoencoder in float32 with TF32 off, which is the default for matrix products.

The fixed form calls `torch.set_float32_matmul_precision("high")`, which lets them use Tensor Cores.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

WIDTH, FEATURES, BATCH, STEPS = 768, 16384, 4096, 60
SPARSITY_WEIGHT = 0.05


class SparseAutoencoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Linear(WIDTH, FEATURES)
        self.decoder = nn.Linear(FEATURES, WIDTH)

    def forward(self, activations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        codes = F.relu(self.encoder(activations))  # The fault.
        return self.decoder(codes), codes  # The fault.


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        model = SparseAutoencoder()
        activations = torch.randn(BATCH, WIDTH)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-4, fused=True)
    previous = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high" if fixed else "highest")  # The fault.
    try:
        while True:
            rebuilt, codes = model(activations)  # The fault.
            loss = F.mse_loss(rebuilt, activations) + SPARSITY_WEIGHT * codes.mean()
            loss.backward()  # The fault: the backward products do not use TF32 either.
            optimizer.step()
            optimizer.zero_grad()
            yield
    finally:
        torch.set_float32_matmul_precision(previous)


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
