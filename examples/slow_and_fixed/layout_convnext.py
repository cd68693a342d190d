"""Embeds photos with a half-precision ConvNeXt in the default NCHW memory format.

The fixed form stores the model and the photos channels-last, so no block has to reorder them.
"""

import example
import torch
from torch import nn

WIDTHS, DEPTHS, BATCH, SIDE, STEPS = (128, 256, 512), (2, 2, 4), 128, 224, 30


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.depthwise = nn.Conv2d(width, width, 7, padding=3, groups=width, bias=False)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        mixed = self.depthwise(x)  # The fault.
        update = self.mlp(mixed.permute(0, 2, 3, 1))  # The fault.
        return x + update.permute(0, 3, 1, 2)  # The fault.


def convnext() -> nn.Sequential:
    layers: list[nn.Module] = []
    channels, stride = 3, 4
    for width, depth in zip(WIDTHS, DEPTHS, strict=True):
        layers += [nn.Conv2d(channels, width, stride, stride, bias=False), nn.BatchNorm2d(width)]
        layers += [Block(width) for _ in range(depth)]
        channels, stride = width, 2
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())


def embed(fixed: bool) -> example.Loop:
    layout = torch.channels_last if fixed else torch.contiguous_format  # The fault.
    with torch.device("cuda"):
        model = convnext().half().eval().to(memory_format=layout)  # The fault.
        photos = torch.randn(BATCH, 3, SIDE, SIDE).half().to(memory_format=layout)  # The fault.
    embeddings = []
    while True:
        with torch.inference_mode():
            embeddings.append(model(photos))  # The fault.
        yield


if __name__ == "__main__":
    example.run(embed, STEPS, torch.cuda.synchronize)
