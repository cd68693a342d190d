#!/usr/bin/env python3
"""Times `explain` on a generated job of 1,024 ranks beside the same job on 100, with its memory.

Each job has tensor, pipeline and data groups, a file for each host of 8 ranks, skewed clocks and
one slow GPU. `--events` sets the length of the larger one. Blaming the wrong rank is an error.
"""

import json
import subprocess
from pathlib import Path
from statistics import median

from explain_speed import Cost, run
from kernels_speed import main
from measure.text import aligned

SIZES = (100, 1024)
TENSOR = STAGES = 2
EVENTS_IN_A_STEP = 135  # Of one rank.


def prepare(build: Path, folder: Path, ranks: int, steps: int) -> dict[str, Path]:
    files, merged = folder / f"{ranks}-{steps}", folder / f"{ranks}-{steps}.wg"
    shape = {"data": ranks // TENSOR // STAGES, "tensor": TENSOR, "stages": STAGES, "steps": steps}
    options = [f"--{name}={value}" for name, value in shape.items()]
    subprocess.check_call([build / "bench/generate_trace", *options, "-o", files])
    warpglass = build / "bin/warpglass"
    merged.unlink(missing_ok=True)
    subprocess.run([warpglass, "import", files, "-o", merged], check=True, capture_output=True)
    answer = json.loads(subprocess.check_output([warpglass, "explain", merged, "--format", "json"]))
    if answer["advice"][0]["job_rank"] != ranks - 3:
        raise SystemExit(f"wrong verdict on {ranks} ranks: {answer['verdict']['text']}")
    return {"one merged file": merged, "a file for each host": files}


def measure(build: Path, folder: Path, events: int, rounds: int) -> None:
    steps = max(4, events // EVENTS_IN_A_STEP // SIZES[-1])
    inputs = {ranks: prepare(build, folder, ranks, steps) for ranks in SIZES}
    rows = [["input", "ranks", "seconds", "peak MB", f"over {SIZES[0]} ranks"]]
    for kind in inputs[SIZES[0]]:
        costs = {ranks: Cost() for ranks in SIZES}
        for _ in range(rounds):
            for ranks, cost in costs.items():
                run(build, ["explain", str(inputs[ranks][kind])], folder / "stopwatch.json", cost)
        for ranks, cost in costs.items():
            seconds = median(cost.seconds)
            ratio = seconds / median(costs[SIZES[0]].seconds)
            rows.append(
                [kind, f"{ranks:,}", f"{seconds:.3f}", f"{cost.peak_mb:.0f}", f"{ratio:.1f}"]
            )
    print(f"{aligned(rows)}\n\n{steps} steps. Times are the medians of {rounds} rounds.")


if __name__ == "__main__":
    main(__doc__, measure, rounds=5, events=6_000_000)
