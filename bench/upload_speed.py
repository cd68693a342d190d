#!/usr/bin/env python3
"""Measures the team server on loopback, with its clients on the same cores.

`crowd` times 64 `warpglass upload` at once, beside readers, from the first start until the last
trace is completed. It compares that with copying the same bytes to the same disk with fsync, one
file after another or all at once, whichever is faster.

`job` times a traced command with and without --upload, from start to exit. The default command
launches 100,000 OpenCL kernels over about 5 s, and otherwise waits as it would for a GPU.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from measure import stats
from measure.text import aligned

UPLOADS = 64
READERS = 4
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    keys: list[str]  # Each to a project of its own, so that one file is a new trace in each.
    libcurl: bool

    def environment(self, index: int) -> dict[str, str]:
        ours = {"WARPGLASS_URL": self.url, "WARPGLASS_API_KEY": self.keys[index], "no_proxy": "*"}
        # With a proxy for other hosts, clients use libcurl, which then comes straight here.
        through_libcurl = {"http_proxy": self.url, "no_proxy": "127.0.0.1"}
        return os.environ | ours | (through_libcurl if self.libcurl else {})

    def get(self, index: int, path: str) -> bytes:
        headers = {"Authorization": f"Bearer {self.keys[index]}"}
        with DIRECT.open(urllib.request.Request(self.url + path, headers=headers)) as answer:
            return bytes(answer.read())

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


@contextmanager
def serve(warpglass: str, data: Path, projects: int, libcurl: bool = False) -> Iterator[Server]:
    def admin(words: str) -> str:
        command = [warpglass, "serve", *words.split(), "--data", str(data)]
        return subprocess.check_output(command, text=True).strip()

    admin("user add bench --admin")
    keys = []
    for index in range(projects):
        admin(f"project add p{index} --owner bench")
        keys.append(admin(f"key add --user bench --project p{index}"))
    log = data / "requests.log"
    options = ["--data", str(data), "--listen", "127.0.0.1:0", "--request-log", str(log)]
    with subprocess.Popen([warpglass, "serve", *options], stdout=subprocess.PIPE, text=True) as one:
        try:
            assert one.stdout
            yield Server(one.stdout.readline().strip(), one.pid, keys, libcurl)
        finally:
            one.terminate()
    if failed := [line for line in log.read_text().splitlines() if '"status":200' not in line]:
        sys.exit(f"{len(failed)} requests failed. The first: {failed[0]}")
    shutil.rmtree(data)


def time_copies(source: Path, folder: Path, threads: int) -> float:
    def copy(index: int) -> None:
        # Through memory: a file system could otherwise share the blocks and copy nothing.
        with source.open("rb") as reader, (folder / str(index)).open("wb") as writer:
            shutil.copyfileobj(reader, writer, 1 << 20)
            writer.flush()
            os.fsync(writer.fileno())

    folder.mkdir()
    os.sync()
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(copy, range(UPLOADS)))
    seconds = time.perf_counter() - start
    shutil.rmtree(folder)
    return seconds


def open_for_readers(command: list[str], server: Server) -> list[str]:
    """Uploads a trace, and returns the paths that readers ask for once it is open."""
    shown = subprocess.check_output(command, env=server.environment(UPLOADS), text=True)[-17:-1]
    paths = ["/api/team/traces", f"/api/traces/{shown}/timeline", f"/api/traces/{shown}/tracks"]
    server.get(UPLOADS, paths[1])
    while json.loads(server.get(UPLOADS, f"/api/traces/{shown}"))["pending"]:
        time.sleep(0.1)
    return paths


def time_uploads(command: list[str], server: Server, paths: list[str]) -> tuple[float, list[float]]:
    """Returns the seconds, and those of each of the readers' requests."""
    done = threading.Event()
    waits: list[float] = []

    def read() -> None:
        while not done.wait(0.05):
            asked = time.perf_counter()
            server.get(UPLOADS, paths[len(waits) % len(paths)])
            waits.append(time.perf_counter() - asked)

    os.sync()
    with ThreadPoolExecutor(READERS) as pool:
        readers = [pool.submit(read) for _ in range(READERS)]
        start = time.perf_counter()
        clients = [
            subprocess.Popen(command, env=server.environment(index), stdout=subprocess.DEVNULL)
            for index in range(UPLOADS)
        ]
        failures = sum(client.wait() != 0 for client in clients)
        seconds = time.perf_counter() - start
        done.set()
        for reader in readers:
            reader.result()
    if failures:
        sys.exit(f"{failures} uploads failed.")
    return seconds, waits


