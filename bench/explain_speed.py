#!/usr/bin/env python3
"""Times `explain` beside the `kernels` view, on one generated trace in the page cache."""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from kernels_speed import Command, main
from measure import stats
from measure.text import aligned


def measure(build: Path, folder: Path, events: int, rounds: int) -> None:
    trace = folder / f"{events}.wg"
    if not trace.exists():
        generate = [str(build / "bench/generate_trace"), "--events", str(events)]
        subprocess.check_call([*generate, "-o", trace], stdout=sys.stderr)
    commands = {
        "kernels view": Command(["report", str(trace), "--view", "kernels"]),
        "idle view": Command(["report", str(trace), "--view", "idle"]),
        "explain": Command(["explain", str(trace)]),
    }
    with tempfile.TemporaryDirectory() as scratch:
        for _ in range(1 + rounds):
            for command in commands.values():
                command.run(build, Path(scratch))
    view = commands["kernels view"].seconds[1:]  # The first round filled the page cache.
    rows = [[f"{events:,} events", "seconds", "MB", "over the kernels view"]]
    for name, command in commands.items():
        seconds = command.seconds[1:]
        ratio = stats.ratio(list(zip(seconds, view, strict=True))).format(1)
        rows.append([name, f"{median(seconds):.3f}", f"{command.peak_mb:.0f}", ratio])
    print(f"{aligned(rows)}\n\n{stats.METHOD}")


if __name__ == "__main__":
    main(__doc__, measure, rounds=7, events=10_000_000)
