"""A training loop of 5,000 short steps, of which one stalls for 50 ms.

warpglass trace --last 30s --dump-on-slow-step 5 -- python stall.py [--stall sleep|spin|none]
"""

import argparse
import time

import torch
from torch import nn

WIDTH = 1024
LAYERS = 8
ROWS = 1024
STALL_SECONDS = 0.05


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--stall", choices=["sleep", "spin", "none"], default="sleep")
    parser.add_argument("--steps", type=int, default=5000)
    parser.add_argument("--at", type=int, default=3137, help="the step that stalls")
    options = parser.parse_args()

    blocks = (nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU()) for _ in range(LAYERS))
    model = nn.Sequential(*blocks).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)
    batch = torch.randn(ROWS, WIDTH, device="cuda")

    total = 0.0
    start = time.perf_counter()
    for step in range(1, options.steps + 1):
        if step == options.at and options.stall == "sleep":
            time.sleep(STALL_SECONDS)  # @sleep
        if step == options.at and options.stall == "spin":
            end = time.perf_counter() + STALL_SECONDS
            any(time.perf_counter() > end for _ in range(10**9))  # @spin
        loss = nn.functional.mse_loss(model(batch), batch)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        total += loss.item()
    step_ms = 1000 * (time.perf_counter() - start) / options.steps
    print(f"{step_ms:.2f} ms a step, mean loss {total / options.steps:.4f}")


if __name__ == "__main__":
    main()
