"""Trains a protein tagger, and branches on whether each gradient is finite, one wait at a time.

The fixed form counts the steps that overflowed on the GPU, so the host never waits for the answer.
"""

import itertools

import example
import torch
from torch import nn

RESIDUES, STRUCTURES, WIDTH, HEADS, LAYERS, BATCH, LENGTH, STEPS = 32, 8, 768, 12, 12, 48, 256, 30


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        model = nn.Sequential(nn.Embedding(RESIDUES, WIDTH))
        for _ in range(LAYERS):
            model.append(
                nn.TransformerEncoderLayer(
                    WIDTH, HEADS, 4 * WIDTH, dropout=0.0, batch_first=True, norm_first=True
                )
            )
        model.extend([nn.LayerNorm(WIDTH), nn.Linear(WIDTH, STRUCTURES)])
        chains = torch.randint(RESIDUES, (8, BATCH, LENGTH))
        structures = torch.randint(STRUCTURES, (8, BATCH * LENGTH))
    weights = list(model.bfloat16().parameters())
    optimizer = torch.optim.AdamW(weights, lr=1e-4, fused=True)
    overflows: torch.Tensor | int = 0
    for residues, labels in itertools.cycle(zip(chains, structures, strict=True)):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(residues).flatten(0, 1), labels).backward()
        gradients = [weight.grad for weight in weights]
        if fixed:
            overflows = overflows + ~nn.utils.get_total_norm(gradients).isfinite()
        else:
            for gradient in gradients:  # The fault.
                if not gradient.isfinite().all():  # The fault.
                    overflows += 1
                    break
        optimizer.step()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
