"""Trains a 3D ResNet in mixed precision on NCDHW voxels, which cuDNN has to transpose repeatedly.

The fixed form converts the model and the voxels to `torch.channels_last_3d`.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

FEATURES, CHANNELS, BLOCKS, BATCH, STEPS = 16, 64, 4, 8, 40
GRID = (16, 64, 64)


def conv_norm(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv3d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm3d(outputs)
    )


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = conv_norm(CHANNELS, CHANNELS)
        self.second = conv_norm(CHANNELS, CHANNELS)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        h = F.relu(self.first(x), inplace=True)  # The fault.
        return F.relu(x + self.second(h), inplace=True)  # The fault.


def build_scene_completer() -> nn.Module:
    return nn.Sequential(
        conv_norm(FEATURES, CHANNELS),
        nn.ReLU(inplace=True),
        *(Block() for _ in range(BLOCKS)),
        nn.Conv3d(CHANNELS, FEATURES, 3, padding=1),
    )


def train(fixed: bool) -> example.Loop:
    layout = torch.channels_last_3d if fixed else torch.contiguous_format  # The fault.
    with torch.device("cuda"):
        model = build_scene_completer().to(memory_format=layout)  # The fault.
        scans = torch.randn(BATCH, FEATURES, *GRID).to(memory_format=layout)  # The fault.
        scenes = torch.randn_like(scans)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    while True:
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = F.mse_loss(model(scans), scenes)  # The fault.
        loss.backward()  # The fault: the backward convolutions transpose too.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
