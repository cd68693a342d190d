#!/usr/bin/env python3
"""Times `explain` and the views of its model beside the `kernels` view, with their peak memory.

It does so on a generated trace and on one a tenth of its size, both in the page cache. Any size
works: for a billion events, give `--events 1000000000 --rounds 1`.
"""

import json
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from kernels_speed import main
from measure.text import aligned

COMMANDS = {
    "kernels view": ["report", "--view", "kernels"],
    "idle view": ["report", "--view", "idle"],
    # Sorting reads every interval, and printing only the longest keeps the output out of the time.
    "gaps view": ["report", "--view", "gaps", "--sort", "duration_ns", "--limit", "10"],
    "steps view": ["report", "--view", "steps"],
    "explain": ["explain"],
}


@dataclass
class Cost:
    seconds: list[float] = field(default_factory=list)
    peak_mb: float = 0


def run(build: Path, words: list[str], record: Path, cost: Cost) -> None:
    command = [str(build / "bin/warpglass"), *words, "--format", "json"]
    subprocess.check_call([build / "bench/stopwatch", record, *command], stdout=subprocess.DEVNULL)
    took = json.loads(record.read_text())
    cost.seconds.append((took["end_ns"] - took["start_ns"]) / 1e9)
    cost.peak_mb = max(cost.peak_mb, took["peak_bytes"] / 1e6)


def costs_at(build: Path, folder: Path, events: int, rounds: int) -> dict[str, Cost]:
    trace, record = folder / f"{events}.wg", folder / "stopwatch.json"
    if not trace.exists():
        generate = [str(build / "bench/generate_trace"), "--events", str(events)]
        subprocess.check_call([*generate, "-o", trace], stdout=sys.stderr)
    run(build, [*COMMANDS["kernels view"], str(trace)], record, Cost())  # Fills the page cache.
    costs = {name: Cost() for name in COMMANDS}
    for _ in range(rounds):
        for name, words in COMMANDS.items():
            run(build, [*words, str(trace)], record, costs[name])
    return costs


def measure(build: Path, folder: Path, events: int, rounds: int) -> None:
    rows = [["events", "command", "seconds", "peak MB", "over the kernels view"]]
    for size in (events // 10, events):
        costs = costs_at(build, folder, size, rounds)
        view = median(costs["kernels view"].seconds)
        for name, cost in costs.items():
            seconds = median(cost.seconds)
            figures = [f"{seconds:.3f}", f"{cost.peak_mb:.0f}", f"{seconds / view:.1f}"]
            rows.append([f"{size:,}", name, *figures])
    print(f"{aligned(rows)}\n\nTimes are the medians of {rounds} rounds.")


if __name__ == "__main__":
    main(__doc__, measure, rounds=3)
