"""Trains a next-item recommender whose handwritten causal attention stores every score.

The fixed form calls `scaled_dot_product_attention`, which runs a fused kernel.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

ITEMS, WIDTH, HEADS, LAYERS, BATCH, HISTORY, STEPS = 65536, 512, 8, 3, 64, 512, 25


class Block(nn.Module):
    def __init__(self, fused: bool) -> None:
        super().__init__()
        self.fused = fused
        self.future = nn.Buffer(torch.ones(HISTORY, HISTORY, dtype=torch.bool).triu(1))
        self.norm = nn.LayerNorm(WIDTH)
        self.projections = nn.ModuleList(nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(3))
        self.output = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH)
        )

    def attend(self, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        if self.fused:
            return F.scaled_dot_product_attention(q, k, v, dropout_p=0.1, is_causal=True)
        scores = q @ k.transpose(-2, -1) / q.shape[-1] ** 0.5  # The fault.
        weights = scores.masked_fill(self.future, -torch.inf).softmax(dim=-1)  # The fault.
        return F.dropout(weights, 0.1) @ v  # The fault.

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        normed = self.norm(x)
        q, k, v = (p(normed).unflatten(-1, (HEADS, -1)).transpose(1, 2) for p in self.projections)
        mixed = self.attend(q, k, v)  # The fault.
        x = x + self.output(mixed.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        items = nn.Embedding(ITEMS, WIDTH)
        positions = nn.Parameter(torch.zeros(HISTORY, WIDTH))
        encoder = nn.Sequential(*(Block(fixed) for _ in range(LAYERS)), nn.LayerNorm(WIDTH))
        histories = torch.randint(ITEMS, (BATCH, HISTORY))
        next_items = torch.randint(ITEMS, (BATCH,))
    nn.init.normal_(items.weight, std=0.02)
    parameters = [items.weight, positions, *encoder.parameters()]
    optimizer = torch.optim.AdamW(parameters, 1e-4, fused=True)
    while True:
        with torch.autocast("cuda", torch.bfloat16):
            users = encoder(items(histories) + positions)[:, -1]
            loss = F.cross_entropy(F.linear(users, items.weight), next_items)
        loss.backward()  # The fault.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
