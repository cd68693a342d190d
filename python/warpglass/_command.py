"""Runs the executable's commands that read traces."""

import json
import os
import shutil
import signal
import subprocess
import sys
from typing import Any

from warpglass._executable import executable
from warpglass._options import StrPath
from warpglass.errors import Error

_NOTEBOOK_COLUMNS = 110


def output_of(*words: StrPath) -> bytes:
    """What a command prints. Raises an Error if it fails."""
    done = _run(*words)
    if done.returncode != 0:
        raise _failure(done)
    return done.stdout


def answer_of(command: str, *words: StrPath) -> dict[str, Any]:
    """A command's answer in the format `typed-json`, which docs/views.md describes."""
    done = _run(command, "--format", "typed-json", *words)
    # The status cannot tell: `diff` gives 1 both for an error and for a gate that fails.
    try:
        answer: dict[str, Any] = json.loads(done.stdout)
    except ValueError:
        raise _failure(done) from None
    return answer


def _run(*words: StrPath) -> subprocess.CompletedProcess[bytes]:
    command = [executable(), *words]
    try:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "COLUMNS": str(_text_width())},
        )
    except OSError as error:
        raise Error(f"cannot run {command[0]}: {error.strerror}.") from None
    with child:
        try:
            out, err = child.communicate()
        except BaseException:  # An interrupt may have reached this process alone.
            child.kill()
            child.wait()
            raise
    return subprocess.CompletedProcess(command, child.returncode, out, err)


def _text_width() -> int:
    """0 is any width. A notebook's own terminal, if it has one, is that of its server."""
    if "ipykernel" in sys.modules:
        return _NOTEBOOK_COLUMNS
    return shutil.get_terminal_size(fallback=(0, 0)).columns


def _failure(done: subprocess.CompletedProcess[bytes]) -> Error:
    message = done.stderr.decode(errors="backslashreplace").strip().removeprefix("warpglass: ")
    if done.returncode < 0:
        message = (
            f"warpglass was ended by a signal: {signal.strsignal(-done.returncode)}.\n{message}"
        )
    return Error(message.strip() or f"{done.args[0]} ended with {done.returncode} and no answer.")
