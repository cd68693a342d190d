"""One run of one workload under one tool."""

import json
import os
import re
import signal
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

SCRIPTS = Path(__file__).resolve().parent.parent / "workloads"
FLOOR_WORDS = "gpu,fewcb,mem,tick,zero,tsc"
FLOOR_POOL_BYTES = 64 << 20  # What the floor touches at its start, needed or not.
STORM_ROUNDS = 10  # Inside one run of storm.


@dataclass(frozen=True)
class Workload:
    name: str
    metrics: tuple[str, ...]  # What it prints.
    steps: int
    rounds: int


WORKLOADS = {
    workload.name: workload
    for workload in [
        Workload("launch", ("us_per_kernel",), steps=20_000, rounds=30),
        Workload("threads", ("us_per_kernel",), steps=20_000, rounds=30),
        Workload("graph", ("us_per_kernel",), steps=20_000, rounds=30),
        Workload("decode", ("cost_per_step", "ms_per_step"), steps=500, rounds=5),
        Workload("train", ("ms_per_step",), steps=30, rounds=5),
    ]
}


@dataclass(frozen=True)
class Tool:
    name: str
    # decode.py switches a "python" tool on by itself, so the other workloads cannot have one.
    kind: Literal["plain", "floor", "warpglass", "python"]
    options: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)


TOOLS = {
    tool.name: tool
    for tool in [
        Tool("plain", "plain"),
        Tool("floor", "floor", environment={"FLOOR": FLOOR_WORDS}),
        Tool("warpglass", "warpglass"),
        Tool("stacks", "warpglass", ("--stacks",)),
        Tool("kineto", "python"),
        Tool("proton", "python"),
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


class RunError(Exception):
    pass


@dataclass(frozen=True)
class Runner:
    build: Path
    python: str
    timeout_s: float
    cpus: str | None

    def time(self, run: Run, tool: Tool, trace: Path) -> None:
        """Fills in `run` with what can be known without reading the trace."""
        watch = trace.with_suffix(".json")
        environment = os.environ | tool.environment
        command = [str(self.build / "bench/stopwatch"), str(watch), *self._target(run, tool)]
        if tool.kind == "floor":
            environment["CUDA_INJECTION64_PATH"] = str(self.build / "bench/libfloor.so")
        if tool.kind == "warpglass":
            options = ["-o", str(trace), "--force", *tool.options]
            command = [str(self.build / "bin/warpglass"), "trace", *options, "--", *command]
        if self.cpus:
            command = ["taskset", "-c", self.cpus, *command]

        try:
            out, err = self._execute(command, environment)
            exit_ns = time.monotonic_ns()
            figures = {name: float(value) for name, value in re.findall(r"(\w+)=([\d.]+)", out)}
            if missing := [m for m in WORKLOADS[run.workload].metrics if m not in figures]:
                raise RunError(f"it printed no {missing[0]}")
            if tool.kind == "floor":
                figures["kernels"] = _floor_kernels(err)
            if "kineto_bytes" in figures:
                figures["file_bytes"] = figures.pop("kineto_bytes")
            target = json.loads(watch.read_text())
            watch.unlink()
        except (RunError, OSError) as error:
            run.error = str(error)
            return
        figures["process_ms"] = (target["end_ns"] - target["start_ns"]) / 1e6
        figures["peak_mib"] = target["peak_bytes"] / 2**20
        if tool.kind == "warpglass":
            figures["exit_lag_ms"] = (exit_ns - target["end_ns"]) / 1e6
        run.figures = figures

    def read_trace(self, run: Run, trace: Path) -> None:
        def report(*options: str) -> Any:
            program = str(self.build / "bin/warpglass")
            command = ["nice", "-n", "19", program, "report", str(trace), "--format", "json"]
            return json.loads(self._execute([*command, *options], dict(os.environ))[0])

        try:
            run.figures["file_bytes"] = trace.stat().st_size
            kernels = report("--view", "kernels")
            run.figures["kernels"] = sum(row["calls"] for row in kernels)
            run.figures["untimed"] = sum(row["untimed"] for row in kernels)
            run.diagnostics = report("--view", "diagnostics")
            run.costs = report()["costs"]
        except (RunError, OSError, ValueError, LookupError, TypeError) as error:
            run.trace_error = f"{type(error).__name__}: {error}"

    def _target(self, run: Run, tool: Tool) -> list[str]:
        if run.workload == "decode":
            mode = tool.name if tool.kind == "python" else "plain"
            return [self.python, str(SCRIPTS / "decode.py"), mode, str(run.steps)]
        if run.workload == "train":
            return [self.python, str(SCRIPTS / "train.py"), str(run.steps)]
        return [str(self.build / "bench/storm"), run.workload, str(run.steps)]

    def _execute(self, command: list[str], environment: dict[str, str]) -> tuple[str, str]:
        with subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                out, err = process.communicate(timeout=self.timeout_s)
            except BaseException as error:
                os.killpg(process.pid, signal.SIGKILL)
                if isinstance(error, subprocess.TimeoutExpired):
                    raise RunError(f"no end after {self.timeout_s:g} s") from None
                raise
        if process.returncode != 0:
            raise RunError(f"exit status {process.returncode}: {err.strip()[-600:]}")
        return out, err


def _floor_kernels(stderr: str) -> int:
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
