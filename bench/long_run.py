#!/usr/bin/env python3
"""Shows that memory does not grow with a run's length: ten times the events, side by side.

The workload `ranges` needs no GPU. `launch` and `graph` are storm's; a launch is three events (a
runtime call, a driver call and a kernel).
"""

import argparse
import contextlib
import json
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from measure.text import aligned


@dataclass
class Peaks:
    target_mib: float
    recorder_mib: float
    exit_lag_ms: float
    recorded: str
    problems: str


def workload(build: Path, name: str, events: int) -> list[str]:
    if name == "ranges":
        return [str(build / "bench/ranges"), str(events)]
    kernels = events // 3 if name == "launch" else events
    return [str(build / "bench/storm"), name, str(kernels // 10)]  # It runs ten rounds.


def recorder_peak_mib(launcher: int) -> float:
    """0 while there is no recorder."""
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            text = status.read_text(errors="replace")
            peak = re.search(r"^VmHWM:\s*(\d+)", text, re.MULTILINE)
            if peak and "\twg-recorder\n" in text and f"\nPPid:\t{launcher}\n" in text:
                return int(peak[1]) / 1024
    return 0


def measure(build: Path, command: list[str]) -> Peaks:
    warpglass = str(build / "bin/warpglass")
    with tempfile.TemporaryDirectory() as folder:
        trace, watch = f"{folder}/run.wg", Path(folder, "watch.json")
        traced = [warpglass, "trace", "-o", trace, "--", str(build / "bench/stopwatch"), str(watch)]
        with subprocess.Popen(
            [*traced, *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as process:
            recorder_mib = 0.0
            while process.poll() is None:
                recorder_mib = max(recorder_mib, recorder_peak_mib(process.pid))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
            exit_ns = time.monotonic_ns()
            summary = process.communicate()[1]
        recorded = re.search(r"^Recorded +(.*)", summary, re.MULTILINE)
        if process.returncode != 0 or not recorded:
            raise SystemExit(f"{command[0]} failed:\n{summary}")
        target = json.loads(watch.read_text())
    return Peaks(
        target["peak_bytes"] / 2**20,
        recorder_mib,
        (exit_ns - target["end_ns"]) / 1e6,
        recorded[1],
        "\n".join(re.findall(r"^(?:Warning|Error) +(?!No GPU).*", summary, re.MULTILINE)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=["ranges", "launch", "graph"], default="ranges")
    parser.add_argument("--events", type=int, default=20_000_000, help="of the longer run")
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build")
    options = parser.parse_args()

    counts = [options.events // 10, options.events]
    runs = [measure(options.build, workload(options.build, options.workload, n)) for n in counts]
    rows = [["events", "target, MiB", "recorder, MiB", "exit lag, ms", "recorded"]]
    for count, run in zip(counts, runs, strict=True):
        figures = [f"{run.target_mib:.1f}", f"{run.recorder_mib:.1f}", f"{run.exit_lag_ms:.0f}"]
        rows.append([f"{count:,}", *figures, run.recorded])
    short, long = runs
    ratios = [long.target_mib / short.target_mib, long.recorder_mib / short.recorder_mib]
    rows.append(["ratio", *(f"{ratio:.3f}" for ratio in ratios), "", ""])
    print(aligned(rows))
    for run in runs:
        if run.problems:
            print(run.problems)


if __name__ == "__main__":
    main()
