"""Trains a U-Net on satellite tiles in mixed precision with the default NCHW memory format.

The fixed form stores the model and the tiles channels-last, as the tensor cores need them.
"""

import example
import torch
import torch.nn.functional as F
from torch import nn

BANDS, CLASSES, WIDTH, BATCH, SIDE, STEPS = 8, 8, 64, 48, 128, 25


def double_convolution(inputs: int, outputs: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for channels in (inputs, outputs):
        layers.append(nn.Conv2d(channels, outputs, 3, padding=1, bias=False))
        layers += [nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encode = double_convolution(BANDS, WIDTH)
        self.middle = nn.Sequential(
            nn.Conv2d(WIDTH, 2 * WIDTH, 2, stride=2, bias=False),
            double_convolution(2 * WIDTH, 2 * WIDTH),
            double_convolution(2 * WIDTH, 2 * WIDTH),
            nn.ConvTranspose2d(2 * WIDTH, WIDTH, 2, stride=2, bias=False),
        )
        self.decode = double_convolution(WIDTH, WIDTH)
        self.head = nn.Conv2d(WIDTH, CLASSES, 1)

    def forward(self, tiles: torch.Tensor) -> torch.Tensor:
        skip = self.encode(tiles)  # The fault.
        context = self.middle(skip)  # The fault.
        return self.head(self.decode(skip + context))  # The fault.


def train(fixed: bool) -> example.Loop:
    layout = torch.channels_last if fixed else torch.contiguous_format  # The fault.
    with torch.device("cuda"):
        model = UNet().to(memory_format=layout)  # The fault.
        tiles = torch.randn(BATCH, BANDS, SIDE, SIDE).to(memory_format=layout)  # The fault.
        land_cover = torch.randint(CLASSES, (BATCH, SIDE, SIDE))
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3, fused=True)
    while True:
        with torch.autocast("cuda", torch.bfloat16):
            loss = F.cross_entropy(model(tiles), land_cover)  # The fault.
        loss.backward()  # The fault.
        optimizer.step()
        optimizer.zero_grad()
        yield


if __name__ == "__main__":
    example.run(train, STEPS, torch.cuda.synchronize)
