"""Runs a workload from start to end under each tool, in an order that rotates from round to round.

While a Python workload is timed on one half of the cores, the next ones import their libraries on
the other half.
"""

import argparse
import math
import sys
import time
import uuid
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from measure.runs import MAX_FAILURES, Run, Runner, Tool, Workload
from measure.turns import Cores, Job, run_in_turns


def measure(
    workload: Workload, tools: list[Tool], options: argparse.Namespace, runner: Runner, folder: Path
) -> Iterator[Run]:
    tools = [tool for tool in tools if tool.kind != "python" or workload.name == "decode"]
    failures: Counter[str] = Counter()
    ahead = options.ahead if workload.python else 0
    cores = Cores.choose(ahead > 0, options.cpus)

    def jobs() -> Iterator[Job[tuple[Run, Tool, Path]]]:
        deadline = time.monotonic() + (math.inf if options.budget is None else options.budget)
        for number in range(options.rounds or workload.rounds):
            left = [t for t in tools if failures[t.name] < MAX_FAILURES and not t.visit]
            if not left or (number > 0 and time.monotonic() >= deadline):
                return
            key = uuid.uuid4().hex
            first = number % len(left)
            for place, tool in enumerate(left[first:] + left[:first]):
                run = Run(workload.name, options.steps or workload.steps, tool.name, key)
                yield runner.job(run, tool, folder / f"{key}-{place}.wg")

    def finish(run: Run, tool: Tool, trace: Path) -> Run:
        if tool.kind == "warpglass" and not run.error:
            runner.read_trace(run, trace, cores.spare)
            runner.keep(trace, run)
            trace.unlink(missing_ok=True)
        return run

    # A trace is read on the spare cores. If there are none, that is while the next run starts
    # CUDA, which is before its timed part.
    with ThreadPoolExecutor(1) as background:
        pending: deque[Future[Run]] = deque()
        for (run, tool, trace), outcome in run_in_turns(jobs(), cores, ahead, options.timeout):
            runner.read_outcome(run, tool, trace, outcome)
            failures[tool.name] = failures[tool.name] + 1 if run.error else 0
            if run.error:
                print(f"{workload.name}: {tool.name} failed: {run.error}", file=sys.stderr)
            pending.append(background.submit(finish, run, tool, trace))
            while pending and pending[0].done():
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
