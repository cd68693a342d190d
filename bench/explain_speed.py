#!/usr/bin/env python3
"""Times `explain` beside the `kernels` view, on one generated trace in the page cache."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from kernels_speed import Command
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000, help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=7, help="default: %(default)s")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the trace for another run")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        measure(options.build.resolve(), folder.resolve(), options.events, options.rounds)


if __name__ == "__main__":
    main()
