"""A team server on loopback, for the length of a measurement."""

import os
import subprocess
import urllib.error
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Server:
    url: str
    key: str
    process: "subprocess.Popen[str]"

    def environment(self) -> dict[str, str]:
        ours = {"WARPGLASS_URL": self.url, "WARPGLASS_API_KEY": self.key, "no_proxy": "*"}
        return os.environ | ours

    def get(self, path: str) -> tuple[int, bytes]:
        """Returns the status and the body."""
        headers = {"Authorization": f"Bearer {self.key}"}
        try:
            with DIRECT.open(urllib.request.Request(self.url + path, headers=headers)) as answer:
                return answer.status, answer.read()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read()


@contextmanager
def serve(
    warpglass: str, data: Path, wrapper: Sequence[str] = (), more_options: Sequence[str] = ()
) -> Iterator[Server]:
    """Serves `data`, which is made if it is not there, through the command `wrapper`."""

    def admin(words: str) -> str:
        command = [warpglass, "serve", *words.split(), "--data", str(data)]
        return subprocess.check_output(command, text=True).strip()

    if not data.exists():
        admin("user add bench --admin")
    key = admin("key add --user bench")
    options = ["--data", str(data), "--listen", "127.0.0.1:0", "--request-log", "off"]
    command = [*wrapper, warpglass, "serve", *options, *more_options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield Server(process.stdout.readline().strip(), key, process)
        finally:
            process.terminate()
