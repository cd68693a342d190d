#!/usr/bin/env python3
"""Checks `warpglass explain` against the examples in examples/slow_and_fixed. It needs a GPU.

Each example alternates between its forms without the profiler, which gives the measured saving.
Then each form runs under a plain `trace`. The slow form's first advice must be of the kind that
begins the file's name, at a line marked `The fault`, with a saving within 25% of the measured one.
If `explain` takes an inner loop for the steps, its saving counts once for each pass in a step.
The fixed form must not get that kind of advice. The workloads train.py and decode.py must get the
right verdict. Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure.pairs import EXAMPLES, Explanation, Pair, Score, find_pairs, score
from measure.text import aligned
from measure.turns import Cores, Job, run_in_turns

ROOT = Path(__file__).resolve().parents[1]
WORKLOADS = {"train": ("gpu", ["15"]), "decode": ("launch", ["plain", "200"])}
# The share of the pairs, in percent, for which each field of a score must hold.
TARGETS = {"line_and_cure": 90, "saving": 80, "not_again": 100}
MOST_UNKNOWN, MOST_REPLAY_ERROR, MOST_HOST_SHARE = 0.05, 0.05, 0.03
ENVIRONMENT = {
    # The held-out examples import example.py from the folder above them.
    "PYTHONPATH": os.pathsep.join(filter(None, [str(EXAMPLES), os.environ.get("PYTHONPATH")])),
    # A pool of compilers takes longer to start and stop than these few kernels take to compile.
    # Inductor's cache on the disk is shared, so only the first run of a pair compiles them.
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}


def unfinished(result: Path) -> Path:
    return result.with_suffix(".part" + result.suffix)


class Recorder:
    """Fills the folder with what it lacks: NAME.txt has timings, and NAME-FORM.wg is a trace."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder

    def record(self, pairs: Sequence[Pair], workloads: Sequence[str]) -> None:
        options, start = self.options, time.monotonic()
        jobs = (
            job
            for job in self._jobs(pairs, workloads)
            if not job.key.exists() and time.monotonic() - start < options.budget
        )
        cores = Cores.choose(split=options.ahead > 0)
        for result, outcome in run_in_turns(jobs, cores, options.ahead, options.timeout):
            with (self.folder / "log").open("a") as log:
                log.write(f"== {result.name}\n{outcome.out}{outcome.err}")
            state = f"FAILED: {outcome.error}" if outcome.error else "done"
            print(f"{time.monotonic() - start:6.1f} s  {result.name} {state}", file=sys.stderr)
            if outcome.error:
                continue
            if result.suffix == ".txt":
                result.write_text(outcome.out)
            elif unfinished(result).exists():
                unfinished(result).rename(result)

    def _jobs(self, pairs: Sequence[Pair], workloads: Sequence[str]) -> Iterator[Job[Path]]:
        for pair in pairs:
            command, waits = pair.command(self.options.build), pair.source.suffix == ".py"
            forms = ["slow", "fixed"] * self.options.rounds
            yield Job(self.folder / f"{pair.name}.txt", command + forms, ENVIRONMENT, waits)
            for form in ("slow", "fixed"):
                yield self._traced(f"{pair.name}-{form}", [*command, form], waits)
        for name in workloads:
            script = str(ROOT / f"bench/workloads/{name}.py")
            yield self._traced(name, [sys.executable, script, *WORKLOADS[name][1]], waits=True)

    def _traced(self, name: str, command: list[str], waits: bool) -> Job[Path]:
        trace, warpglass = self.folder / f"{name}.wg", str(self.options.build / "bin/warpglass")
        record = [warpglass, "trace", "-q", "--force", "-o", str(unfinished(trace)), "--"]
        return Job(trace, record + command, ENVIRONMENT, waits)


