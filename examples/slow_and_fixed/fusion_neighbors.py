"""Gathers, gates and sums a graph network's messages in separate passes over all of the edges.

The fixed form compiles that function with `torch.compile`, which fuses the passes.
"""

from collections.abc import Callable

import example
import torch
from torch import nn

NODES, NEIGHBORS, WIDTH, LAYERS, STEPS = 65536, 12, 256, 4, 35

Aggregate = Callable[[torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]


def aggregate_gated(
    queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, neighbors: torch.Tensor
) -> torch.Tensor:
    gates = torch.sigmoid(queries[:, None] + keys[neighbors])  # The fault.
    return (gates * values[neighbors]).mean(dim=1)  # The fault.


class GatedLayer(nn.Module):
    def __init__(self, aggregate: Aggregate) -> None:
        super().__init__()
        self.aggregate = aggregate
        self.projections = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(3))
        self.update = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.SiLU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, nodes: torch.Tensor, neighbors: torch.Tensor) -> torch.Tensor:
        queries, keys, values = (linear(nodes) for linear in self.projections)
        messages = self.aggregate(queries, keys, values, neighbors)  # The fault.
        return nodes + self.update(nodes + messages)


def predict(fixed: bool) -> example.Loop:
    aggregate = torch.compile(aggregate_gated) if fixed else aggregate_gated  # The fault.
    with torch.device("cuda"):
        layers = [GatedLayer(aggregate).bfloat16().eval() for _ in range(LAYERS)]
        features = torch.randn(NODES, WIDTH, dtype=torch.bfloat16)
        # A mesh is numbered so that neighbors are close to each other.
        offsets = torch.randint(-512, 512, (NODES, NEIGHBORS))
        neighbors = (torch.arange(NODES)[:, None] + offsets) % NODES
    while True:
        with torch.no_grad():
            nodes = features
            for layer in layers:
                nodes = layer(nodes, neighbors)
        yield


if __name__ == "__main__":
    example.run(predict, STEPS, torch.cuda.synchronize)
