#!/usr/bin/env python3
"""Measures how fast a program runs between its `warpglass.profile()` blocks. Needs a GPU, PyTorch
and the package `warpglass`.

Two copies of the decode workload take short turns on one core, so that the host's drift cancels.
One never imports Warpglass. The other does, and records a block before each phase but the first.
A phase's figure is the median ratio of their step times, over that of the first phase.
"""

import argparse
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

BLOCKS, STEPS_A_TURN = 3, 10


def serve(orders: Connection, core: int) -> None:
    sys.path.insert(0, str(Path(__file__).parent / "workloads"))
    import decode
    import torch

    model = torch.nn.Sequential(*(decode.Block() for _ in range(decode.LAYERS))).cuda().bfloat16()
    token = torch.randn(8, 1, decode.WIDTH, device="cuda", dtype=torch.bfloat16)

    @torch.inference_mode()
    def step_seconds() -> float:
        start = time.perf_counter()
        model(token).sum().item()
        return time.perf_counter() - start

    all_cores = os.sched_getaffinity(0)
    while (order := orders.recv()) is not None:
        os.sched_setaffinity(0, all_cores if order else {core})
        if not order:
            orders.send(statistics.median(step_seconds() for _ in range(STEPS_A_TURN)))
            continue
        import warpglass

        began = time.perf_counter()
        with warpglass.profile(order, quiet=True) as recording:
            entered = time.perf_counter()
            for _ in range(STEPS_A_TURN):
                step_seconds()
            leaving = time.perf_counter()
        left = time.perf_counter()
        kernels = sum(row["calls"] for row in recording.trace.view("kernels"))
        orders.send(f"{kernels} kernels, start {entered - began:.2f} s, end {left - leaving:.2f} s")


def run_round(turns: int) -> list[float]:
    """The figure of each phase after a block."""
    core = max(os.sched_getaffinity(0))
    (plain, plains_end), (recorded, recordeds_end) = multiprocessing.Pipe(), multiprocessing.Pipe()
    for end in (plains_end, recordeds_end):
        multiprocessing.Process(target=serve, args=(end, core), daemon=True).start()
        end.close()

    def turn(copy: Connection) -> float:
        copy.send("")
        return float(copy.recv())

    def phase() -> float:
        return statistics.median(turn(recorded) / turn(plain) for _ in range(turns))

    phase()  # To warm up.
    before, after = phase(), []
    with tempfile.TemporaryDirectory() as folder:
        for number in range(BLOCKS):
            recorded.send(f"{folder}/{number}.wg")
            block = recorded.recv()
            after.append(phase() / before)
            print(f"  block {number + 1}: {block}; then {after[-1]:.3f}", flush=True)
    for copy in (plain, recorded):
        copy.send(None)
    return after


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--turns", type=int, default=60, help="of each copy, in each phase")
    options = parser.parse_args()
    means = sorted(statistics.mean(run_round(options.turns)) for _ in range(options.rounds))
    print(
        f"Between blocks, a step takes {statistics.median(means):.3f} times its plain time "
        f"({means[0]:.3f} to {means[-1]:.3f} over {options.rounds} rounds)."
    )


if __name__ == "__main__":
    main()
