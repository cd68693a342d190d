"""Saves a teacher model's features for distillation, and the GPU idles during each write.

The fixed form hands the writes to a background thread.
"""

import itertools
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO

import example
import torch
from torch import nn

VOCABULARY, WIDTH, HEADS, LAYERS, BATCH, LENGTH, STEPS = 32768, 1024, 16, 24, 64, 128, 40
BUFFERS = 3


def save(file: IO[bytes], features: torch.Tensor, copied: torch.cuda.Event) -> None:
    copied.synchronize()
    file.write(features.numpy().data)  # The fault.


def export(fixed: bool) -> example.Loop:
    with torch.device("cuda"):
        layer = nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, batch_first=True)
        teacher = nn.Sequential(
            nn.Embedding(VOCABULARY, WIDTH), nn.TransformerEncoder(layer, LAYERS)
        )
        tokens = torch.randint(VOCABULARY, (BATCH, LENGTH))
    teacher.half().eval().requires_grad_(False)
    shape = (BATCH, LENGTH, WIDTH)
    buffers = [torch.empty(shape, dtype=torch.float16, pin_memory=True) for _ in range(BUFFERS)]
    writes: dict[int, Future[None]] = {}
    with tempfile.TemporaryFile() as file, ThreadPoolExecutor(1) as writer:
        for slot in itertools.cycle(range(BUFFERS)):
            features = teacher(tokens)
            if slot in writes:
                writes.pop(slot).result()  # The buffer is free once its last write is over.
            buffers[slot].copy_(features, non_blocking=True)
            copied = torch.cuda.Event()
            copied.record()
            if fixed:
                writes[slot] = writer.submit(save, file, buffers[slot], copied)
            else:
                save(file, buffers[slot], copied)  # The fault.
            yield


if __name__ == "__main__":
    example.run(export, STEPS, torch.cuda.synchronize)
