"""Uses a GPU's memory in the ways that `trace --memory` has to follow. Usage: memory.py CASE..."""

import sys

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

CASES = set(sys.argv[1:])
ROWS, WIDTH, LAYERS, STEPS = 16_384, 1000, 8, 12
MIB = 1 << 20


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.mlp = nn.Sequential(
            nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x):
        return x + self.mlp(self.norm(x))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))

    def forward(self, x):
        for layer in self.layers:
            x = checkpoint(layer, x, use_reentrant=False) if "checkpoint" in CASES else layer(x)
        return x.square().mean()


def mark(name):
    """The test compares these figures with the ledger at the mark."""
    torch.cuda.synchronize()
    torch.cuda.nvtx.mark(f"{name} {torch.cuda.memory_allocated()} {torch.cuda.memory_reserved()}")


def train():
    model = Net().cuda()
    net = torch.compile(model, mode="reduce-overhead") if "compile" in CASES else model
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(STEPS):
        optimizer.zero_grad()
        net(torch.randn(ROWS, WIDTH, device="cuda")).backward()
        optimizer.step()
        mark("step")
    print(torch.cuda.max_memory_allocated())


def graph():
    model = Net().cuda().requires_grad_(False)
    batch = torch.randn(4096, WIDTH, device="cuda")
    model(batch)
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        model(batch)
    for _ in range(STEPS):
        for _ in range(5):
            captured.replay()
        mark("step")


def block(size):
    return torch.zeros(size, dtype=torch.uint8, device="cuda")


def part_of_gpu(parts):
    block(1)
    return torch.cuda.mem_get_info()[0] // parts // (2 * MIB) * 2 * MIB


def fragmentation():
    """A small tensor stays in each large segment."""
    size = part_of_gpu(17)
    large = [block(size) for _ in range(16)]
    small = []
    while large:
        large.pop()
        small.extend([block(2 * MIB), block(size - 2 * MIB)])
    del small[1::2]
    block(4 * size)


def full():
    size = part_of_gpu(5)
    kept = [block(size) for _ in range(4)]
    kept.append(block(2 * size))


def limit():
    torch.cuda.set_per_process_memory_fraction(0.01)
    block(part_of_gpu(4))


def retries():
    """What a stream has cached is of no use to another."""
    size = 2 * part_of_gpu(3)
    streams = [torch.cuda.Stream(), torch.cuda.Stream()]
    for step in range(STEPS):
        with torch.cuda.stream(streams[step % 2]):
            block(size)[:MIB].add_(1).sum()
    torch.cuda.synchronize()
    print(torch.cuda.memory_stats()["num_alloc_retries"])


globals()[sys.argv[1]]()
