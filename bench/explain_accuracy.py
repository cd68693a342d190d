#!/usr/bin/env python3
"""Checks `warpglass explain` against the examples in examples/slow_and_fixed. It needs a GPU.

Each example runs in both forms without the profiler, which gives the measured saving, and then
under `trace --stacks`. The lines that count as right are those marked `The fault` in its source.
The workloads train.py and decode.py must get the right verdict. Exits with 1 if a target is missed.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from measure.text import aligned

ROOT = Path(__file__).resolve().parents[1]
# Each is named after the advice that it should get.
EXAMPLES = (
    "needless_sync.cu",
    "pageable_copy.cu",
    "allocation_in_loop.cu",
    "tiny_launches.cu",
    "copy_overlap.cu",
    "input_pipeline.py",
)
WORKLOADS = {"train": ("gpu", ["30"]), "decode": ("launch", ["plain", "200"])}
MOST_ERROR, MOST_UNKNOWN, MOST_REPLAY_ERROR, MOST_HOST_SHARE = 0.25, 0.05, 0.05, 0.03


class Bench:
    def __init__(self, build: Path, folder: Path, rounds: int) -> None:
        self.build, self.folder, self.rounds = build, folder, rounds
        self.misses: list[str] = []
        self.far_off: list[str] = []

    def expect(self, holds: bool, miss: str) -> None:
        if not holds:
            self.misses.append(miss)

    def explain(self, name: str, command: list[str]) -> tuple[dict[str, Any], list[str]]:
        """Returns the explanation, and the cells for its unknown share and its replay error."""
        warpglass, trace = self.build / "bin/warpglass", self.folder / f"{name}.wg"
        if not trace.exists():
            record = [str(warpglass), "trace", "--stacks", "-q", "-o", str(trace), "--"]
            subprocess.run([*record, *command], check=True, stdout=subprocess.DEVNULL)
        found = json.loads(subprocess.check_output([warpglass, "explain", trace, "--format=json"]))
        idle = sum(row["total_ns"] for row in found["idle"])
        unknown = sum(row["total_ns"] for row in found["idle"] if row["cause"] == "unknown")
        error = found["verdict"]["replay_error"]
        self.expect(unknown <= MOST_UNKNOWN * idle, f"{name}: too much idle time is unknown")
        self.expect(abs(error) <= MOST_REPLAY_ERROR, f"{name}: the replay is off")
        return found, [f"{unknown / max(idle, 1):.1%}", f"{error:+.1%}"]

    def measured_ms(self, name: str, command: list[str]) -> float:
        log = self.folder / f"{name}.txt"
        if not log.exists():
            log.write_bytes(subprocess.check_output(command + ["slow", "fixed"] * self.rounds))
        slow, fixed = (
            median(map(float, re.findall(rf"{form}_ms=(\S+)", log.read_text())))
            for form in ("slow", "fixed")
        )
        return slow - fixed

    def example(self, source: Path) -> list[str]:
        name = source.stem
        built = [str(self.build / "examples" / name)]
        command = [sys.executable, str(source)] if source.suffix == ".py" else built
        measured = self.measured_ms(name, command)
        slow, cells = self.explain(f"{name}-slow", [*command, "slow"])
        fixed, _ = self.explain(f"{name}-fixed", [*command, "fixed"])

        lines = enumerate(source.read_text().splitlines(), 1)
        right = [f"{source.name}:{number}" for number, line in lines if "The fault" in line]
        first = (slow["advice"] or [{"kind": "nothing", "where": None}])[0]
        self.expect(first["kind"] == name, f"{name}: the first advice is {first['kind']}")
        self.expect(first["where"] in right, f"{name}: blamed at {first['where']}")
        stays = any(advice["kind"] == name for advice in fixed["advice"])
        self.expect(not stays, f"{name}: the fixed form still gets the advice")
        predicted = sum(one["saving_ns"] for one in slow["advice"] if one["kind"] == name) / 1e6
        error = predicted / measured - 1
        if abs(error) > MOST_ERROR:
            self.far_off.append(name)
        figures = [f"{predicted:.1f}", f"{measured:.1f}", f"{error:+.0%}"]
        return [name, str(first["where"]), *figures, *cells]

    def workload(self, name: str) -> list[str]:
        bound, arguments = WORKLOADS[name]
        script = str(ROOT / f"bench/workloads/{name}.py")
        found, cells = self.explain(name, [sys.executable, script, *arguments])
        verdict = found["verdict"]["bound"]
        host = max([0, *(one["span_share"] for one in found["advice"] if one["side"] == "host")])
        self.expect(verdict == bound, f"{name}: the verdict is {verdict}")
        self.expect(bound != "gpu" or host <= MOST_HOST_SHARE, f"{name}: has host-side advice")
        return [name, verdict, f"{host:.1%}", *cells]


def main() -> None:
    names = [Path(example).stem for example in EXAMPLES] + list(WORKLOADS)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="NAME")
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the runs, or reuse them")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(options.build.resolve(), folder, options.rounds)
        sources = [ROOT / "examples/slow_and_fixed" / example for example in EXAMPLES]
        examples = [bench.example(source) for source in sources if source.stem in options.only]
        workloads = [bench.workload(name) for name in WORKLOADS if name in options.only]
    checks = ["unknown idle", "replay error"]
    heading = ["example", "blamed", "predicted, ms", "measured, ms", "error", *checks]
    print(aligned([heading, *examples]), end="\n\n")
    print(aligned([["workload", "bound", "best host-side advice", *checks], *workloads]))
    bench.expect(len(bench.far_off) <= 1, f"over 25% off: {', '.join(bench.far_off)}")
    if bench.misses:
        sys.exit("\nMissed:\n  " + "\n  ".join(bench.misses))


if __name__ == "__main__":
    main()
