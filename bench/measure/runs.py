"""The workloads and tools of the overhead benchmark, and a whole run of one under the other."""

import json
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from measure.turns import Job, Outcome, pinned

SCRIPTS = Path(__file__).resolve().parent.parent / "workloads"
FLOOR_WORDS = "gpu,fewcb,mem,tick,zero,tsc"
FLOOR_POOL_BYTES = 64 << 20  # What the floor touches at its start, needed or not.
STORM_ROUNDS = 10  # Inside one run of storm.
MAX_FAILURES = 2  # In a row. Then a tool sits out the rest of the workload.


@dataclass(frozen=True)
class Workload:
    name: str
    metrics: tuple[str, ...]  # What it prints. A run without the first has failed.
    steps: int
    rounds: int
    python: bool = False


DECODE_METRICS = ("cost_per_step", "mean_cost_per_step", "ms_per_step", "mean_ms_per_step")
WORKLOADS = {
    workload.name: workload
    for workload in [
        Workload("launch", ("us_per_kernel",), steps=20_000, rounds=30),
        Workload("threads", ("us_per_kernel",), steps=20_000, rounds=30),
        Workload("graph", ("us_per_kernel",), steps=20_000, rounds=30),
        Workload("decode", DECODE_METRICS, steps=500, rounds=5, python=True),
        Workload("train", ("ms_per_step",), steps=30, rounds=5, python=True),
        Workload("llama", ("mean_ms_per_step",), steps=30, rounds=5, python=True),
    ]
}


@dataclass(frozen=True)
class Tool:
    name: str
    # decode.py switches a "python" tool on by itself, so the other workloads cannot have one.
    kind: Literal["plain", "floor", "warpglass", "python"]
    options: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)
    # A recording that comes and goes while the program runs. Only decode's turns have one.
    visit: Literal["", "pid", "block"] = ""

    def wrap(
        self, command: list[str], build: Path, trace: Path
    ) -> tuple[list[str], dict[str, str]]:
        """The command under this tool, and what it needs added to its environment."""
        environment = dict(self.environment)
        if self.kind == "floor":
            environment["CUDA_INJECTION64_PATH"] = str(build / "bench/libfloor.so")
        if self.kind == "warpglass":
            options = ["-o", str(trace), "--force", *self.options]
            command = [str(build / "bin/warpglass"), "trace", *options, "--", *command]
        return command, environment


TOOLS = {
    tool.name: tool
    for tool in [
        Tool("plain", "plain"),
        Tool("control", "plain"),
        Tool("floor", "floor", environment={"FLOOR": FLOOR_WORDS}),
        Tool("peer", "floor", environment={"FLOOR": FLOOR_WORDS + ",peer"}),
        Tool("paused", "warpglass", ("--paused",)),
        Tool("duty", "warpglass", ("--duty", "10")),
        Tool("warpglass", "warpglass"),
        Tool("stacks", "warpglass", ("--stacks",)),
        Tool("full", "warpglass", ("--stacks", "--torch")),
        Tool("memory", "warpglass", ("--memory",)),
        Tool("history", "plain", environment={"MEMORY_HISTORY": "1"}),
        Tool("kineto", "python"),
        Tool("kineto_full", "python"),
        Tool("proton", "python"),
        Tool("pid", "plain", visit="pid"),
        Tool("paused_pid", "warpglass", ("--paused",), visit="pid"),
        Tool("block", "plain", visit="block"),
    ]
}


@dataclass
class Run:
    """A line of the results file."""

    workload: str
    steps: int
    tool: str
    round: str  # Unique across files, so that they can be combined.
    figures: dict[str, float] = field(default_factory=dict)
    costs: list[dict[str, Any]] = field(default_factory=list)
    diagnostics: list[dict[str, Any]] = field(default_factory=list)
    error: str = ""  # Why the run does not count.
    trace_error: str = ""  # Why its trace could not be read; its times still count.
    # If it took turns with the round's other tools: what was timed, for another look.
    turns: list[Any] | None = None


class RunError(Exception):
    pass


READ_ERRORS = (RunError, subprocess.TimeoutExpired, OSError, ValueError, LookupError, TypeError)