class Judge:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.misses: list[str] = []

    def expect(self, holds: bool, miss: str) -> None:
        if not holds:
            self.misses.append(miss)

    def explain(self, name: str) -> Explanation | None:
        """Also saves the explanation, and checks its unknown idle time and its replay."""
        trace, warpglass = self.folder / f"{name}.wg", self.options.build / "bin/warpglass"
        if not trace.exists():
            self.misses.append(f"{name}: was not recorded")
            return None
        command = [str(warpglass), "explain", str(trace), "--format=json"]
        try:
            text = subprocess.check_output(command, timeout=self.options.timeout)
        except subprocess.SubprocessError as error:
            self.misses.append(f"{name}: {error}")
            return None
        trace.with_suffix(".json").write_bytes(text)
        found: Explanation = json.loads(text)
        idle = sum(row["total_ns"] for row in found["idle"])
        unknown = sum(row["total_ns"] for row in found["idle"] if row["cause"] == "unknown")
        share, off = unknown / max(idle, 1), found["verdict"]["replay_error"] or 0
        self.expect(share <= MOST_UNKNOWN, f"{name}: {share:.0%} of the idle time is unknown")
        self.expect(abs(off) <= MOST_REPLAY_ERROR, f"{name}: the replay is off by {off:+.1%}")
        return found

    def pair(self, pair: Pair) -> Score:
        slow, fixed = (self.explain(f"{pair.name}-{form}") for form in ("slow", "fixed"))
        path = self.folder / f"{pair.name}.txt"
        timings = path.read_text() if path.exists() else ""
        timed = all(key in timings for key in ("slow_ms=", "fixed_ms=", "all_steps="))
        self.expect(timed, f"{pair.name}: was not timed")
        return score(pair, timings, slow, fixed) if timed and slow and fixed else Score(pair)

    def workload(self, name: str) -> list[str]:
        if not (found := self.explain(name)):
            return [name, "FAILED", ""]
        bound, verdict = WORKLOADS[name][0], found["verdict"]["bound"]
        shares = [one["span_share"] or 0 for one in found["advice"] if one["side"] == "host"]
        host = max(shares, default=0)
        self.expect(verdict == bound, f"{name}: the verdict is {verdict}")
        self.expect(bound != "gpu" or host <= MOST_HOST_SHARE, f"{name}: has host-side advice")
        return [name, verdict, f"{host:.1%}"]

    def totals(self, group: str, scores: Sequence[Score]) -> list[str]:
        row = [group]
        for check, percent in TARGETS.items():
            right = sum(getattr(one, check) for one in scores)
            met = 100 * right >= percent * len(scores)
            self.expect(met, f"{group}: {check.replace('_', ' ')} in under {percent}%")
            share = f"{right} of {len(scores)}, {right / len(scores):.0%}"
            row.append(f"{share}: {'met' if met else 'missed'}")
        return row

    def tables(self, pairs: Sequence[Pair], workloads: Sequence[str]) -> Iterator[str]:
        with ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) // 2)) as pool:
            scores = list(pool.map(self.pair, pairs))
        groups = {
            "known to the model": [one for one in scores if not one.pair.held_out],
            "held out": [one for one in scores if one.pair.held_out],
        }
        groups = {name: group for name, group in groups.items() if group}
        for name, group in groups.items():
            yield f"== {name}\n" + aligned([Score.HEADING, *(one.row() for one in group)])
        if len(groups) > 1:
            groups["together"] = scores
        if groups:
            heading = [f"{name.replace('_', ' ')} ({least}%)" for name, least in TARGETS.items()]
            yield aligned([["pairs", *heading], *map(self.totals, groups, groups.values())])
        if workloads:
            heading = ["workload", "bound", "best host-side advice"]
            yield aligned([heading, *map(self.workload, workloads)])
        if self.misses:
            yield "Missed:\n  " + "\n  ".join(sorted(self.misses))


def parse_arguments(names: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=[*names, "held_out"], default=names, metavar="NAME",
        help="examples, workloads, or 'held_out' for all of those")  # fmt: skip
    add("--rounds", type=int, default=3, help="default: %(default)s")
    add("--keep", type=Path, metavar="DIR", help="keep the runs, or reuse them")
    add("--budget", type=float, default=float("inf"), metavar="SECONDS",
        help="start no new run after this long; 0 judges only what --keep holds")  # fmt: skip
    add("--timeout", type=float, default=60, metavar="SECONDS", help="for one run (default: 60)")
    add("--ahead", type=int, default=5, metavar="N",
        help="programs that may import while another has the GPU (default: 5)")  # fmt: skip
    add("--build", type=lambda text: Path(text).resolve(), default=ROOT / "build")
    return parser.parse_args()


def main() -> int:
    pairs = find_pairs()
    options = parse_arguments([pair.name for pair in pairs] + list(WORKLOADS))
    only = options.only
    pairs = [pair for pair in pairs if pair.name in only or (pair.held_out and "held_out" in only)]
    workloads = [name for name in WORKLOADS if name in only]
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        Recorder(options, folder).record(pairs, workloads)
        judge = Judge(options, folder)
        report = "\n\n".join(judge.tables(pairs, workloads))
        (folder / "report").write_text(report + "\n")
    print(report)
    return 1 if judge.misses else 0


if __name__ == "__main__":
    sys.exit(main())
