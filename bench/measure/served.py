"""A program that takes its turns as it is told, and cannot hang the benchmark.

An order is a line on its standard input, with tabs between the words. The answer is a line of
"@ " and JSON on its standard output.
"""

import contextlib
import json
import os
import random
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from measure.runs import RunError

Item = TypeVar("Item")

TURN_TIMEOUT_S = 8
START_TIMEOUT_S = 30  # For starting CUDA or ending, beside others that do.


def shuffled(items: Sequence[Item]) -> Iterator[list[Item]]:
    """Endless orders for taking turns. In a fixed rotation, each would always follow the same one,
    and inherit whatever that leaves behind. Among three or more, none goes twice in a row."""
    order = list(items)
    while True:
        last = order[-1]
        order = random.sample(order, len(order))
        while len(order) > 2 and order[0] is last:
            random.shuffle(order)
        yield order


class Served:
    def __init__(self, command: Sequence[str], environment: dict[str, str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the program)
        self._process = subprocess.Popen(
            command,
            env=os.environ | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            bufsize=0,
            start_new_session=True,
        )
        self._unread = b""
        self._groups = {self._process.pid}

    def tell(self, *words: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # Waiting for the answer will say why.
            self._process.stdin.write("\t".join(map(str, words)).encode() + b"\n")

    def answer(self, timeout_s: float) -> Any:
        assert self._process.stdout
        deadline = time.monotonic() + timeout_s
        while True:
            while b"\n" in self._unread:
                line, self._unread = self._unread.split(b"\n", 1)
                if line.startswith(b"@ {"):
                    return json.loads(line[2:])
            left_s = max(0, deadline - time.monotonic())
            if not select.select([self._process.stdout], [], [], left_s)[0]:
                raise self._failure(f"no answer after {timeout_s:g} s")
            if not (more := self._process.stdout.read(1 << 16)):
                self.wait(1)
                raise self._failure("it ended early")
            self._unread += more

    def find_groups(self) -> None:
        """Notes the process groups of a profiler around it, for `signal`."""
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):  # It has ended, or is not ours.
                if os.getsid(int(process.name)) == self._process.pid:
                    self._groups.add(os.getpgid(int(process.name)))

    def signal(self, number: int) -> None:
        for group in list(self._groups):
            try:
                os.killpg(group, number)
            except ProcessLookupError:
                self._groups.remove(group)

    def end_orders(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def interrupt(self) -> None:
        self._process.send_signal(signal.SIGINT)

    def wait(self, timeout_s: float, also_fine: Sequence[int] = ()) -> None:
        try:
            if (status := self._process.wait(timeout_s)) not in (0, *also_fine):
                raise self._failure(f"exit status {status}")
        except subprocess.TimeoutExpired:
            raise self._failure(f"no end after {timeout_s:g} s") from None

    def errors(self) -> str:
        size = os.fstat(self._errors.fileno()).st_size
        return os.pread(self._errors.fileno(), size, 0).decode(errors="replace")

    def close(self) -> None:
        if self._errors.closed:
            return
        self.find_groups()
        self.signal(signal.SIGKILL)
        self._groups.clear()
        with contextlib.suppress(subprocess.TimeoutExpired):  # It may be stuck in the driver.
            self._process.wait(2)
        for file in (self._errors, self._process.stdin, self._process.stdout):
            assert file
            file.close()

    def _failure(self, what: str) -> RunError:
        errors = self.errors().strip()[-600:]
        return RunError(f"{what}: {errors}" if errors else what)