@dataclass(frozen=True)
class Runner:
    build: Path
    python: str
    timeout_s: float
    kept_traces: Path | None

    def job(self, run: Run, tool: Tool, trace: Path) -> Job[tuple[Run, Tool, Path]]:
        watch = trace.with_suffix(".json")
        command = [str(self.build / "bench/stopwatch"), str(watch), *self._target(run, tool)]
        command, environment = tool.wrap(command, self.build, trace)
        return Job((run, tool, trace), command, environment, WORKLOADS[run.workload].python)

    def read_outcome(self, run: Run, tool: Tool, trace: Path, outcome: Outcome) -> None:
        """Fills in `run` with what can be known without reading the trace."""
        watch = trace.with_suffix(".json")
        try:
            if outcome.error:
                raise RunError(outcome.error)
            printed = re.findall(r"(\w+)=([\d.]+)", outcome.out)
            figures = {name: float(value) for name, value in printed}
            if (metric := WORKLOADS[run.workload].metrics[0]) not in figures:
                raise RunError(f"it printed no {metric}")
            if tool.kind == "floor":
                figures["kernels"] = floor_kernels(outcome.err)
            if "kineto_bytes" in figures:
                figures["file_bytes"] = figures.pop("kineto_bytes")
            target = json.loads(watch.read_text())
            watch.unlink()
        except (RunError, OSError) as error:
            run.error = str(error)
            return
        # A Python workload is timed from its turn, so without its imports.
        figures["process_ms"] = (
            target["end_ns"] - (outcome.resumed_ns or target["start_ns"])
        ) / 1e6
        figures["peak_mib"] = target["peak_bytes"] / 2**20
        if tool.kind == "warpglass":
            figures["exit_lag_ms"] = (outcome.end_ns - target["end_ns"]) / 1e6
        run.figures = figures

    def read_trace(self, run: Run, trace: Path, cores: frozenset[int]) -> None:
        def report(*options: str, verb: str = "report") -> Any:
            return self.ask([verb, str(trace), *options], pinned(cores, ["nice", "-n", "19"]))

        try:
            run.figures["file_bytes"] = trace.stat().st_size
            kernels = report("--view", "kernels")
            run.figures["kernels"] = sum(row["calls"] for row in kernels)
            run.figures["untimed"] = sum(row["untimed"] for row in kernels)
            run.diagnostics = report("--view", "diagnostics")
            run.costs = report()["costs"]
            if run.workload in ("decode", "llama"):
                cost_ns = report(verb="explain")["verdict"]["step_cost_ns"]
                run.figures["stated_ms_per_step"] = cost_ns / 1e6
        except READ_ERRORS as error:
            run.trace_error = f"{type(error).__name__}: {error}"

    def ask(self, words: Sequence[str], wrapper: Sequence[str] = ()) -> Any:
        """What `warpglass WORDS` prints as JSON."""
        done = subprocess.run(
            [*wrapper, str(self.build / "bin/warpglass"), *words, "--format", "json"],
            capture_output=True,
            errors="replace",
            timeout=self.timeout_s,
            check=False,
        )
        if done.returncode != 0:
            raise RunError(f"exit status {done.returncode}: {done.stderr.strip()[-600:]}")
        return json.loads(done.stdout)

    def keep(self, trace: Path, run: Run) -> None:
        if self.kept_traces and trace.exists():
            self.kept_traces.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(trace, self.kept_traces / f"{run.workload}-{run.tool}.wg")

    def _target(self, run: Run, tool: Tool) -> list[str]:
        if run.workload == "decode":
            mode = tool.name if tool.kind == "python" else "plain"
            return [self.python, str(SCRIPTS / "decode.py"), mode, str(run.steps)]
        if run.workload == "train":
            return [self.python, str(SCRIPTS / "train.py"), str(run.steps)]
        if run.workload == "llama":
            return [self.python, str(SCRIPTS / "llama.py"), "--steps", str(run.steps)]
        return [str(self.build / "bench/storm"), run.workload, str(run.steps)]


def floor_kernels(stderr: str) -> int:
    # A floor that did not load, or that CUPTI refused, would pass for a very fast one.
    if refusal := re.search(r"^floor: .* -> \d+$", stderr, re.MULTILINE):
        raise RunError(refusal[0])
    counts = re.findall(r"^floor: kernels=(\d+)", stderr, re.MULTILINE)
    if not counts:
        raise RunError("the floor was not loaded; is its libcupti on LD_LIBRARY_PATH?")
    return sum(map(int, counts))


def expected_kernels(workload: str, steps: int) -> int | None:
    """For storm, which rounds its count down to a whole number of threads or graphs."""
    unit = {"launch": 1, "threads": 4, "graph": 200}.get(workload)
    return STORM_ROUNDS * (steps - steps % unit) if unit else None
