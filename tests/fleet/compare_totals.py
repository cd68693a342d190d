#!/usr/bin/env python3
"""Uploads traces to a server that keeps them in SeaweedFS, and asks Trino about them.

Trino is set up, and queried, with what docs/fleet.md says. scripts/test-fleet runs this.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import services

SOURCE = Path(__file__).resolve().parents[2]
STORAGE = "s3://gpu-traces/warpglass"
TOTALS = """
SELECT name, count(end_ns), sum(end_ns - start_ns), min(end_ns - start_ns), max(end_ns - start_ns)
FROM kernels WHERE project = '{}' AND trace_id = '{}' GROUP BY name"""


def documented(language: str) -> list[str]:
    text = (SOURCE / "docs/fleet.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def catalog(folder: Path, endpoint: str) -> str:
    lines = dict(line.split("=", 1) for line in documented("properties")[0].splitlines())
    lines["hive.metastore.catalog.dir"] = f"file://{folder}/metastore"
    lines["hive.s3.endpoint"] = endpoint
    return "".join(f"{name}={value}\n" for name, value in lines.items())


class Fleet:
    def __init__(self, build: Path, folder: Path) -> None:
        self.build = build
        self.folder = folder
        self.data = ["--data", str(folder / "data")]
        self.url = ""

    def run(self, *words: str | Path, key: str = "") -> str:
        environment = services.ENVIRONMENT | {"WARPGLASS_URL": self.url, "WARPGLASS_API_KEY": key}
        command = [self.build / "bin/warpglass", *words]
        return subprocess.check_output(command, env=environment, text=True).strip()

    def generate(self, name: str, *options: str) -> Path:
        path = self.folder / name
        subprocess.check_call([str(self.build / "bench/generate_trace"), "-o", path, *options])
        return path

    def serve(self, stack: ExitStack, endpoint: str) -> services.Service:
        (self.folder / "server").mkdir()
        (port,) = services.free_ports(1)
        self.url = f"http://{services.LOOPBACK}:{port}"
        options = f"--storage {STORAGE} --s3-endpoint {endpoint} --cache-size 0 --request-log off"
        command = [str(self.build / "bin/warpglass"), "serve", *self.data, *options.split()]
        listen = ["--listen", self.url.removeprefix("http://")]
        server = services.Service(stack, self.folder / "server", command + listen)
        server.wait_for("the server", lambda: services.fetch(f"{self.url}/healthz"))
        return server


def compare(stack: ExitStack, build: Path, prefix: Path, folder: Path) -> None:
    fleet = Fleet(build, folder)
    # The first is large enough to go to S3 in parts.
    traces = {
        fleet.generate("large.wg", "--megabytes", "18", "--ranks", "8"): "training",
        fleet.generate("small.wg", "--events", "100000", "--seed", "2"): "training",
        fleet.generate("torch.json", "--events", "20000", "--format", "kineto"): "default",
        SOURCE / "tests/store/fixtures/v1_tour.wg": "default",
        SOURCE / "tests/store/fixtures/v1_hang.wg": "default",
    }
    endpoint = services.start_seaweed(stack, prefix, folder / "seaweedfs", STORAGE.split("/")[2])
    fleet.run("serve", "user", "add", "admin", "--admin", *fleet.data)
    fleet.run("serve", "project", "add", "training", "--owner", "admin", *fleet.data)
    add_key = ["serve", "key", "add", "--user", "admin", *fleet.data]
    keys = {project: fleet.run(*add_key, "--project", project) for project in set(traces.values())}
    server = fleet.serve(stack, endpoint)

    start = time.monotonic()
    ids = {path: fleet.run("upload", path, key=keys[traces[path]])[-16:] for path in traces}
    server.wait_for("the traces to reach S3", lambda: not any((folder / "data/traces").iterdir()))
    seconds = time.monotonic() - start
    stat = Path(f"/proc/{server.process.pid}/stat").read_text().split()
    print(f"In S3 after {seconds:.1f} s, and {(int(stat[13]) + int(stat[14])) / 100:.1f} s of CPU.")
    for path, project in traces.items():
        url = f"{fleet.url}/api/team/traces/{ids[path]}/download"
        if services.fetch(url, {"Authorization": f"Bearer {keys[project]}"}) != path.read_bytes():
            sys.exit(f"{path.name} came back from S3 changed.")

    trino = services.Trino(stack, prefix, folder / "trino", catalog(folder, endpoint))
    trino.wait_until_ready()
    schema = fleet.run("serve", "trino-schema", "--storage", STORAGE)
    trino.run_script(schema)
    _, sync, *examples = documented("sql")
    trino.run_script(sync)

    for path, project in traces.items():
        report = json.loads(fleet.run("report", path, "--view", "kernels", "--format", "json"))
        columns = ("name", "calls", "total_ns", "min_ns", "max_ns")
        expected = sorted([row[column] for column in columns] for row in report)
        found = sorted(trino.query(TOTALS.format(project, ids[path])))
        if not expected or found != expected:
            sys.exit(f"{path.name}: Trino has {found}, and report has {expected}.")
        print(f"{path.name}: {len(found)} kernels, {sum(row[1] for row in found)} launches agree.")
    for example in examples:
        if not all(trino.run_script(example)):
            sys.exit(f"This example of docs/fleet.md finds nothing:\n{example}")
    print(f"The {len(examples)} examples of docs/fleet.md find rows.")

    events = parquet_bytes = 0
    for table in re.findall(r'EXISTS hive.warpglass."(\w+)"', schema):
        trino.query(f"CALL system.sync_partition_metadata('warpglass', '{table}', 'FULL')")
        where = f"trace_id = '{ids[folder / 'large.wg']}'"
        sizes = f'SELECT count(*), coalesce(max("$file_size"), 0) FROM "{table}" WHERE {where}'
        ((rows, size),) = trino.query(sizes)
        events, parquet_bytes = events + rows, parquet_bytes + size
    trace_bytes = (folder / "large.wg").stat().st_size
    print(f"large.wg: {events} rows in {trace_bytes} bytes, and {parquet_bytes} as Parquet.")


def main() -> None:
    services.isolate()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=SOURCE / "build")
    parser.add_argument("--packages", type=Path, default=SOURCE / "build/deps/fleet")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        compare(stack, options.build.resolve(), options.packages.resolve(), Path(folder))
    print("1 passed, 0 failed, 0 skipped")


if __name__ == "__main__":
    main()
