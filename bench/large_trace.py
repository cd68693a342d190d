#!/usr/bin/env python3
"""Indexes and explains a generated trace of a billion events, then opens it again.

Opened again, it is compared with a trace of a million events that was also opened before: the time
from the start of `warpglass view` to the last byte of a whole-run viewport, and a pan or zoom of
every track at seeded places. The small trace shows a span as long, or all that it has. With --keep,
a later run finds the index, and neither indexes nor explains. It needs 20 GB of disk.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from kernels_speed import Command, main
from measure.text import aligned
from timeline_speed import BUCKETS, Server

SMALL_EVENTS = 1_000_000


def generated(build: Path, folder: Path, events: int) -> str:
    trace = folder / f"{events}.wg"
    if not trace.exists():
        command = [str(build / "bench/generate_trace"), "--events", str(events), "-o", str(trace)]
        subprocess.check_call(command, stdout=sys.stderr)
    return str(trace)


def index(build: Path, trace: str) -> bool:
    """Prints how each stage went. False if the index was there already."""
    stages: dict[str, tuple[float, set[float]]] = {}
    with Server(build, trace) as server:
        while (state := server.get(""))["state"] == "opening" or state.get("pending"):
            ready = state["state"] == "ready"
            stage = state["pending"][0] if ready else "opening"
            shares = stages.get(stage, (0, set()))[1]
            shares.add(state["pending_progress" if ready else "progress"])
            stages[stage] = time.perf_counter() - server.started, shares
        if state["state"] == "failed" or server.get("/tracks")["notes"]:
            sys.exit(f"Indexing failed: {state['error'] or server.get('/tracks')['notes']}")
        if stages:
            rows = [["stage", "done after, s", "steps of progress seen"]]
            rows += [[name, f"{end:.1f}", str(len(seen))] for name, (end, seen) in stages.items()]
            print(f"{aligned(rows)}\n\nIndexing peaked at {server.peak_mb():.0f} MB.\n")
    return bool(stages)


def first_timeline_seconds(build: Path, trace: str) -> float:
    with Server(build, trace) as server:
        if server.get("/tracks")["pending"]:
            sys.exit("The index was not kept. Is there room for it?")
        server.fetch(f"/timeline?buckets={BUCKETS}")
        return time.perf_counter() - server.started


def compared(label: str, pairs: list[tuple[float, float]]) -> list[str]:
    large, small = (median(pair[side] for pair in pairs) for side in (0, 1))
    return [label, f"{large * 1e3:.1f}", f"{small * 1e3:.1f}", f"{large / small:.2f}"]


def measure(build: Path, folder: Path, events: int, rounds: int) -> None:
    os.environ |= {"WARPGLASS_CACHE_DIR": str(folder / "cache"), "WARPGLASS_CACHE_GIB": ""}
    trace, small_trace = (generated(build, folder, count) for count in (events, SMALL_EVENTS))
    with Server(build, small_trace) as server:
        server.seconds_until_drawn("idle")
    indexed = index(build, trace)

    firsts = [
        (first_timeline_seconds(build, trace), first_timeline_seconds(build, small_trace))
        for _ in range(rounds)
    ]
    rows = [
        ["opened again", "ms", "a million events, ms", "ratio"],
        compared("first timeline", firsts),
    ]
    with Server(build, trace) as large, Server(build, small_trace) as small:
        for server in (large, small):
            server.fetch("/tracks")
        large_ns, small_ns = large.get("")["duration_ns"], small.get("")["duration_ns"]
        for parts in (1, 3, 10, 30, 100, 300, 500, 700, 1_000, 10_000, 100_000, 10_000_000):
            span_ns = large_ns // parts
            pairs = [
                (large.pan_seconds(span_ns), small.pan_seconds(min(span_ns, small_ns)))
                for _ in range(rounds)
            ]
            rows.append(compared(f"{events // parts:,} events in view", pairs))
        print(f"{aligned(rows)}\n\nWith that, the server peaked at {large.peak_mb():.0f} MB.")
    if indexed:
        explain = Command(["explain", trace])
        explain.run(build, folder)
        print(f"\nexplain took {explain.seconds[0]:.1f} s and {explain.peak_mb:.0f} MB.")


if __name__ == "__main__":
    main(__doc__, measure, rounds=11, events=1_000_000_000)
