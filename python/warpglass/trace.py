"""A trace, and the questions that it answers. Each is one run of the executable."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import warnings
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from warpglass._command import answer_of, output_of
from warpglass._options import StrPath, option_words
from warpglass.dashboard import Dashboard
from warpglass.errors import Error, TraceWarning
from warpglass.results import Diff, Report, Table, inert

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MAGIC = b"\x89WGT\r\n\x1a\n"


class ExplainFilters(TypedDict, total=False):
    """Times count from the trace's start: text such as "250ms", or a number of seconds."""

    from_: str | float | None
    to: str | float | None
    process: int | Iterable[int] | None
    pid: int | Iterable[int] | None
    rank: int | Iterable[int] | None
    device: int | Iterable[int] | None


class Filters(ExplainFilters, total=False):
    """In the name of a kernel or a range, `*` is any text."""

    stream: int | Iterable[int] | None
    kernel: str | Iterable[str] | None
    range: str | Iterable[str] | None


class Trace:
    """A trace from any supported tool, a folder of them, or several that are merged.

    Its methods take the filters of `warpglass report` as keywords: `from_`, `to`, `process`,
    `pid`, `rank`, `device`, `stream`, `kernel` and `range`.
    """

    def __init__(self, path: StrPath, *more: StrPath) -> None:
        if "" in (path, *more):
            raise Error("a trace's path is empty.")  # It would stand for the working folder.
        self.paths = [Path(each).absolute() for each in (path, *more)]
        """What was opened, as absolute paths."""
        in_place = not more and _start_of(self.paths[0]).startswith(_MAGIC)
        self._stored = self.paths[0] if in_place else self._import()
        self._start = _start_of(self._stored)
        self.warnings = [
            inert(f"{row['code']}: {row['message']}")
            for row in self.view("diagnostics")
            if row["severity"] != "info"
        ]
        """What is missing or doubtful in the trace, when it was opened."""
        if self.warnings:
            warnings.warn(self._described(), TraceWarning, stacklevel=3)

    def view(
        self,
        name: str,
        *,
        sort: str | None = None,
        limit: int | None = None,
        at: str | float | None = None,
        **filters: Unpack[Filters],
    ) -> Table:
        """A view of `warpglass report`, such as "kernels". `sort` is like "calls:asc".

        `at` chooses one instant, as for the "tensors" that were live then.
        """
        if name == "summary":
            raise Error("the summary is several tables. Call summary() for it.")
        options = _words(filters, Filters, view=name, sort=sort, limit=limit, at=at)
        return Table.of_answer(answer_of("report", *options, self._file))

    def summary(self, *, limit: int | None = None, **filters: Unpack[Filters]) -> Report:
        """What `warpglass report` gives with no view."""
        return Report(answer_of("report", *_words(filters, Filters, limit=limit), self._file))

    def sql(self, query: str) -> Table:
        """The result of a DuckDB query over the trace's tables."""
        return Table.of_answer(answer_of("sql", "--", self._file, query))

    def explain(
        self,
        what_if: str | Iterable[str] | Mapping[str, float] | None = None,
        **filters: Unpack[ExplainFilters],
    ) -> Report:
        """Why the run was slow. `what_if` is like "gemm=2x", or `{"gemm": 2}`."""
        if isinstance(what_if, Mapping):
            what_if = [f"{kernel}={factor}x" for kernel, factor in what_if.items()]
        options = _words(filters, ExplainFilters, what_if=what_if or None)
        return Report(answer_of("explain", *options, self._file))

    def diff(
        self,
        after: Trace | StrPath,
        *,
        fail_above: float | None = None,
        noise: float | None = None,
        whole_run: bool = False,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> Diff:
        """What changed from this trace to `after`: `before.diff(after)`, in the command's order.

        `fail_above` and `noise` are percentages. A gate that fails sets the result's `failed`.
        """
        options = _words(
            filters, Filters, fail_above=fail_above, noise=noise, whole_run=whole_run, limit=limit
        )
        later = after if isinstance(after, Trace) else Trace(after)
        return Diff(answer_of("diff", *options, self._file, later._file))

    def dashboard(self, *, height: int = 720, any_size: bool = False) -> Dashboard:
        """What `show` displays, as an object with `_repr_html_`."""
        return Dashboard(self._file, self.paths, height, any_size)

    def show(self, *, height: int = 720, any_size: bool = False) -> None:
        """Shows the dashboard in a notebook, `height` pixels high.

        It is saved with the notebook, so a very large trace is shown only with `any_size`.
        """
        dashboard = self.dashboard(height=height, any_size=any_size)
        ipython = sys.modules.get("IPython")
        ipython.display.display(dashboard) if ipython else print(dashboard)

    def __repr__(self) -> str:
        return f"<warpglass.Trace {self._described()}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Trace, tuple(self.paths)  # A copy cannot share the imported file, which is ours.

    @property
    def _file(self) -> Path:
        """The file to query. It may have grown, but another run must not answer for this one."""
        if not _start_of(self._stored).startswith(self._start):
            raise Error(
                f"{self._stored} has been replaced or removed since it was opened.\n"
                "  Open it again. To compare two runs, give each a file of its own."
            )
        return self._stored

    def _described(self) -> str:
        return "\n  ".join([", ".join(repr(str(path)) for path in self.paths), *self.warnings])

    def _import(self) -> Path:
        """Imports once what each command would import again. The file goes with this object."""
        folder = tempfile.mkdtemp(prefix="warpglass-")
        remove = weakref.finalize(self, _remove, folder, os.getpid())
        file = Path(folder, Path(os.path.abspath(self.paths[0])).name)  # Notes show this name.
        try:
            output_of("import", "-o", file, *self.paths)
        except BaseException:
            remove()
            raise
        return file


def open(path: StrPath, *more: StrPath) -> Trace:
    """Opens a trace from any supported tool, or a folder of them. Several are merged."""
    return Trace(path, *more)


def _start_of(path: Path) -> bytes:
    """Enough to reach past the schema, which all traces share."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b""  # The import says what is wrong with it, or reads the folder or pipe.
    with path.open("rb") as file:
        return file.read(64 << 10)


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # A forked child, such as a data loader's, has a copy of the Trace.
        shutil.rmtree(folder, ignore_errors=True)


def _words(filters: Mapping[str, object], known: type, **options: object) -> list[str]:
    for keyword in filters.keys() - known.__annotations__.keys():
        raise TypeError(
            f"{keyword!r} is not one of {', '.join([*options, *known.__annotations__])}."
        )
    return option_words({**options, **filters})
