"""Scores pinned batches of features, and uploads each in the stream that computes.

The upload does not block the host, but the GPU still copies and computes in turn. The fixed form
uploads in a second stream, while the batch before is being scored.
"""

import itertools

import example
import torch
from torch import nn

WIDTH, LAYERS, CLASSES, BATCH, BATCHES, STEPS = 4096, 4, 64, 16384, 2, 100


def score(fixed: bool) -> example.Loop:
    model = nn.Sequential()
    for _ in range(LAYERS):
        model.extend([nn.Linear(WIDTH, WIDTH, device="cuda"), nn.ReLU(inplace=True)])
    model.append(nn.Linear(WIDTH, CLASSES, device="cuda")).bfloat16().eval()
    buffers = torch.randn(2, BATCH, WIDTH, device="cuda", dtype=torch.bfloat16)
    dataset = torch.empty(BATCHES, BATCH, WIDTH, dtype=torch.bfloat16, pin_memory=True)
    for batch in dataset:
        batch.copy_(buffers[0].normal_())
    totals = torch.zeros(CLASSES, device="cuda")

    compute = torch.cuda.current_stream()
    upload = torch.cuda.Stream() if fixed else compute  # The fault: one stream for both.
    scored = [compute.record_event() for _ in buffers]
    for step in itertools.count():
        slot = step % len(buffers)
        upload.wait_event(scored[slot])
        with torch.cuda.stream(upload):
            buffers[slot].copy_(dataset[step % BATCHES], non_blocking=True)  # The fault.
        compute.wait_stream(upload)
        with torch.no_grad():
            totals += model(buffers[slot]).softmax(dim=1).sum(dim=0)
        scored[slot].record(compute)
        yield


if __name__ == "__main__":
    example.run(score, STEPS, torch.cuda.synchronize)
