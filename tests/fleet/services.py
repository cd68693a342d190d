"""SeaweedFS and Trino, on loopback and with nothing switched on that calls out."""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

LOOPBACK = "127.0.0.1"
ACCESS_KEY = "fleet-test"
SECRET_KEY = "fleet-test-secret"
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "AWS_ACCESS_KEY_ID": ACCESS_KEY,
    "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
    "AWS_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def isolate() -> None:
    """Runs this script again in a network that has only loopback, if the system allows that."""
    if "FLEET_ISOLATED" in os.environ:
        set_flags, up = 0x8914, 1
        with socket.socket() as control:
            fcntl.ioctl(control, set_flags, struct.pack("16sH22x", b"lo", up))
    elif subprocess.call("unshare -rn true", shell=True, stderr=subprocess.DEVNULL) == 0:
        command = ["unshare", "-rn", sys.executable, "-B", *sys.argv]
        os.execvpe(command[0], command, os.environ | {"FLEET_ISOLATED": "1"})


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in held]


def fetch(url: str, headers: dict[str, str] | None = None, body: bytes | None = None) -> bytes:
    with DIRECT.open(urllib.request.Request(url, body, headers or {}), timeout=300) as answer:
        return bytes(answer.read())


class Service:
    """A process that runs until `stack` closes, with its output in `folder`/log."""

    def __init__(self, stack: ExitStack, folder: Path, command: list[str]) -> None:
        self.log = folder / "log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env=ENVIRONMENT | {"HOME": str(folder)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        stack.callback(self.process.wait)
        stack.callback(self.process.kill)

    def wait_for(self, what: str, holds: Callable[[], object]) -> None:
        deadline = time.monotonic() + 600
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if holds():
                    return
            except OSError:
                pass
            time.sleep(0.2)
        sys.exit(f"{self.log.read_text()[-6000:]}\nGave up waiting for {what}.")

    def check_listens_only_on_loopback(self) -> None:
        home = Path(f"/proc/{self.process.pid}")
        own = {os.path.realpath(link).rpartition("/")[2] for link in (home / "fd").iterdir()}
        rows = [
            line.split()
            for table in home.glob("net/tcp*")
            for line in table.read_text().splitlines()[1:]
        ]
        bound = [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]
        if not bound or not all(one.split(":")[0].endswith("0100007F") for one in bound):
            sys.exit(f"{self.log.parent.name} listens on {bound}, and not only on loopback.")


def start_seaweed(stack: ExitStack, prefix: Path, folder: Path, bucket: str) -> str:
    """Returns the S3 endpoint."""
    folder.mkdir()
    keys = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    identity = {"name": "test", "credentials": keys, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = ("master", "volume", "filer", "s3")
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    weed = str(prefix / "bin/weed")
    options = f"""server -dir=. -ip={LOOPBACK} -ip.bind={LOOPBACK} -master.telemetry=false
        -master.volumeSizeLimitMB=256 -volume.max=32 -s3 -s3.config=s3.json -s3.iam=false
        -s3.port.iceberg=0 -filer.localSocket=filer.sock -s3.localSocket=s3.sock""".split()
    service = Service(stack, folder, [weed, *options, *(f"-{n}={p}" for n, p in ports.items())])
    endpoint = f"http://{LOOPBACK}:{ports['s3.port']}"
    service.wait_for("SeaweedFS", lambda: fetch(f"{endpoint}/healthz") is not None)
    service.check_listens_only_on_loopback()
    # A folder under /buckets is a bucket.
    fetch(
        f"http://{LOOPBACK}:{ports['filer.port']}/buckets/{bucket}/",
        body=b"",
        headers={"Content-Type": ""},
    )
    return endpoint


class Trino:
    def __init__(self, stack: ExitStack, prefix: Path, folder: Path, catalog: str) -> None:
        home = prefix / "opt/trino-server"
        (port,) = free_ports(1)
        self.url = f"http://{LOOPBACK}:{port}"
        (folder / "etc/catalog").mkdir(parents=True)
        (folder / "etc/catalog/hive.properties").write_text(catalog)
        (folder / "etc/config.properties").write_text(
            f"coordinator=true\nhttp-server.http.port={port}\ndiscovery.uri={self.url}\n"
            f"node.environment=test\nnode.bind-ip={LOOPBACK}\nnode.internal-address={LOOPBACK}\n"
            "web-ui.enabled=false\nhttp-server.log.enabled=false\n"
        )
        (folder / "plugin").mkdir()
        (folder / "plugin/hive").symlink_to(home / "plugin/hive")
        # With a hosts file of its own, Java asks no name server.
        (folder / "hosts").write_text(f"{LOOPBACK} localhost {socket.gethostname()}\n")
        options = f"""-Xmx2G -XX:+UseG1GC -XX:TieredStopAtLevel=1 -Dconfig=etc/config.properties
            -Djdk.attach.allowAttachSelf=true -Djdk.net.hosts.file=hosts
            -Dfile.encoding=UTF-8
            -Djava.net.preferIPv4Stack=true -Dcom.amazonaws.sdk.disableEc2Metadata=true
            -Daws.disableEc2Metadata=true -Djava.rmi.server.hostname={LOOPBACK}""".split()
        java = [str(prefix / "bin/java"), *options, "-cp", f"{home}/lib/*"]
        self.service = Service(stack, folder, [*java, "io.trino.server.TrinoServer"])

    def wait_until_ready(self) -> None:
        self.service.wait_for(
            "Trino", lambda: not json.loads(fetch(f"{self.url}/v1/info"))["starting"]
        )
        self.service.check_listens_only_on_loopback()

    def query(self, sql: str) -> list[list[Any]]:
        # Trino says that it has started some seconds before its node offers the catalog.
        deadline = time.monotonic() + 60
        while True:
            rows, error = self._attempt(sql)
            if not error:
                return rows
            if error["errorName"] != "NO_NODES_AVAILABLE" or time.monotonic() > deadline:
                sys.exit(f"{sql}\nTrino: {error['message']}")
            time.sleep(1)

    def _attempt(self, sql: str) -> tuple[list[list[Any]], dict[str, Any] | None]:
        user = {"X-Trino-User": "test", "X-Trino-Catalog": "hive", "X-Trino-Schema": "warpglass"}
        page = json.loads(fetch(f"{self.url}/v1/statement", user, sql.encode()))
        rows = []
        while True:
            rows += page.get("data", [])
            if "error" in page or "nextUri" not in page:
                return rows, page.get("error")
            page = json.loads(fetch(page["nextUri"], user))

    def run_script(self, script: str) -> list[list[list[Any]]]:
        return [self.query(one) for one in script.split(";") if one.strip()]
