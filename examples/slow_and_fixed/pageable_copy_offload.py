"""Runs a model whose weights are offloaded to ordinary host memory, and uploaded layer by layer.

The fixed form pins the weights, so the driver does not have to stage each upload.
"""

import example
import torch
from torch import nn

WIDTH, HIDDEN, BLOCKS, TOKENS, STEPS = 2048, 8192, 4, 16384, 25


def offloaded_weight(outputs: int, inputs: int, pinned: bool) -> torch.Tensor:
    weight = torch.randn(outputs, inputs, dtype=torch.bfloat16, device="cuda") / inputs**0.5
    return weight.cpu().pin_memory() if pinned else weight.cpu()  # The fault.


def infer(fixed: bool) -> example.Loop:
    blocks = [
        (offloaded_weight(HIDDEN, WIDTH, fixed), offloaded_weight(WIDTH, HIDDEN, fixed))
        for _ in range(BLOCKS)
    ]
    embeddings = torch.randn(TOKENS, WIDTH, dtype=torch.bfloat16, device="cuda")
    while True:
        x = embeddings
        for block in blocks:
            up, down = [weight.to("cuda", non_blocking=True) for weight in block]  # The fault.
            hidden = nn.functional.linear(nn.functional.layer_norm(x, (WIDTH,)), up)
            x = x + nn.functional.linear(nn.functional.gelu(hidden), down)
        yield


if __name__ == "__main__":
    example.run(infer, STEPS, torch.cuda.synchronize)
