"""Tests find a line by the word in its comment."""

import torch
from torch.profiler import record_function

weights = torch.ones(64, 32, device="cuda", requires_grad=True)
for _ in range(3):
    loss = weights.sin().sum()  # @forward
    with record_function("backward pass"):
        loss.backward()  # @backward

graph = torch.cuda.CUDAGraph()
values = torch.ones(8, device="cuda")
with torch.cuda.graph(graph), record_function("captured"):
    values.tanh_()  # @captured
for _ in range(4):
    graph.replay()
torch.cuda.synchronize()
