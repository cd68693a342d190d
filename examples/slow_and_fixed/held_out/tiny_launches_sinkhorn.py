"""Matches two sets of cells by Sinkhorn iterations, whose kernels are shorter than their launches.

The fixed form captures the solver in a CUDA graph, and replays that for each pair of sets.
"""

import itertools

import example
import torch

CELLS, GENES, ITERATIONS, STEPS = 1024, 64, 250, 60
TEMPERATURE = 0.05


def match(pair: torch.Tensor) -> torch.Tensor:
    """Returns the optimal transport plan between two sets of unit vectors."""
    affinity = torch.exp((pair[0] @ pair[1].T - 1) / TEMPERATURE)
    transposed = affinity.T.contiguous()
    mass = torch.full((CELLS,), 1 / CELLS, device="cuda")
    rows = columns = mass
    for _ in range(ITERATIONS):  # The fault.
        rows = mass / torch.mv(affinity, columns)  # The fault.
        columns = mass / torch.mv(transposed, rows)  # The fault.
    return rows[:, None] * affinity * columns


def align(fixed: bool) -> example.Loop:
    pairs = torch.nn.functional.normalize(torch.randn(16, 2, CELLS, GENES, device="cuda"), dim=-1)
    pair = pairs[0].clone()
    partners = torch.empty(len(pairs), CELLS, dtype=torch.int64, device="cuda")
    if fixed:
        match(pair)  # cuBLAS has to start before the capture.
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            plan = match(pair)
    for index in itertools.cycle(range(len(pairs))):
        pair.copy_(pairs[index])
        if fixed:
            graph.replay()
        else:
            plan = match(pair)  # The fault.
        partners[index] = plan.argmax(dim=1)
        yield


if __name__ == "__main__":
    example.run(align, STEPS, torch.cuda.synchronize)
