#!/usr/bin/env python3
"""Times a traced command with and without --upload, from start to exit.

The team server runs on loopback, on the same cores. The default command launches 100,000 OpenCL
kernels over about 5 s, and otherwise waits as it would for a GPU.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from measure import stats
from measure.server import serve


def job(build: Path, folder: Path, command: list[str], rounds: int) -> None:
    warpglass = str(build / "bin/warpglass")
    steps = ["launch=400", "finish", "sleep=18"] * 250
    command = command or [str(build / "tests/programs/job"), *steps]
    pairs = []
    with serve(warpglass, folder / "data") as server:

        def seconds(upload: bool) -> float:
            options = ["-q", "--force", "-o", str(folder / "job.wg"), *["--upload"] * upload]
            start = time.perf_counter()
            traced = [warpglass, "trace", *options, "--", *command]
            subprocess.check_call(traced, env=server.environment(), stdout=subprocess.DEVNULL)
            return time.perf_counter() - start

        seconds(False)  # It fills the caches.
        for number in range(rounds):
            took = {upload: seconds(upload) for upload in (number % 2 == 0, number % 2 != 0)}
            pairs.append((took[True], took[False]))
        sent = json.loads(server.get("/api/team/traces")[1])["traces"]
        if sum(trace["state"] != "uploading" for trace in sent) != rounds:
            sys.exit("Not every job's trace arrived whole.")
    without = median(pair[1] for pair in pairs)
    ratio = stats.ratio(pairs).format(3)
    print(f"A job of {without:.2f} s takes {ratio} times as long with --upload.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--folder", type=Path, help="on the disk to measure; default: $TMPDIR")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("command", nargs="*", help="after --, another command")
    options = parser.parse_args()
    build = options.build.resolve()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        job(build, Path(folder), options.command, options.rounds)
    print(stats.METHOD)


if __name__ == "__main__":
    main()
