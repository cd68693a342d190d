"""A workload's side of bench/measure/decode_copy.py: it steps when it is told to.

The orders are `start`, then any of `steps N`, `seconds S`, `enter TRACE` and `leave`. The last two
begin and end a `warpglass.profile()` block, and are answered like a single step.
"""

import contextlib
import functools
import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from itertools import pairwise

WARM_UP_STEPS = 64  # A trace takes detail on many of its first steps.

now_ns = functools.partial(time.clock_gettime_ns, time.CLOCK_MONOTONIC_RAW)  # A trace's clock.


def _answer(**values: object) -> None:
    print("\n@", json.dumps(values), flush=True)


def await_gpu() -> None:
    """Call this after the imports, and before touching the GPU."""
    _answer(pid=os.getpid())
    if not sys.stdin.readline():
        sys.exit()


def _free_new_threads(known: set[str], cores: set[int]) -> None:
    """One that the stepping thread starts inherits its core, and would take time from it."""
    for thread in set(os.listdir("/proc/self/task")) - known:
        known.add(thread)
        with contextlib.suppress(OSError):  # It has ended.
            os.sched_setaffinity(int(thread), cores)


def serve(step: Callable[[], object]) -> None:
    """Returns when the orders end."""
    for _ in range(WARM_UP_STEPS):
        step()
    cores, threads = os.sched_getaffinity(0), set(os.listdir("/proc/self/task"))
    block = contextlib.ExitStack()
    _answer(pid=os.getpid())
    while line := sys.stdin.readline():
        order, _, value = line.rstrip("\n").partition("\t")
        if order == "enter":
            recording = importlib.import_module("warpglass").profile(value, quiet=True)
        # A recorder that a block starts must not inherit the one core.
        os.sched_setaffinity(0, cores if order == "enter" else {max(cores)})
        stamps = [now_ns()]
        if order == "steps":
            for _ in range(int(value)):
                step()
                stamps.append(now_ns())
        elif order == "seconds":
            while stamps[-1] - stamps[0] < float(value) * 1e9:
                step()
                stamps.append(now_ns())
        else:
            block.enter_context(recording) if order == "enter" else block.close()
            stamps.append(now_ns())
        _free_new_threads(threads, cores)
        _answer(start_ns=stamps[0], steps_ns=[end - start for start, end in pairwise(stamps)])
    os.sched_setaffinity(0, cores)  # Or all copies would end on one core.
