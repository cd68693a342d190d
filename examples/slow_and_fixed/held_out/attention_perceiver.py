"""Encodes point clouds with a Perceiver whose cross-attention stores all its scores with `einsum`.

The fixed form calls `F.scaled_dot_product_attention`, which never writes the scores to memory.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

WIDTH, HEADS, LAYERS, LATENTS, POINTS, BATCH, STEPS = 768, 12, 4, 1024, 4096, 16, 40


def split_heads(x: torch.Tensor) -> torch.Tensor:
    return x.unflatten(-1, (HEADS, -1)).transpose(1, 2)


def attend(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    scores = torch.einsum("bhid,bhjd->bhij", q, k) * q.shape[-1] ** -0.5  # The fault.
    weights = scores.softmax(dim=-1)  # The fault.
    return torch.einsum("bhij,bhjd->bhid", weights, v)  # The fault.


class Block(nn.Module):
    def __init__(self, fused: bool) -> None:
        super().__init__()
        self.attend = F.scaled_dot_product_attention if fused else attend  # The fault.
        self.norm = nn.LayerNorm(WIDTH)
        self.to_q = nn.Linear(WIDTH, WIDTH, bias=False)
        self.to_kv = nn.Linear(WIDTH, 2 * WIDTH, bias=False)
        self.to_out = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, latents: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
        q = self.to_q(self.norm(latents))
        k, v = self.to_kv(points).chunk(2, dim=-1)
        attended = self.attend(split_heads(q), split_heads(k), split_heads(v))  # The fault.
        latents = latents + self.to_out(attended.transpose(1, 2).flatten(2))
        return latents + self.mlp(latents)


def serve(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        blocks = nn.ModuleList(Block(fused=fixed) for _ in range(LAYERS)).bfloat16().eval()
        queries = torch.randn(BATCH, LATENTS, WIDTH, dtype=torch.bfloat16)
        points = torch.randn(BATCH, POINTS, WIDTH, dtype=torch.bfloat16)
    while True:
        with torch.inference_mode():
            latents = queries
            for block in blocks:
                latents = block(latents, points)
        yield


if __name__ == "__main__":
    example.run(serve, STEPS, torch.cuda.synchronize)
