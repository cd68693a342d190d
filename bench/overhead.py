#!/usr/bin/env python3
"""Measures what tracing costs a CUDA program. Needs a GPU, and PyTorch for decode, train and llama.

A host's speed drifts by more than most of these costs, so the tools take short turns, and a round
is a fresh set of processes. In launch, threads and graph, one process switches between the tools.
In decode, each tool has a copy of the program. train and llama run whole under one tool after the
other. With --whole-runs all do, which also gives file sizes, memory and the stated cost.

  plain, control       no profiler; in decode both always run, and show the method's own error
  floor, peer          the least that a CUPTI tracer can do; and that with copies between GPUs on
  warpglass            trace
  stacks, full         trace --stacks; and with --torch too
  memory               trace --memory
Only in llama:
  history              PyTorch's _record_memory_history, with stacks
Only in decode:
  paused, duty         trace --paused; trace --duty 10
  kineto, kineto_full  the PyTorch profiler; and with operators, shapes and stacks
  proton               Triton's profiler
  pid, paused_pid      during and after trace --pid, of a plain program or one under --paused
  block                during and after a warpglass.profile() block
"""

import argparse
import dataclasses
import json
import os
import re
import shlex
import signal
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from measure import decode_turns, overhead_table, storm_turns, turns_table, whole_runs
from measure.runs import TOOLS, WORKLOADS, Run, Runner, Tool

STORM_TOOLS = ("plain", "floor", "warpglass")
DECODE_TOOLS = ("paused", "duty", "floor", "warpglass", "proton", "kineto")
WHOLE_RUN_TOOLS = (*STORM_TOOLS, "stacks", "full", "kineto", "kineto_full", "proton")


def names_from(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",")
        if unknown := [name for name in names if name not in known]:
            raise argparse.ArgumentTypeError(f"'{unknown[0]}' is none of {', '.join(known)}")
        return names

    return parse


def split_variant(text: str) -> tuple[str, str]:
    name, equals, rest = text.partition("=")
    if not name or not equals or name in TOOLS:
        raise argparse.ArgumentTypeError("write a new name, then '=', then the settings")
    return name, rest


def variant(text: str) -> Tool:
    name, rest = split_variant(text)
    words, environment = shlex.split(rest), {}
    while words and (setting := re.fullmatch(r"(\w+)=(.*)", words[0])):
        environment[setting[1]] = setting[2]
        del words[0]
    return Tool(name, "warpglass", tuple(words), environment)


def floor_variant(text: str) -> Tool:
    name, words = split_variant(text)
    return Tool(name, "floor", environment={"FLOOR": words})


def cpu_list(text: str) -> frozenset[int]:
    spans = [part.split("-") for part in text.split(",")]
    return frozenset(cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add(
        "--workloads", type=names_from(WORKLOADS), default=list(WORKLOADS), help=",".join(WORKLOADS)
    )
    add("--tools", type=names_from(TOOLS), help="some of those above, with commas")
    add("--variant", type=variant, action="append", default=[], metavar="NAME=OPTIONS",
        help="also run `warpglass trace OPTIONS`; VARIABLE=value may lead them")  # fmt: skip
    add("--floor-variant", type=floor_variant, action="append", dest="variant",
        metavar="NAME=WORDS", help="also run the floor with these FLOOR words")  # fmt: skip
    add("--whole-runs", action="store_true", help="take no turns")
    add("--rounds", type=int, help="default: 5, but for storm's workloads 6, or 30 whole runs")
    add("--steps", type=int,
        help="in a turn (default: 100 ms of kernels, or 12 steps of decode), or in a whole run "
        "(default: 20000 kernels, 500 steps of decode, else 30)")  # fmt: skip
    add("--budget", type=float, metavar="SECONDS",
        help="for each workload: start no round after this long. Storm's turns fill it "
        "(default: 40)")  # fmt: skip
    add("--warm-up", type=float, metavar="MS",
        help="in each of storm's turns (default: 340, threads 140, graph 40)")  # fmt: skip
    add("--seconds", type=float, default=1,
        help="the least that each copy of decode is timed in a round (default: 1)")  # fmt: skip
    add("--no-freeze", action="store_true", help="do not stop copies of decode between their turns")
    add("--timeout", type=float, default=120, metavar="SECONDS",
        help="for a whole run, or for imports (default: 120). A turn gets 8 at most")  # fmt: skip
    add("--cpus", type=cpu_list, metavar="LIST", help="keep every tool on these CPUs, as in 4-11")
    add("--ahead", type=int, default=2, metavar="N",
        help="programs that may import during a whole run (default: 2). With 0, "
        "decode's next round does not import early either")  # fmt: skip
    add("--results", type=Path, metavar="FILE", help="append each run to this JSON-lines file")
    add("--keep-traces", type=Path, metavar="DIR", help="keep each workload's last trace here")
    add("--table", type=Path, nargs="+", metavar="FILE", help="run nothing; print these results")
    add("--build", type=Path, default=Path(__file__).resolve().parent.parent / "build")
    add("--python", default=sys.executable, help="a Python that has PyTorch")
    return parser.parse_args()


def measure(name: str, options: argparse.Namespace, folder: Path) -> Iterator[Run]:
    workload = WORKLOADS[name]
    runner = Runner(options.build.resolve(), options.python, options.timeout, options.keep_traces)

    def tools(usual: Collection[str]) -> list[Tool]:
        return [*(TOOLS[each] for each in dict.fromkeys(options.tools or usual)), *options.variant]

    if options.whole_runs or name in ("train", "llama"):
        yield from whole_runs.measure(workload, tools(WHOLE_RUN_TOOLS), options, runner, folder)
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, options.cpus or allowed)
    if name == "decode":
        yield from decode_turns.measure(tools(DECODE_TOOLS), options, runner, folder)
    else:
        usual = (*STORM_TOOLS, "peer") if name == "graph" else STORM_TOOLS
        yield from storm_turns.measure(name, tools(usual), options, runner, folder)
    os.sched_setaffinity(0, allowed)


def measure_all(options: argparse.Namespace, runs: list[Run]) -> None:
    if options.results:
        options.results.touch()  # A bad path should cost no GPU time.
    with tempfile.TemporaryDirectory() as folder:
        for name in options.workloads:
            for run in measure(name, options, Path(folder)):
                runs.append(run)
                if options.results:
                    with options.results.open("a") as file:
                        print(json.dumps(dataclasses.asdict(run)), file=file)


def main() -> int:
    options = parse_arguments()
    runs: list[Run] = []
    finished = False
    # Whatever ends the measurement, its programs are killed and the finished rounds are printed.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        if options.table:
            lines = [line for path in options.table for line in path.read_text().splitlines()]
            runs = [Run(**json.loads(line)) for line in lines]
        else:
            measure_all(options, runs)
        finished = True
    if whole := [run for run in runs if run.turns is None]:
        print(overhead_table.render(whole))
    if in_turns := [run for run in runs if run.turns is not None]:
        print(turns_table.render(in_turns))
    return 0 if finished and not any(run.error or run.trace_error for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())
