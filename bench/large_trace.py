#!/usr/bin/env python3
"""Indexes and explains a generated trace of a billion events, then opens it again.

Opened again, it is compared with a trace of a million events that was also opened before: the time
from the start of `warpglass view` to the last byte of a whole-run viewport, and a pan or zoom of
every track at seeded places. The small trace shows a span as long, or all that it has. With --keep,
a later run finds the index, and neither indexes nor explains. It needs 20 GB of disk.

Left alone, the system would hold all of the small index in memory and some of the large one. So
both are timed twice: with what they read in memory, and with all of it on the disk.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from kernels_speed import Command, main
from measure.text import aligned
from timeline_speed import BUCKETS, Server

SMALL_EVENTS = 1_000_000


class Times(NamedTuple):
    in_memory: float
    from_disk: float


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


def drop_from_memory(folder: Path) -> None:
    for path in filter(Path.is_file, (folder / "cache").rglob("*")):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def first_timeline_seconds(build: Path, trace: str) -> float:
    with Server(build, trace) as server:
        if server.get("/tracks")["pending"]:
            sys.exit("The index was not kept. Is there room for it?")
        server.fetch(f"/timeline?buckets={BUCKETS}")
        return time.perf_counter() - server.started


def time_first(build: Path, folder: Path, trace: str) -> Times:
    drop_from_memory(folder)
    from_disk = first_timeline_seconds(build, trace)
    return Times(first_timeline_seconds(build, trace), from_disk)


def time_pans(server: Server, folder: Path, span_ns: int) -> Times:
    paths, from_disk = server.pans(span_ns), []
    for path in paths:
        drop_from_memory(folder)
        from_disk.append(server.seconds(path))
    for path in paths:
        server.fetch(path)
    return Times(median(map(server.seconds, paths)), median(from_disk))


def compared(label: str, pairs: list[tuple[Times, Times]]) -> list[str]:
    row = [label]
    for state in range(len(Times._fields)):
        large, small = (median(pair[side][state] for pair in pairs) for side in (0, 1))
        row += [f"{large * 1e3:.1f}", f"{small * 1e3:.1f}", f"{large / small:.2f}"]
    return row


def measure(build: Path, folder: Path, events: int, rounds: int) -> None:
    os.environ |= {"WARPGLASS_CACHE_DIR": str(folder / "cache"), "WARPGLASS_CACHE_GIB": ""}
    trace, small_trace = (generated(build, folder, count) for count in (events, SMALL_EVENTS))
    with Server(build, small_trace) as server:
        server.seconds_until_drawn("idle")
    indexed = index(build, trace)
    os.sync()  # Only what has been written can be dropped from memory.

    firsts = [
        (time_first(build, folder, trace), time_first(build, folder, small_trace))
        for _ in range(rounds)
    ]
    beside = ["small trace", "ratio"]
    rows = [
        ["opened again", "in memory, ms", *beside, "from disk, ms", *beside],
        compared("first timeline", firsts),
    ]
    with Server(build, trace) as large, Server(build, small_trace) as small:
        for server in (large, small):
            server.fetch("/tracks")
        large_ns, small_ns = large.get("")["duration_ns"], small.get("")["duration_ns"]
        for parts in (1, 3, 10, 30, 100, 300, 500, 700, 1_000, 10_000, 100_000, 10_000_000):
            span_ns = large_ns // parts
            small_span_ns = min(span_ns, small_ns)
            pairs = [
                (time_pans(large, folder, span_ns), time_pans(small, folder, small_span_ns))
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
