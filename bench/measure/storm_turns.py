"""Has one `storm` process switch between the tools. bench/workloads/storm_turns.h is its side."""

import argparse
import random
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median

from measure.runs import MAX_FAILURES, READ_ERRORS, Run, RunError, Runner, Tool
from measure.served import START_TIMEOUT_S, TURN_TIMEOUT_S, Served, shuffled

ROUNDS, BUDGET_S = 6, 40
# Both tracers collect their records this often, so a turn of this length holds one collection.
PERIOD_US = 100_000
# In a new session, Warpglass's buffers take their pages and its recorder reads symbols. Each half
# of the warm-up has threads of its own. Their buffers come back with the first collection, and the
# timed threads then reuse them, as in a long run.
WARM_UP_MS = {"launch": 340, "graph": 40, "threads": 140}
KERNEL_UNIT = 400  # Half of it is still a whole number of graphs, and of kernels for each thread.
TRACES_READ = 4  # Of each tool in each round.


def _kernels(count: float) -> int:
    return max(1, round(count / KERNEL_UNIT)) * KERNEL_UNIT


@dataclass
class _State:
    tool: Tool
    run: Run
    us_per_kernel: list[float] = field(default_factory=list)
    traces: list[tuple[Path, int]] = field(default_factory=list)  # And the kernels launched.

    def check_count(self, recorded: int, launched: int) -> None:
        words = self.tool.environment.get("FLOOR", "gpu").split(",")
        has_kernels = "gpu" in words and "graph" not in words and "whole" not in self.tool.options
        if has_kernels and recorded != launched:
            self.run.trace_error = f"a turn recorded {recorded} of {launched} kernels"


class _Rounds:
    def __init__(
        self, name: str, options: argparse.Namespace, runner: Runner, folder: Path
    ) -> None:
        self.name, self.options, self.runner, self.folder = name, options, runner, folder
        self.paces_us: list[float] = []  # A kernel's time in recent traced turns.

    def run(self, tools: list[Tool], deadline: float) -> list[Run]:
        key, steps = uuid.uuid4().hex, self.options.steps or 0
        states = [_State(tool, Run(self.name, steps, tool.name, key, turns=[])) for tool in tools]
        build = self.runner.build
        command = [str(build / "bench/storm"), "turns", self.name, str(build / "bench/libfloor.so")]
        environment = {"WARPGLASS_EXECUTABLE": str(build / "bin/warpglass")}
        failure = ""
        with closing(Served(command, environment)) as program:
            try:
                program.answer(min(self.runner.timeout_s, START_TIMEOUT_S))
                self.take_turns(program, states, deadline)
            except RunError as error:
                failure = str(error)
        cycles = min(len(state.us_per_kernel) for state in states)
        for state in states:
            self.read_traces(state)
            if cycles == 0:
                state.run.error = failure
                continue
            state.run.trace_error = failure or state.run.trace_error
            state.run.turns = times = [round(each, 5) for each in state.us_per_kernel[:cycles]]
            state.run.figures = {"time": fmean(times), "usual": median(times), "turns": cycles}
            state.run.figures["fast"] = sorted(times)[cycles // 4]
        return [state.run for state in states]

    def take_turns(self, program: Served, states: list[_State], deadline: float) -> None:
        # A tool's first attachment loads its code.
        first_us = [self.turn(program, state, KERNEL_UNIT, 5 * KERNEL_UNIT) for state in states]
        traced = [state for state in states if state.tool.kind != "plain"] or states
        for order in shuffled(states):
            began = time.monotonic()
            pace_us = median(self.paces_us[-30:] or first_us)
            timed = _kernels(self.options.steps or PERIOD_US / pace_us)
            warm_up_us = 1e3 * (self.options.warm_up or WARM_UP_MS[self.name])
            if self.options.steps:  # Such a turn holds its share of collections only on average.
                warm_up_us += random.uniform(0, PERIOD_US)
            for state in order:
                warm_up = _kernels(warm_up_us / pace_us / (4 if state.tool.kind == "plain" else 1))
                state.us_per_kernel.append(self.turn(program, state, warm_up, timed))
            self.paces_us += [state.us_per_kernel[-1] for state in traced]
            now = time.monotonic()
            if now + (now - began) / 2 > deadline:
                return

    def turn(self, program: Served, state: _State, warm_up: int, timed: int) -> float:
        tool, trace = state.tool, self.folder / f"{uuid.uuid4().hex}.wg"
        more = {"floor": [*tool.environment.values()], "warpglass": [str(trace), *tool.options]}
        program.tell(tool.kind, warm_up, timed, *more.get(tool.kind, []))
        try:
            answer = program.answer(min(self.runner.timeout_s, TURN_TIMEOUT_S))
        except RunError as error:
            raise RunError(f"in a turn of {tool.name}: {error}") from None
        if tool.kind == "floor":
            state.check_count(answer["counted"], warm_up + timed)
        if tool.kind == "warpglass":
            state.traces.append((trace, warm_up + timed))
        return float(answer["took_ns"]) / 1e3 / timed

    def read_traces(self, state: _State) -> None:
        def check(trace: Path, launched: int) -> None:
            try:
                rows = self.runner.ask(["report", str(trace), "--view", "kernels"])
                state.check_count(sum(row["calls"] for row in rows), launched)
                found = self.runner.ask(["report", str(trace), "--view", "diagnostics"])
                state.run.diagnostics.extend(found)
                if any(row["code"] == "cupti_stays" for row in found):
                    state.run.trace_error = "CUPTI stayed attached, and slowed the other turns"
            except READ_ERRORS as error:
                state.run.trace_error = f"{type(error).__name__}: {error}"

        if not state.traces:
            return
        *earlier, last = state.traces
        with ThreadPoolExecutor(TRACES_READ) as readers:
            sample = [last, *random.sample(earlier, min(len(earlier), TRACES_READ - 1))]
            list(readers.map(lambda each: check(*each), sample))
        self.runner.keep(last[0], state.run)
        for trace, _ in state.traces:
            trace.unlink(missing_ok=True)


def _can_switch(tool: Tool) -> bool:
    if tool.kind == "warpglass":
        return not tool.environment and not {"--paused", "--duty"} & set(tool.options)
    return tool.kind != "python" and not tool.visit


def measure(
    name: str, tools: list[Tool], options: argparse.Namespace, runner: Runner, folder: Path
) -> Iterator[Run]:
    if left_out := [tool.name for tool in tools if not _can_switch(tool)]:
        print(f"{name}: one process cannot switch to {', '.join(left_out)}.", flush=True)
    tools = [tool for tool in tools if _can_switch(tool)]
    rounds, failures = _Rounds(name, options, runner, folder), 0
    count = options.rounds or ROUNDS
    end = time.monotonic() + (BUDGET_S if options.budget is None else options.budget)
    for number in range(count):
        now = time.monotonic()
        if not tools or failures == MAX_FAILURES or (number > 0 and now >= end):
            return
        runs = rounds.run(tools, now + (end - now) / (count - number))
        failures = failures + 1 if runs[0].error else 0
        times = ", ".join(f"{run.tool} {run.figures['time']:.3f}" for run in runs if run.figures)
        result = runs[0].error or f"{len(runs[0].turns or [])} turns each; us a kernel: {times}"
        doubts = "".join(f"; {run.tool}: {run.trace_error}" for run in runs if run.trace_error)
        print(f"{name} {number + 1}: {result}{doubts}", flush=True)
        yield from runs
