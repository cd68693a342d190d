#!/usr/bin/env python3
"""Attaches `warpglass trace --pid` to one running job again and again. Needs a GPU.

Every trace is checked, and the job checks its own results. With --kills, Warpglass is also killed
at seeded moments of an attach. The job's memory is printed as it goes; that of the GPU is the whole
device's.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BENCH = Path(__file__).resolve().parent
TIMEOUT_S = 90
REPORTS = 5
# The kernels of `threads` spin for 5 µs, by a clock that counts in steps of up to 1 µs.
SHORTEST_NS = {"threads": 4000, "generate": 1}


class Job:
    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )
        if self.read_line() != "ready":
            sys.exit("the job did not start")

    def read_line(self) -> str:
        assert self.process.stdout is not None
        return str(self.process.stdout.readline().strip())

    def memory_mb(self) -> tuple[float, float]:
        """Its resident memory, and what is free of the GPU's."""
        print(file=self.process.stdin, flush=True)
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * 4096 / 1e6, int(self.read_line()) / 1e6

    def ends_well(self) -> bool:
        rest, _ = self.process.communicate(timeout=TIMEOUT_S)
        return self.process.returncode == 0 and rest == "done\n"


def findings_in(warpglass: str, trace: Path, shortest_ns: int) -> Counter[str]:
    """Counts the trace's kernels, its diagnostics by code, and whatever is wrong with it."""

    def view(name: str) -> list[dict[str, int]]:
        command = [warpglass, "report", str(trace), "--view", name, "--format", "json"]
        return list(json.loads(subprocess.check_output(command, timeout=TIMEOUT_S)))

    found: Counter[str] = Counter()
    for row in view("kernels"):
        found["kernels"] += row["calls"]
        found["WRONG: untimed kernels"] += row["untimed"]
        found["WRONG: kernels that are too short"] += (row["min_ns"] or 0) < shortest_ns
    found["WRONG: traces with no kernel"] += found["kernels"] == 0
    for row in view("diagnostics"):
        found[f"{'' if str(row['severity']) == 'info' else 'WRONG: '}{row['code']}"] += 1
    trace.unlink()
    return found


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=list(SHORTEST_NS))
    parser.add_argument("--cycles", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=0, help="before those cycles")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--duration", default="50ms", help="of each recording")
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    warpglass = str(options.build / "bin/warpglass")
    job = Job(
        [str(options.build / "tests/programs/cuda_running"), "threads"]
        if options.workload == "threads"
        else [sys.executable, str(BENCH / "workloads/generate.py")]
    )
    attach = [warpglass, "trace", "--pid", str(job.process.pid), "--quiet", "--force"]
    attach += ["--duration", options.duration, "-o"]
    chance = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as readers:
        for _ in range(options.kills):
            with subprocess.Popen([*attach, f"{folder}/killed.wg"]) as victim:
                # As many in the first milliseconds, where ptrace is used, as in the long rest.
                time.sleep(0.002 * 150 ** chance.random())
                victim.kill()
            time.sleep(0.2 * chance.random())

        checks = []
        start = time.monotonic()
        for cycle in range(1, options.cycles + 1):
            trace = Path(folder, f"{cycle}.wg")
            subprocess.run([*attach, str(trace)], check=True, timeout=TIMEOUT_S)
            checks.append(
                readers.submit(findings_in, warpglass, trace, SHORTEST_NS[options.workload])
            )
            if cycle == 1 or cycle % max(1, options.cycles // REPORTS) == 0:
                resident, free = job.memory_mb()
                print(
                    f"cycle {cycle}, {time.monotonic() - start:.0f} s: {resident:.0f} MB resident, "
                    f"{free:.0f} MB free on the GPU",
                    flush=True,
                )
        found = sum((check.result() for check in checks), Counter[str]())
    found["WRONG: the job's own results"] += not job.ends_well()
    print(", ".join(f"{name} {count}" for name, count in sorted((+found).items())))
    return any(name.startswith("WRONG") for name in +found)


if __name__ == "__main__":
    sys.exit(main())