def crowd(build: Path, folder: Path, megabytes: int, rounds: int, libcurl: bool) -> None:
    warpglass, source = str(build / "bin/warpglass"), folder / "trace.wg"
    generate = [str(build / "bench/generate_trace"), "--megabytes", str(megabytes)]
    subprocess.check_call([*generate, "-o", str(source)])
    total_mb = UPLOADS * source.stat().st_size / 1e6
    rows = [["round", "copy MB/s", "upload", "server's peak MB", "reads", "median read ms"]]
    pairs = []
    command = [warpglass, "upload", "-q", "--retry-for", "0", str(source)]
    for number in range(rounds):
        with serve(warpglass, folder / "data", UPLOADS + 1, libcurl) as server:
            paths = open_for_readers(command, server)
            # Back to back, so that both find memory that was just freed: a virtual machine is
            # several times slower to touch pages that it has given back to its host.
            copy_s = min(time_copies(source, folder / "copy", threads) for threads in (1, UPLOADS))
            upload_s, waits = time_uploads(command, server, paths)
            rates = (total_mb / seconds for seconds in (copy_s, upload_s))
            figures = (number + 1, *rates, server.peak_mb())
        rows.append([f"{one:.0f}" for one in (*figures, len(waits), 1000 * median(waits))])
        pairs.append((copy_s, upload_s))
    print(aligned(rows))
    print(f"\nUploads run at {stats.ratio(pairs).format(2)} of the copy's rate, with no error.\n")


def job(build: Path, folder: Path, command: list[str], rounds: int) -> None:
    warpglass = str(build / "bin/warpglass")
    steps = ["launch=400", "finish", "sleep=18"] * 250
    command = command or [str(build / "tests/programs/job"), *steps]
    pairs = []
    with serve(warpglass, folder / "data", 1) as server:

        def seconds(upload: bool) -> float:
            options = ["-q", "--force", "-o", str(folder / "job.wg"), *["--upload"] * upload]
            start = time.perf_counter()
            traced = [warpglass, "trace", *options, "--", *command]
            subprocess.check_call(traced, env=server.environment(0), stdout=subprocess.DEVNULL)
            return time.perf_counter() - start

        seconds(False)  # It fills the caches.
        for number in range(rounds):
            took = {upload: seconds(upload) for upload in (number % 2 == 0, number % 2 != 0)}
            pairs.append((took[True], took[False]))
        sent = json.loads(server.get(0, "/api/team/traces"))["traces"]
        if sum(trace["state"] != "uploading" for trace in sent) != rounds:
            sys.exit("Not every job's trace arrived whole.")
    without = median(pair[1] for pair in pairs)
    ratio = stats.ratio(pairs).format(3)
    print(f"A job of {without:.2f} s takes {ratio} times as long with --upload.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["crowd", "job"])
    parser.add_argument("--megabytes", type=int, default=32, help="a file; default: %(default)s")
    parser.add_argument("--rounds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--libcurl", action="store_true", help="`crowd` sends through libcurl")
    parser.add_argument("--folder", type=Path, help="on the disk to measure; default: $TMPDIR")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("command", nargs="*", help="after --, another command for `job`")
    options = parser.parse_args()
    build = options.build.resolve()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        if options.only != "job":
            crowd(build, Path(folder), options.megabytes, options.rounds, options.libcurl)
        if options.only != "crowd":
            job(build, Path(folder), options.command, options.rounds)
    print(stats.METHOD)


if __name__ == "__main__":
    main()
