"""Warpglass, a GPU profiler: record a block of Python, and query traces.

with warpglass.profile("run.wg"):
    train()
warpglass.open("run.wg").view("kernels").to_pandas()
"""

import sys as _sys
import typing as _typing

from warpglass._command import output_of as _output_of
from warpglass._executable import executable
from warpglass._probe import stand_by as _stand_by
from warpglass.errors import Error, TraceWarning
from warpglass.ranges import counter, mark, scope, step
from warpglass.recording import Recording, profile
from warpglass.results import Diff, Report, Table
from warpglass.trace import Trace
from warpglass.trace import open as open

# Without `open`, so that `from warpglass import *` leaves the built-in one alone.
__all__ = [
    "Diff",
    "Error",
    "Recording",
    "Report",
    "Table",
    "Trace",
    "TraceWarning",
    "counter",
    "executable",
    "mark",
    "profile",
    "scope",
    "step",
]


def _find_version() -> str:
    from importlib import metadata

    try:
        return metadata.version("warpglass")
    except metadata.PackageNotFoundError:
        return _output_of("--version").decode().split()[-1]


# Finding the version is slow, so it waits until it is asked for. A type checker that saw
# __getattr__ would accept any misspelt name.
if _typing.TYPE_CHECKING:
    __version__: str
else:

    def __getattr__(name):
        if name == "__version__":
            return _find_version()
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def load_ipython_extension(shell: object) -> None:
    """Registers `%%warpglass`. IPython calls this for `%load_ext warpglass`."""
    from warpglass import magic

    magic.register(shell)


_stand_by()
if _shell := getattr(_sys.modules.get("IPython"), "get_ipython", lambda: None)():
    load_ipython_extension(_shell)
