"""Samples from a diffusion transformer whose norms, scales, shifts and gates are separate passes.

The fixed form compiles that function with `torch.compile`, which fuses the passes.
"""

from collections.abc import Callable

import example
import torch
import torch.nn.functional as F
from torch import nn

WIDTH, HEADS, PATCH_WIDTH, LAYERS, BATCH, PATCHES, STEPS = 384, 6, 16, 8, 256, 256, 40

Modulate = Callable[..., tuple[torch.Tensor, torch.Tensor]]


def add_and_modulate(
    x: torch.Tensor, branch: torch.Tensor, controls: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    gate, scale, shift = controls.chunk(3, dim=-1)
    x = x + gate * branch  # The fault.
    return x, F.layer_norm(x, (WIDTH,)) * (1 + scale) + shift  # The fault.


class Block(nn.Module):
    def __init__(self, modulate: Modulate) -> None:
        super().__init__()
        self.modulate = modulate
        self.controls = nn.ModuleList(nn.Linear(WIDTH, 3 * WIDTH) for _ in range(2))
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.output = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.Linear(WIDTH, 4 * WIDTH), nn.GELU("tanh"), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(
        self, x: torch.Tensor, normed: torch.Tensor, condition: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        first, second = (linear(condition) for linear in self.controls)
        q, k, v = self.qkv(normed).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        branch = self.output(F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2))
        x, normed = self.modulate(x, branch, first)  # The fault.
        branch = self.mlp(normed)
        return self.modulate(x, branch, second)  # The fault.


def sample(fixed: bool) -> example.Loop:
    modulate = torch.compile(add_and_modulate) if fixed else add_and_modulate  # The fault.
    with torch.device("cuda"):
        embed = nn.Linear(PATCH_WIDTH, WIDTH).bfloat16()
        blocks = [Block(modulate).bfloat16().eval() for _ in range(LAYERS)]
        head = nn.Linear(WIDTH, PATCH_WIDTH).bfloat16()
        latents = torch.randn(BATCH, PATCHES, PATCH_WIDTH, dtype=torch.bfloat16)
        classes = torch.randn(BATCH, 1, WIDTH, dtype=torch.bfloat16)
        times = torch.randn(50, WIDTH, dtype=torch.bfloat16)
    while True:
        for time in times:
            with torch.no_grad():
                condition = F.silu(classes + time)
                x = normed = embed(latents)
                for block in blocks:
                    x, normed = block(x, normed, condition)
                latents.sub_(head(normed), alpha=1 / len(times))
            yield


if __name__ == "__main__":
    example.run(sample, STEPS, torch.cuda.synchronize)
