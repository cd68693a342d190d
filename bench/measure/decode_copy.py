"""One copy of decode.py under one tool. bench/workloads/step_turns.py is its side.

Between its turns it is frozen, together with its recorder. So it cannot disturb another's turn, and
its tool cannot do its work unseen while the copy is idle.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from measure.duty_schedule import DutySchedule
from measure.runs import SCRIPTS, Run, RunError, Runner, Tool
from measure.served import TURN_TIMEOUT_S, Served
from measure.step_times import Turn

ARRIVAL_S, DEPARTURE_S = 1.5, 0.3  # How long steps are watched for a visit's pauses.


class Copy:
    """After a failure, which `run` then holds, it does nothing."""

    def __init__(self, tool: Tool, run: Run, runner: Runner, folder: Path, freezes: bool) -> None:
        self.tool, self.run, self.runner, self.freezes = tool, run, runner, freezes
        self.trace = folder / f"{run.round}-{tool.name}.wg"
        self.visit_trace = folder / f"{run.round}-{tool.name}-visit.wg"
        self.turns: list[Turn] = []
        self.schedule: DutySchedule | None = None
        self._pid = 0
        self._visitor: Served | None = None
        mode = tool.name if tool.kind == "python" else "plain"
        command = [runner.python, str(SCRIPTS / "decode.py"), mode, "turns"]
        command, environment = tool.wrap(command, runner.build, self.trace)
        environment["OMP_NUM_THREADS"] = "1"  # All copies make their weights at once.
        environment["PYTHONHASHSEED"] = "0"
        if "--duty" in tool.options:
            self.schedule = DutySchedule(float(tool.options[tool.options.index("--duty") + 1]))
            environment["RANK"] = "0"  # A rank's windows all follow the schedule: none comes early.
        if tool.visit == "block":
            paths = [str(SCRIPTS.parents[1] / "python"), os.environ.get("PYTHONPATH", "")]
            environment["PYTHONPATH"] = ":".join(filter(None, paths))
            environment["WARPGLASS_EXECUTABLE"] = str(runner.build / "bin/warpglass")
        self.program = Served(command, environment)

    def during(self, phase: str) -> list[Turn]:
        return [turn for turn in self.turns if turn.phase == phase]

    def signal(self, number: int) -> None:
        for program in (self.program, self._visitor):
            if program and self.freezes:
                program.signal(number)

    def await_ready(self, deadline: float) -> None:
        if not self.run.error:
            with self._failing():
                self._pid = self.program.answer(round(max(1, deadline - time.monotonic())))["pid"]

    def take_turn(self, phase: str, steps: int) -> None:
        if not self.run.error:
            with self._failing(), self._thawed():
                self._order(phase, "steps", steps)

    def begin_visit(self, steps: int) -> None:
        if self.run.error:
            return
        with self._failing(), self._thawed():
            self._order("waking", "steps", steps)
            if self.tool.visit == "block":
                self._order("arriving", "enter", self.visit_trace)
            else:
                program = str(self.runner.build / "bin/warpglass")
                options = ["--pid", str(self._pid), "-o", str(self.visit_trace), "--force", "-q"]
                self._visitor = Served([program, "trace", *options], {})
            self._order("arriving", "seconds", ARRIVAL_S)
            if self._visitor:
                if self._visitor.has_ended():
                    self._visitor.wait(0)
                    raise RunError("trace --pid ended at once")
                self._visitor.find_groups()

    def end_visit(self, steps: int) -> None:
        if self.run.error:
            return
        with self._failing(), self._thawed():
            self._order("waking", "steps", steps)
            if self._visitor:
                with closing(self._visitor) as visitor:
                    visitor.interrupt()
                    deadline = time.monotonic() + TURN_TIMEOUT_S
                    while not visitor.has_ended() and time.monotonic() < deadline:
                        self._order("leaving", "seconds", DEPARTURE_S)
                    visitor.wait(0, also_fine=(-signal.SIGINT, 128 + signal.SIGINT))
            else:
                self._order("leaving", "leave")
            self._order("leaving", "seconds", DEPARTURE_S)

    def close(self) -> None:
        for program in (self._visitor, self.program):
            if program:
                program.close()

    def _order(self, phase: str, *words: object) -> None:
        self.program.tell(*words)
        answer: Any = self.program.answer(min(self.runner.timeout_s, TURN_TIMEOUT_S))
        self.turns.append(Turn(phase, answer["start_ns"], answer["steps_ns"]))

    @contextmanager
    def _thawed(self) -> Iterator[None]:
        self.signal(signal.SIGCONT)
        yield
        self.signal(signal.SIGSTOP)

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            yield
        except RunError as error:
            self.run.error = str(error)
            self.close()
