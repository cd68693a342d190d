"""Trains a U-Net in mixed precision on NCHW images, which cuDNN transposes at each convolution.

The fixed form converts the model and the images to `torch.channels_last`.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

BANDS, CHANNELS, BATCH, SIDE, STEPS = 8, 64, 32, 128, 40


def double_conv(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
        nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encode_full = double_conv(BANDS, CHANNELS)
        self.encode_half = double_conv(CHANNELS, 2 * CHANNELS, stride=2)
        self.bottom = double_conv(2 * CHANNELS, 4 * CHANNELS, stride=2)
        self.up_half = nn.ConvTranspose2d(4 * CHANNELS, 2 * CHANNELS, 2, stride=2, bias=False)
        self.decode_half = double_conv(4 * CHANNELS, 2 * CHANNELS)
        self.up_full = nn.ConvTranspose2d(2 * CHANNELS, CHANNELS, 2, stride=2, bias=False)
        self.decode_full = double_conv(2 * CHANNELS, CHANNELS)
        self.head = nn.Conv2d(CHANNELS, BANDS, 1)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        full = self.encode_full(images)  # The fault.
        half = self.encode_half(full)  # The fault.
        x = self.bottom(half)  # The fault.
        x = self.decode_half(torch.cat([self.up_half(x), half], dim=1))  # The fault.
        x = self.decode_full(torch.cat([self.up_full(x), full], dim=1))  # The fault.
        return self.head(x)  # The fault.


def train(fixed: bool) -> example.Loop:
    layout = torch.channels_last if fixed else torch.contiguous_format  # The fault.
    with torch.device("cuda"):
        model = UNet().to(memory_format=layout)  # The fault.
        hazy = torch.rand(BATCH, BANDS, SIDE, SIDE).to(memory_format=layout)  # The fault.
        clear = torch.rand_like(hazy)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    while True:
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = F.mse_loss(model(hazy), clear)  # The fault.
        loss.backward()  # The fault: the backward convolutions transpose too.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
