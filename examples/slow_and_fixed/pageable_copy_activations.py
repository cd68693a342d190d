"""Trains a sparse autoencoder on activations that are cached in ordinary host memory.

The driver stages each upload, and `non_blocking=True` does not help. The fixed form pins the cache.
"""

import itertools

import example
import torch
import torch.nn.functional as F
from torch import nn

WIDTH, FEATURES, BATCH, CACHED_BATCHES, STEPS = 4096, 4096, 8192, 4, 70


def train(fixed: bool) -> example.Loop:
    shape = (CACHED_BATCHES, BATCH, WIDTH)
    cache = torch.empty(shape, dtype=torch.bfloat16, pin_memory=fixed)  # The fault.
    cache.copy_(torch.randn(shape, device="cuda", dtype=torch.bfloat16))
    encoder = nn.Linear(WIDTH, FEATURES, device="cuda")
    decoder = nn.Linear(FEATURES, WIDTH, device="cuda")
    optimizer = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], 1e-4, fused=True)
    for cached in itertools.cycle(cache):
        batch = cached.to("cuda", non_blocking=True)  # The fault.
        with torch.autocast("cuda", torch.bfloat16):
            features = F.relu(encoder(batch))
            rebuilt = decoder(features)
        loss = F.mse_loss(rebuilt, batch) + 0.01 * features.mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
