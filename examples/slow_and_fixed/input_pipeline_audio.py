"""Trains on spectrograms that the `DataLoader` computes in the training process, batch by batch.

The fixed form gives the loader worker processes, which prepare batches while the GPU trains.
"""

import example
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Dataset

FRAMES, WINDOW, HOP, WIDTH, LAYERS, CLASSES, BATCH, STEPS = 128, 512, 160, 4096, 6, 32, 32, 40
BINS = WINDOW // 2


class Clips(Dataset[tuple[torch.Tensor, int]]):
    def __init__(self) -> None:
        self.recording = np.random.default_rng(0).standard_normal(1 << 22, np.float32)
        self.window = np.hanning(WINDOW).astype(np.float32)

    def __len__(self) -> int:
        return 20_000

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        clip = self.recording[index * HOP :][: (FRAMES - 1) * HOP + WINDOW]
        frames = np.lib.stride_tricks.sliding_window_view(clip, WINDOW)[::HOP]
        spectrum = np.fft.rfft(frames * self.window)[:, :BINS]  # The fault.
        return torch.from_numpy(np.log(np.abs(spectrum) + 1e-6)), index % CLASSES


def train(fixed: bool) -> example.Loop:
    workers = 8 if fixed else 0  # The fault.
    loader = DataLoader(Clips(), BATCH, shuffle=True, num_workers=workers, pin_memory=True)
    encoder = nn.Sequential(nn.Linear(BINS, WIDTH, device="cuda"))
    for _ in range(LAYERS):
        encoder.extend([nn.GELU(), nn.Linear(WIDTH, WIDTH, device="cuda")])
    head = nn.Linear(WIDTH, CLASSES, device="cuda")
    optimizer = torch.optim.AdamW([*encoder.parameters(), *head.parameters()], 1e-4, fused=True)
    while True:
        for spectrograms, labels in loader:  # The fault.
            with torch.autocast("cuda", torch.bfloat16):
                logits = head(encoder(spectrograms.to("cuda", non_blocking=True)).mean(dim=1))
                loss = F.cross_entropy(logits, labels.to("cuda", non_blocking=True))
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
