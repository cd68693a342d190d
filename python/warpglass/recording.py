"""Records a part of this process, with no launcher."""

import ctypes
import functools
import os
import time
import warnings
from collections.abc import Sequence
from pathlib import Path

from warpglass import _probe, ranges
from warpglass._executable import executable
from warpglass._options import StrPath, option_words
from warpglass.errors import Error, TraceWarning
from warpglass.trace import Trace


class Recording:
    """One `with profile()` block, and afterwards its trace."""

    def __init__(self, path: Path, arguments: Sequence[str]) -> None:
        self.path = path
        """Where the trace is written."""
        self.finished = False
        """Whether the block has ended and has written the trace."""
        self._arguments = arguments
        self._started_in: int | None = None  # The process that has to stop it.
        self._why_no_trace = "its `with` block has not run."

    @functools.cached_property
    def trace(self) -> Trace:
        """The trace, once the block has ended."""
        if not self.finished:
            raise Error(f"the recording has no trace: {self._why_no_trace}")
        return Trace(self.path)

    def __enter__(self) -> "Recording":
        if self.finished or self._started_in is not None:
            raise Error("a recording runs only once. Call warpglass.profile() for each block.")
        result = _probe.Result(_probe.FAILED)
        try:
            self._start(result)
        except BaseException:
            # Ctrl-C is raised only once the probe has returned, and no __exit__ would follow.
            if result.status == _probe.OK:
                self._stop()
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if self._started_in != os.getpid():  # A forked child leaves its parent's recording on.
            return
        result = self._stop()
        if result.status == _probe.OK:
            return
        if kind is None:
            raise Error(str(result))
        warnings.warn(str(result), TraceWarning, stacklevel=2)  # The block's own exception wins.

    def __repr__(self) -> str:
        return f"<warpglass.Recording {str(self.path)!r}>"

    def _start(self, result: _probe.Result) -> None:
        table = _probe.table()
        words = [os.fsencode(word) for word in self._arguments]
        output = os.fsencode(self.path).replace(b"%", b"%%")
        if any(b"\0" in word for word in [output, *words]):
            raise ValueError("embedded null byte")
        program = os.fsencode(executable())
        with _probe.mirroring_environment():
            table.start(program, output, (ctypes.c_char_p * (len(words) + 1))(*words), 0, result)
        if result.status == _probe.OK:
            self._started_in = os.getpid()
            self._why_no_trace = "its `with` block has not ended."
            ranges.connect(table)
        elif result.status == _probe.ALREADY_RECORDED:
            # A script with a block in it must still run under `warpglass trace`.
            self._why_no_trace = "another recording had this process, and holds the block's work."
            warnings.warn(f"{result} {self.path} is not written.", TraceWarning, stacklevel=3)
        else:
            raise Error(str(result))

    def _stop(self) -> _probe.Result:
        ranges.disconnect()
        self._started_in = None
        self.finished = True
        result = _probe.Result(_probe.FAILED)
        with _probe.mirroring_environment():
            _probe.table().stop(result)
        return result


def profile(
    path: StrPath | None = None,
    *,
    force: bool = False,
    arguments: Sequence[str] = (),
    **options: str | float | bool | None,
) -> Recording:
    """Records a `with` block, and the processes that it starts, into the trace at `path`.

    Without a path, the trace gets a new name in the working folder. `force` replaces a file that
    exists. Options of `warpglass trace` are keywords, such as `stacks=True, name="nightly"`, or
    words in `arguments`, such as `["--stacks"]`.
    """
    if isinstance(arguments, str):
        raise TypeError(f"arguments is a list of words, as in {arguments.split()!r}.")
    if path is None:
        # Ranks on different hosts may share a folder, a second and a process id.
        path = f"python-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.wg"
    words = [*option_words({"force": force, **options}), *arguments]
    return Recording(Path(path).absolute(), words)
