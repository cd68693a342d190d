"""Trains a chess evaluator, and the GPU idles while `torch.save` writes each checkpoint.

The fixed form checkpoints asynchronously: another thread writes a copy of the weights.
"""

import itertools
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import example
import torch
from torch import nn

FEATURES, WIDTH, LAYERS, BATCH, SAVE_PERIOD, STEPS = 768, 2048, 4, 32768, 36, 72


def write(weights: dict[str, torch.Tensor], copied: torch.cuda.Event, path: Path) -> None:
    copied.synchronize()
    torch.save(weights, path)


def train(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        model = nn.Sequential(nn.Linear(FEATURES, WIDTH))
        for _ in range(LAYERS):
            model.extend([nn.ReLU(inplace=True), nn.Linear(WIDTH, WIDTH)])
        model.extend([nn.ReLU(inplace=True), nn.Linear(WIDTH, 8)])
        boards = (torch.rand(4, BATCH, FEATURES) < 0.04).bfloat16()
        outcomes = torch.randint(8, (4, BATCH))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    state = model.state_dict()
    copies = {name: weight.cpu().pin_memory() for name, weight in state.items()} if fixed else {}
    writing: Future[None] | None = None
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as writer:
        for step in itertools.count():
            optimizer.zero_grad()
            with torch.autocast("cuda", torch.bfloat16):
                loss = nn.functional.cross_entropy(model(boards[step % 4]), outcomes[step % 4])
            loss.backward()
            optimizer.step()
            if step % SAVE_PERIOD == SAVE_PERIOD // 2:
                path = Path(folder, f"step_{step}.pt")
                if fixed:
                    if writing:
                        writing.result()  # The last checkpoint must be done with the copies.
                    for name, weight in state.items():
                        copies[name].copy_(weight, non_blocking=True)
                    copied = torch.cuda.current_stream().record_event()
                    writing = writer.submit(write, copies, copied, path)
                else:
                    torch.save(state, path)  # The fault.
            yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
