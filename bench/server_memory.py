#!/usr/bin/env python3
"""Gives a team server more than it has memory for, and checks that it keeps answering.

Under each cap it first gets a trace with five million kernel names, and is stopped and started
again. Then it gets six requests at once about a trace with a million. Each row gives the server's
peak memory, the longest wait for /healthz, and how long SIGTERM took to end it.

The last cap is none, with the budget that a control group of 1.5 GB would give. Its peak shows
whether the server would have been killed in one.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure.server import Server, serve
from measure.text import aligned

CAP_BYTES = 1_500_000_000
MOST_STOP_SECONDS = 15
# The command that runs the server, and the server's options.
CAPS: dict[str, tuple[list[str], list[str]]] = {
    "ulimit-v": (["prlimit", f"--as={CAP_BYTES}"], []),
    "ulimit-d": (["prlimit", f"--data={CAP_BYTES}"], []),
    "none": ([], ["--memory", f"{CAP_BYTES // 2}B"]),
}
REQUESTS = ["summary", "explain", "views/kernels", "views/launches", "tracks", "timeline"]


def upload(warpglass: str, server: Server, trace: Path) -> str:
    command = [warpglass, "upload", "-q", str(trace)]
    return subprocess.check_output(command, env=server.environment(), text=True)[-17:-1]


def background_outcome(server: Server, trace: str) -> str:
    """Waits until the trace is in the history, or the server has given up on that."""
    while True:
        problem = json.loads(server.get(f"/api/team/traces/{trace}")[1])["problem"]
        if problem is not None:
            return "refused for memory" if "memory budget" in problem else sys.exit(problem)
        if json.loads(server.get("/api/team/projects/default/kernels?limit=1")[1])["kernels"]:
            return "indexed"
        time.sleep(0.1)


def ask_all(server: Server, trace: str) -> str:
    def ask(below: str) -> str:
        status, body = server.get(f"/api/traces/{trace}/{below}")
        if status != 200 and b"memory budget" not in body:
            sys.exit(f"{below} failed with status {status}: {body.decode()}")
        return "answered" if status == 200 else f"{below} refused"

    with ThreadPoolExecutor(len(REQUESTS)) as pool:
        outcomes = list(pool.map(ask, REQUESTS))
    refused = [outcome for outcome in outcomes if outcome != "answered"]
    return ", ".join([f"{outcomes.count('answered')} answered", *refused])


def leave_busy(server: Server, trace: str) -> str:
    def ask(below: str) -> None:
        try:
            server.get(f"/api/traces/{trace}/{below}")
        except OSError:
            return  # The server cut it off as it stopped.

    for below in REQUESTS:
        threading.Thread(target=ask, args=(below,), daemon=True).start()
    time.sleep(1)
    return "stopped while busy"


def measure(server: Server, work: Callable[[Server], str]) -> list[str]:
    """Runs `work` beside health checks, and then stops the server."""
    done = threading.Event()

    def longest_health_check() -> float:
        longest = 0.0
        while not done.wait(0.05):
            asked = time.perf_counter()
            if server.get("/healthz")[0] != 200:
                sys.exit("/healthz failed.")
            longest = max(longest, time.perf_counter() - asked)
        return longest

    start = time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        health = pool.submit(longest_health_check)
        try:
            outcome = work(server)
        finally:
            done.set()
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    peak_bytes = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024
    stopped = time.perf_counter()
    server.process.terminate()
    exit_status = server.process.wait()
    stop_seconds = time.perf_counter() - stopped
    if exit_status != 0 or stop_seconds > MOST_STOP_SECONDS or peak_bytes > CAP_BYTES:
        sys.exit(f"It took {peak_bytes} bytes, and {stop_seconds:.1f} s to end with {exit_status}.")
    figures = [f"{peak_bytes / 1e6:.0f}", f"{1000 * health.result():.0f}", f"{stop_seconds:.1f}"]
    return [f"{stopped - start:.1f}", *figures, outcome]


def under_cap(warpglass: str, folder: Path, cap: str, many: Path, million: Path) -> list[list[str]]:
    ids: list[str] = []

    def upload_many(server: Server) -> str:
        ids.append(upload(warpglass, server, many))
        return background_outcome(server, ids[0])

    def restart(server: Server) -> str:
        time.sleep(1)  # For any work that it would begin again.
        return background_outcome(server, ids[0])

    def ask_million(server: Server) -> str:
        return ask_all(server, upload(warpglass, server, million))

    cases: dict[str, Callable[[Server], str]] = {
        "upload of 5 million names": upload_many,
        "restart": restart,
        "six requests, 5 million": lambda server: leave_busy(server, ids[0]),
        "six requests, a million": ask_million,
    }
    rows = []
    for name, work in cases.items():
        with serve(warpglass, folder / cap, *CAPS[cap]) as server:
            rows.append([cap, name, *measure(server, work)])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap", choices=CAPS, action="append", help="default: all")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    options = parser.parse_args()
    build = options.build.resolve()
    rows = [["cap", "case", "s", "peak MB", "/healthz ms", "SIGTERM s", "outcome"]]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        traces = {count: folder / f"{count}.wg" for count in (5_000_000, 1_000_000)}
        for count, path in traces.items():
            generate = [str(build / "bench/generate_trace"), "--stretch", "knames"]
            subprocess.check_call([*generate, "--launches", str(count), "-o", str(path)])
        for cap in options.cap or CAPS:
            rows += under_cap(str(build / "bin/warpglass"), folder, cap, *traces.values())
    print(aligned(rows))


if __name__ == "__main__":
    main()
