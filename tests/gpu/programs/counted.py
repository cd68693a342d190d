"""PyTorch work with known counters: three products of 4096 x 4096 matrices, and three sines."""

import torch

matrix = torch.ones(4096, 4096, device="cuda", dtype=torch.bfloat16)
vector = torch.zeros(1 << 26, device="cuda")
for _ in range(3):
    with torch.cuda.nvtx.range("step"):
        product = matrix @ matrix
        sines = vector.sin()
print(f"product={product[0, 0].item():.0f}")
