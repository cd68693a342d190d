"""Trains latents that attend to a long input through `einsum`, which stores all their scores.

The fixed form calls `scaled_dot_product_attention`, which stores none in either pass.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

BATCH, INPUTS, LATENTS, WIDTH, HEADS, LAYERS, STEPS = 16, 8192, 512, 512, 8, 2, 65


class CrossAttention(nn.Module):
    def __init__(self, fused: bool) -> None:
        super().__init__()
        self.fused = fused
        self.norm = nn.LayerNorm(WIDTH)
        self.query, self.key, self.value, self.out = (nn.Linear(WIDTH, WIDTH) for _ in range(4))

    def forward(self, latents: torch.Tensor, inputs: torch.Tensor) -> torch.Tensor:
        projected = self.query(self.norm(latents)), self.key(inputs), self.value(inputs)
        q, k, v = (each.unflatten(-1, (HEADS, -1)).transpose(1, 2) for each in projected)
        if self.fused:
            mixed = F.scaled_dot_product_attention(q, k, v)
        else:
            scores = torch.einsum("bhld,bhnd->bhln", q * q.shape[-1] ** -0.5, k)  # The fault.
            weights = scores.softmax(dim=-1, dtype=v.dtype)  # The fault.
            mixed = torch.einsum("bhln,bhnd->bhld", weights, v)  # The fault.
        return latents + self.out(mixed.transpose(1, 2).flatten(2))


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        layers = nn.ModuleList(CrossAttention(fused=fixed) for _ in range(LAYERS))
        learned = nn.Parameter(torch.randn(LATENTS, WIDTH))
        inputs = torch.randn(BATCH, INPUTS, WIDTH, dtype=torch.bfloat16)
        targets = torch.randn(BATCH, WIDTH)
    optimizer = torch.optim.AdamW([learned, *layers.parameters()], lr=1e-4, fused=True)
    while True:
        with torch.autocast("cuda", torch.bfloat16):
            latents = learned.expand(BATCH, -1, -1)
            for layer in layers:
                latents = layer(latents, inputs)
            loss = F.mse_loss(latents.mean(dim=1), targets)
        loss.backward()  # The fault: the backward pass goes through the stored scores too.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
