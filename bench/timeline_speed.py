#!/usr/bin/env python3
"""Times the dashboard's server on a generated trace, and on one a hundredth of its size.

The first timeline is timed from the start of `warpglass view` to the last byte of a whole-run
viewport, beside the `kernels` view. A pan or zoom asks for 1,920 buckets at seeded places: of the
streams, calls and ranges, which DuckDB buckets too, and then of every track. DuckDB reads the
Parquet export and makes no rows for nesting; the time that it takes for `SELECT 1` is taken off.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

from kernels_speed import Command, main, prepare
from measure.text import aligned

BUCKETS = 1920
PANS = 15
DUCKDB_KINDS = ("stream", "calls", "ranges")
QUERY = """
SELECT track, (greatest(start_ns, {start}) - {start}) // {width} AS bucket, count(*) AS events,
       sum(least(end_ns, {end}) - greatest(start_ns, {start})) AS busy_ns,
       arg_max(name, end_ns - start_ns) AS longest
FROM (SELECT stream AS track, name, start_ns, end_ns FROM '{folder}/kernels.parquet'
      UNION ALL SELECT -thread, name, start_ns, end_ns FROM '{folder}/api_calls.parquet'
      UNION ALL SELECT thread, name, start_ns, end_ns FROM '{folder}/ranges.parquet')
WHERE start_ns < {end} AND end_ns > {start} GROUP BY ALL
"""


class Server:
    def __init__(self, build: Path, trace: str) -> None:
        self.started, self.places = time.perf_counter(), random.Random(1)
        command = [str(build / "bin/warpglass"), "view", "--no-browser", trace]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        assert self.process.stdout
        url = urlsplit(self.process.stdout.readline().strip())
        self.connection, self.root = HTTPConnection(url.netloc), f"{url.path}api/traces/1"

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.communicate()

    def fetch(self, path: str) -> bytes:
        self.connection.request("GET", self.root + path)
        answer = self.connection.getresponse()
        body = answer.read()
        if answer.status != 200:
            sys.exit(f"{path} failed: {body.decode()}")
        return body

    def get(self, path: str) -> Any:
        return json.loads(self.fetch(path))

    def seconds_until_drawn(self, stage: str) -> float:
        while stage in self.get("/tracks")["pending"]:
            time.sleep((time.perf_counter() - self.started) / 100)
        self.fetch(f"/timeline?buckets={BUCKETS}")
        return time.perf_counter() - self.started

    def pans(self, span_ns: int, kinds: tuple[str, ...] = ()) -> list[str]:
        """Requests for that span at seeded places. With no kinds, of every track."""
        ids = [track["id"] for track in self.get("/tracks")["tracks"] if track["kind"] in kinds]
        path = f"/timeline?buckets={BUCKETS}" + (f"&tracks={','.join(ids)}" if kinds else "")
        duration_ns = self.get("")["duration_ns"]
        first_ns, last_ns = -duration_ns // 1000, max(duration_ns - span_ns, 0)
        starts = [self.places.randint(first_ns, last_ns) for _ in range(PANS)]
        return [f"{path}&from_ns={start}&to_ns={start + span_ns}" for start in starts]

    def seconds(self, path: str) -> float:
        before = time.perf_counter()
        self.fetch(path)
        return time.perf_counter() - before

    def pan_seconds(self, span_ns: int, kinds: tuple[str, ...] = ()) -> float:
        return median(map(self.seconds, self.pans(span_ns, kinds)))

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def first_timeline(build: Path, folder: Path, trace: str, rounds: int) -> None:
    view = Command(["report", trace, "--view", "kernels"])
    view.run(build, folder)  # It fills the page cache.
    view.seconds.clear()
    stages: dict[str, list[float]] = {"gpu": [], "host": []}
    for _ in range(rounds):
        view.run(build, folder)
        with Server(build, trace) as server:
            for stage, seconds in stages.items():
                seconds.append(server.seconds_until_drawn(stage))
    base = median(view.seconds)
    rows = [["until", "s", "/ kernels view"], ["the kernels view", f"{base:.2f}", ""]]
    for label, seconds in zip(("the GPUs' streams", "threads too"), stages.values(), strict=True):
        rows.append([label, f"{median(seconds):.2f}", f"{median(seconds) / base:.1f}"])
    print(aligned(rows), end="\n\n")


def duckdb_seconds(build: Path, folder: Path, parquet: str, start_ns: int, span_ns: int) -> float:
    tiny, _ = prepare(build, folder, 1)
    query = QUERY.format(
        folder=parquet.replace("'", "''"),
        start=start_ns,
        end=start_ns + span_ns,
        width=-(-span_ns // BUCKETS),
    )
    nothing, bucketing = Command(["sql", tiny, "SELECT 1"]), Command(["sql", tiny, query])
    with tempfile.TemporaryDirectory() as scratch:
        for command in (nothing, bucketing) * 2:
            command.run(build, Path(scratch))
    if not bucketing.rows:
        sys.exit("DuckDB found no events.")
    return min(bucketing.seconds) - min(nothing.seconds)


def measure(build: Path, folder: Path, events: int, rounds: int) -> None:
    (trace, parquet), (small_trace, _) = (prepare(build, folder, events // n) for n in (1, 100))
    first_timeline(build, folder, trace, rounds)
    with Server(build, small_trace) as small, Server(build, trace) as large:
        print(f"Every track is there after {large.seconds_until_drawn('idle'):.1f} s.\n")
        small.seconds_until_drawn("idle")
        state, small_ns = large.get(""), small.get("")["duration_ns"]
        rows = [["in view", "tracks", "ms", "/ small trace", "DuckDB, ms", "DuckDB / ours"]]
        for parts in (1, 10, 100, 10_000):
            span_ns = state["duration_ns"] // parts
            start_ns = int(state["origin_ns"]) + (state["duration_ns"] - span_ns) // 2
            duckdb = duckdb_seconds(build, folder, parquet, start_ns, span_ns)
            for label, kinds in (("DuckDB's", DUCKDB_KINDS), ("all", ())):
                # The small trace shows a span as long, or all that it has.
                pairs = [
                    (
                        large.pan_seconds(span_ns, kinds),
                        small.pan_seconds(min(span_ns, small_ns), kinds),
                    )
                    for _ in range(rounds)
                ]
                ours, on_small = (median(pair[side] for pair in pairs) for side in (0, 1))
                rows.append([
                    f"{events // parts:,} events",
                    label,
                    f"{ours * 1e3:.1f}",
                    f"{ours / on_small:.1f}",
                    f"{duckdb * 1e3:.0f}",
                    f"{duckdb / ours:.0f}",
                ])  # fmt: skip
        print(aligned(rows))
        before = time.perf_counter()
        found = large.get("/search?q=nccl&index=-1")["count"]
        print(f"\nA search with {found:,} matches took {time.perf_counter() - before:.2f} s.")
        for path in ("/summary", "/views/kernels", f"/span?from_ns=0&to_ns={state['duration_ns']}"):
            large.fetch(path)
        print(f"With that and the first pages, the server peaked at {large.peak_mb():.0f} MB.")


if __name__ == "__main__":
    main(__doc__, measure, rounds=5)
