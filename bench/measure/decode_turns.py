"""Has copies of decode.py, one for each tool, take short turns on one core."""

import argparse
import math
import signal
import time
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import cycle
from pathlib import Path
from statistics import median

from measure.decode_copy import Copy
from measure.decode_figures import runs_of
from measure.duty_schedule import AFTER_EDGE_NS, SECOND_NS
from measure.runs import MAX_FAILURES, TOOLS, Run, Runner, Tool
from measure.served import START_TIMEOUT_S, shuffled
from measure.step_times import COLD_STEPS, warm_ns

ROUNDS, STEPS = 5, 12
DUTY_TURN_FACTOR = 9  # So that copy runs for 90% of the time.
WAKE_UP_NS = 4 * SECOND_NS // 10  # For a frozen recorder to catch up with the schedule.


class _Round:
    def __init__(self, copies: list[Copy], steps: int, seconds: float) -> None:
        self.copies, self.steps, self.seconds = copies, steps, seconds
        self.plains = copies[:2]

    def start(self) -> None:
        """All start CUDA and warm up at once."""
        for copy in self.alive(self.copies):
            copy.program.tell("start")
        deadline = time.monotonic() + min(self.copies[0].runner.timeout_s, START_TIMEOUT_S)
        for copy in self.copies:
            copy.await_ready(deadline)

    def take_turns(self) -> None:
        steady = [copy for copy in self.copies if not copy.schedule]
        left_s = self.seconds * len(steady)
        self.alternate("waking", steady, 0)
        for copy in self.alive(self.copies):
            if copy.schedule:
                left_s -= self.follow_schedule(copy, steady)
        self.alternate("all", steady, left_s)
        if visited := self.alive([copy for copy in self.copies if copy.tool.visit]):
            group = [*self.plains, *visited]
            for copy in visited:
                copy.begin_visit(self.steps)
            self.alternate("during", group, self.seconds * len(group))
            for copy in visited:
                copy.end_visit(self.steps)
            self.alternate("after", group, self.seconds * len(group))

    def alive(self, copies: Sequence[Copy]) -> list[Copy]:
        if any(plain.run.error for plain in self.plains):
            return []
        return [copy for copy in copies if not copy.run.error]

    def alternate(self, phase: str, copies: Sequence[Copy], seconds: float) -> None:
        """Gives all the same number of turns, and at least one."""
        deadline = time.monotonic() + seconds
        for order in shuffled(copies):
            for copy in self.alive(order):
                copy.take_turn(phase, self.steps)
            if time.monotonic() >= deadline or not self.alive(copies):
                return

    def follow_schedule(self, copy: Copy, others: Sequence[Copy]) -> float:
        """Runs a copy with `--duty` through its first window, and then times it for a whole period.

        The others take their turns while it waits. Returns for how many seconds they did.
        """
        schedule, filled_s = copy.schedule, 0.0
        assert schedule
        # A cycle that begins at the deadline must end in time too.
        cycle_ns = sum(sum(turn.steps_ns) for each in others for turn in each.turns[-1:]) * 3 // 2

        def fill(until_ns: int) -> None:
            nonlocal filled_s
            began_ns = time.time_ns()
            if began_ns + cycle_ns < until_ns:
                self.alternate("all", others, (until_ns - cycle_ns - began_ns) / 1e9)
                filled_s += (time.time_ns() - began_ns) / 1e9

        window_ns = next(schedule.starts_ns(time.time_ns() + WAKE_UP_NS))
        fill(window_ns - WAKE_UP_NS)
        self.run_beside_plain(copy, "settling", window_ns + schedule.window_ns + AFTER_EDGE_NS)
        begin_ns = schedule.fair_period_ns(time.time_ns())
        fill(begin_ns - WAKE_UP_NS)
        while self.alive([copy]) and (begin_ns := schedule.fair_period_ns(time.time_ns())) > (
            time.time_ns()
        ):
            copy.take_turn("waiting", self.steps)
        self.run_beside_plain(copy, "period", begin_ns + schedule.period_ns)
        return filled_s

    def run_beside_plain(self, copy: Copy, phase: str, until_ns: int) -> None:
        phase = f"{phase} {copy.tool.name}"
        steps = DUTY_TURN_FACTOR * self.steps
        for plain in cycle(self.plains):
            plain.take_turn(phase, self.steps)
            if not self.alive([copy]):
                return
            # The last turn is cut short, so that the period has its length.
            fitting = int((until_ns - time.time_ns()) / median(warm_ns(plain.turns[-1:])))
            if fitting <= COLD_STEPS and copy.during(phase):
                return
            copy.take_turn(phase, min(steps, max(fitting, COLD_STEPS + 1)))

    def finish(self) -> list[Run]:
        for copy in self.copies:
            copy.signal(signal.SIGCONT)
            copy.program.end_orders()
        with ThreadPoolExecutor(len(self.copies)) as readers:
            found = readers.map(lambda copy: list(runs_of(copy, self.plains)), self.copies)
            return [run for runs in found for run in runs]


def _progress(run: Run) -> str:
    text = (
        f"{run.tool} FAILED: {run.error}" if run.error else f"{run.tool} {run.figures['time']:.3f}"
    )
    if "observed" in run.figures:
        text += f" ({run.figures['observed']:.1%} observed)"
    return f"{text} (NOT CONFIRMED: {run.trace_error})" if run.trace_error else text


def measure(
    tools: list[Tool], options: argparse.Namespace, runner: Runner, folder: Path
) -> Iterator[Run]:
    plains = [TOOLS["plain"], TOOLS["control"]]
    tools = plains + [tool for tool in tools if tool not in plains]
    steps = max(options.steps or STEPS, COLD_STEPS + 1)
    count, freezes = options.rounds or ROUNDS, not options.no_freeze
    end = time.monotonic() + (math.inf if options.budget is None else options.budget)
    failures: Counter[str] = Counter()

    with ExitStack() as started:

        def launch() -> list[Copy]:
            key, copies = uuid.uuid4().hex, []
            for tool in tools:
                if failures[tool.name] < MAX_FAILURES:
                    copy = Copy(tool, Run("decode", steps, tool.name, key), runner, folder, freezes)
                    copies.append(started.enter_context(closing(copy)))
            return copies

        following: list[Copy] = []
        for number in range(count):
            began = time.monotonic()
            this, following = _Round(following or launch(), steps, options.seconds), []
            for copy in this.copies:
                copy.await_ready(began + runner.timeout_s)
            # The next round imports while this one starts and ends, and is frozen in between.
            if freezes and options.ahead and number + 1 < count:
                following = launch()
            this.start()
            for copy in this.copies + following:
                copy.program.find_groups()
                copy.signal(signal.SIGSTOP)
            this.take_turns()
            for copy in following:
                copy.signal(signal.SIGCONT)
            runs = this.finish()
            for copy in this.copies:
                copy.close()
                failed = copy.run.error and not copy.run.figures
                failures[copy.tool.name] = failures[copy.tool.name] + 1 if failed else 0
            shown = ", ".join(_progress(run) for run in runs if run.error or run.tool != "plain")
            print(f"decode {number + 1}, {time.monotonic() - began:.0f} s: {shown}", flush=True)
            yield from runs
            if time.monotonic() >= end or any(failures[t.name] >= MAX_FAILURES for t in plains):
                return
