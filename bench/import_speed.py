#!/usr/bin/env python3
"""Times `warpglass import` of a generated PyTorch trace beside Python's `json.load` of it.

Both read the file from the page cache, and must find the same number of kernels. Only the call to
`json.load` is timed in Python: not its start, nor freeing what it built. It needs about five times
the file's size in memory.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import stats
from measure.text import aligned

LOAD = """
import json, os, sys, time
start = time.perf_counter()
trace = json.load(open(sys.argv[1]))
seconds = time.perf_counter() - start
print(seconds, sum(event.get("cat") == "kernel" for event in trace["traceEvents"]), flush=True)
os._exit(0)
"""


def run(build: Path, folder: Path, command: list[str | Path]) -> tuple[float, float, str]:
    """Returns the seconds, the peak megabytes and the output."""
    record = folder / "stopwatch.json"
    output = subprocess.check_output([build / "bench/stopwatch", record, *command], text=True)
    took = json.loads(record.read_text())
    return (took["end_ns"] - took["start_ns"]) / 1e9, took["peak_bytes"] / 1e6, output


def measure(build: Path, folder: Path, megabytes: int, rounds: int) -> None:
    source, imported = folder / "trace.json", folder / "trace.wg"
    warpglass = build / "bin/warpglass"
    generate = [str(build / "bench/generate_trace"), "--format", "kineto"]
    subprocess.check_call([*generate, "--megabytes", str(megabytes), "-o", source])

    ours: list[tuple[float, float]] = []
    theirs: list[tuple[float, float]] = []
    for _ in range(rounds):
        ours.append(
            run(build, folder, [warpglass, "import", source, "-o", imported, "--force"])[:2]
        )
        _, peak_mb, output = run(build, folder, [sys.executable, "-c", LOAD, source])
        seconds, kernels = output.split()
        theirs.append((float(seconds), peak_mb))
        view = [str(warpglass), "report", str(imported), "--view", "kernels", "--format", "json"]
        found = sum(row["calls"] for row in json.loads(subprocess.check_output(view)))
        if found != int(kernels):
            sys.exit(f"The import has {found} kernels, and the file {kernels}.")

    rows = [["", "seconds", "peak MB"]]
    for name, runs in (("warpglass import", ours), ("json.load", theirs)):
        times, peaks = zip(*runs, strict=True)
        rows.append([name, f"{median(times):.2f}", f"{max(peaks):.0f}"])
    speed = stats.ratio([(slow[0], fast[0]) for slow, fast in zip(theirs, ours, strict=True)])
    print(aligned(rows))
    print(f"\nThe import is {speed.format(1)} times as fast.\n\n{stats.METHOD}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(options.build.resolve(), Path(folder), options.megabytes, options.rounds)


if __name__ == "__main__":
    main()
