"""A `DataLoader` without workers computes spectrograms in the training process while the GPU idles.

The fixed form sets `num_workers`, so other processes prepare the batches ahead of time.
"""

import example
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Dataset

FRAMES, WINDOW, HOP, BANDS, SPECIES, CLIPS = 256, 512, 160, 64, 256, 16384
WIDTH, HEADS, LAYERS, BATCH, WORKERS, STEPS = 1024, 16, 6, 32, 6, 30
CLIP_SAMPLES = WINDOW + (FRAMES - 1) * HOP


class BirdCalls(Dataset[tuple[torch.Tensor, int]]):
    def __init__(self) -> None:
        rng = np.random.default_rng(0)
        self.recording = rng.standard_normal(32 * CLIP_SAMPLES, dtype=np.float32)
        self.starts = rng.integers(len(self.recording) - CLIP_SAMPLES, size=CLIPS)
        self.window = np.hanning(WINDOW).astype(np.float32)

    def __len__(self) -> int:
        return CLIPS

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:  # The fault.
        clip = self.recording[self.starts[index] :][:CLIP_SAMPLES]
        frames = np.lib.stride_tricks.sliding_window_view(clip, WINDOW)[::HOP]
        power = np.abs(np.fft.rfft(frames * self.window)[:, 1:]) ** 2  # The fault.
        bands = np.log1p(power.reshape(FRAMES, BANDS, -1).sum(axis=2))  # The fault.
        return torch.from_numpy(bands.astype(np.float32)), index % SPECIES


def train(fixed: bool) -> example.Loop:
    workers = WORKERS if fixed else 0  # The fault.
    loader = DataLoader(  # The fault.
        BirdCalls(),
        BATCH,
        shuffle=True,
        num_workers=workers,
        pin_memory=True,  # The fault.
    )
    with torch.device("cuda"):
        blocks = [
            nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, dropout=0.0, batch_first=True)
            for _ in range(LAYERS)
        ]
        model = nn.Sequential(nn.Linear(BANDS, WIDTH), *blocks, nn.Linear(WIDTH, SPECIES))
    model.bfloat16()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    while True:
        for spectrograms, species in loader:  # The fault.
            logits = model(spectrograms.to("cuda", non_blocking=True).bfloat16()).mean(dim=1)
            F.cross_entropy(logits.float(), species.to("cuda", non_blocking=True)).backward()
            optimizer.step()
            optimizer.zero_grad()
            yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
