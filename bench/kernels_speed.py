#!/usr/bin/env python3
"""Times the `kernels` view beside DuckDB computing the same columns from the Parquet export.

It does so on a generated trace, and on one a tenth of its size. Files are read from the page
cache, both sides may use every core, and their rows must agree. DuckDB runs inside `warpglass
sql`, and the time that this takes for `SELECT 1` is taken off its figures.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from measure import stats
from measure.text import aligned

QUERY = """
SELECT name, count(took) AS calls, sum(took) AS total_ns, avg(took) AS mean_ns,
       quantile_disc(took, 0.5) AS median_ns, min(took) AS min_ns, max(took) AS max_ns,
       stddev_samp(took) AS stddev_ns, count(*) - count(took) AS untimed
FROM (SELECT name, end_ns - start_ns AS took FROM '{}/kernels.parquet')
GROUP BY name ORDER BY total_ns DESC
"""
ROUNDED = ("mean_ns", "stddev_ns")  # The view gives whole nanoseconds.


@dataclass
class Command:
    words: list[str]
    seconds: list[float] = field(default_factory=list)
    peak_mb: float = 0
    rows: list[dict[str, Any]] = field(default_factory=list)

    def run(self, build: Path, folder: Path) -> None:
        record = folder / "stopwatch.json"
        words = [str(build / "bin/warpglass"), *self.words, "--format", "json"]
        self.rows = json.loads(subprocess.check_output([build / "bench/stopwatch", record, *words]))
        took = json.loads(record.read_text())
        self.seconds.append((took["end_ns"] - took["start_ns"]) / 1e9)
        self.peak_mb = max(self.peak_mb, took["peak_bytes"] / 1e6)


def prepare(build: Path, folder: Path, events: int) -> tuple[str, str]:
    """Returns a trace and its export, which are made unless an earlier run left them."""
    trace, parquet = folder / f"{events}.wg", folder / f"{events}-parquet"
    if not (parquet / "kernels.parquet").exists():
        generate = [str(build / "bench/generate_trace"), "--events", str(events)]
        subprocess.check_call([*generate, "-o", trace], stdout=sys.stderr)
        export = [str(build / "bin/warpglass"), "export", "--format", "parquet", "--force"]
        subprocess.check_call([*export, trace, "-o", parquet])
    return str(trace), str(parquet)


def check_agreement(view: Command, duckdb: Command) -> None:
    ours = {row["name"]: row for row in view.rows}
    if not ours or set(ours) != {row["name"] for row in duckdb.rows}:
        sys.exit("The view and DuckDB found different kernels, or none.")
    for row in duckdb.rows:
        for column, theirs in row.items():
            value = ours[row["name"]][column]
            if value != theirs and not (column in ROUNDED and abs(value - theirs) <= 1):
                sys.exit(f"{column} of {row['name']} is {value}, but {theirs} in DuckDB.")


def measure(build: Path, folder: Path, events: int, rounds: int) -> None:
    tiny, _ = prepare(build, folder, 1)
    start = Command(["sql", tiny, "SELECT 1"])
    sizes: dict[int, tuple[Command, Command]] = {}
    for size in (events // 10, events):
        trace, parquet = prepare(build, folder, size)
        query = QUERY.format(parquet.replace("'", "''"))
        sizes[size] = Command(["report", trace, "--view", "kernels"]), Command(["sql", tiny, query])

    commands = [start, *(command for pair in sizes.values() for command in pair)]
    for _ in range(1 + rounds):
        for command in commands:
            command.run(build, folder)
        commands.append(commands.pop(0))
    for command in commands:
        del command.seconds[0]  # That round filled the page cache.

    rows = [["events", "kernels", "view, s", "MB", "DuckDB, s", "MB", "view / DuckDB"]]
    for size, (view, duckdb) in sizes.items():
        check_agreement(view, duckdb)
        query_seconds = [took - median(start.seconds) for took in duckdb.seconds]
        rows.append([
            f"{size:,}",
            f"{sum(row['calls'] for row in view.rows):,}",
            stats.middle(view.seconds).format(3),
            f"{view.peak_mb:.0f}",
            f"{median(query_seconds):.3f}",
            f"{duckdb.peak_mb:.0f}",
            stats.ratio(list(zip(view.seconds, query_seconds, strict=True))).format(2),
        ])  # fmt: skip
    small, large = (view.seconds for view, _ in sizes.values())
    growth = stats.ratio(list(zip(large, small, strict=True))).format(1)
    print(aligned(rows))
    print(f"\nTen times the events take the view {growth} times as long.\n\n{stats.METHOD}")


def main(
    about: str | None,
    run: Callable[[Path, Path, int, int], None],
    rounds: int,
    events: int = 100_000_000,
) -> None:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--events", type=int, default=events, help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=rounds, help="default: %(default)s")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the inputs for another run")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    options = parser.parse_args()
    os.environ["WARPGLASS_CACHE_GIB"] = "0"  # Or later rounds would only read a kept result.
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        run(options.build.resolve(), folder.resolve(), options.events, options.rounds)


if __name__ == "__main__":
    main(__doc__, measure, rounds=7)
