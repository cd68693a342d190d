"""Scopes, steps, marks and counters. While nothing records, each only tests one variable."""

import atexit
import functools
import threading
from collections.abc import Callable
from typing import Any, SupportsFloat, TypeVar, cast

from warpglass import _probe

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _encoded(name: str) -> bytes:
    return str(name).encode(errors="backslashreplace").replace(b"\0", b"\\x00")


class _OpenRanges(threading.local):
    """The ranges that each thread has open in one recording, outermost first.

    The probe has only push and pop. Knowing what is open lets a range be ended out of order, and
    keeps one that began before the recording from ending another.
    """

    def __init__(self, table: _probe.Table) -> None:
        self.table = table
        self.stack: list[Scope] = []
        self.step: Scope | None = None

    def begin(self, scope: "Scope") -> None:
        self.table.push(_encoded(scope.name))
        self.stack.append(scope)

    def end(self, scope: "Scope | None", successor: "Scope | None" = None) -> None:
        """Ends `scope` if it is open. `successor` then begins in its place."""
        resumed = []
        if scope in self.stack:
            while True:
                self.table.pop()
                inner = self.stack.pop()
                if inner is scope:
                    break
                # A step ends with the scope that it began in. Any other range is cut in two.
                if inner is not self.step:
                    resumed.append(inner)
        if successor is not None:
            resumed.append(successor)
        while resumed:
            self.begin(resumed.pop())


_open: _OpenRanges | None = None


def connect(table: _probe.Table) -> None:
    """Sends annotations to a recording that has just begun."""
    global _open  # noqa: PLW0603
    _open = _OpenRanges(table)


@atexit.register
def disconnect() -> None:
    """Ends the calling thread's last step, before the recording ends."""
    global _open  # noqa: PLW0603
    ranges, _open = _open, None
    if ranges is not None:
        ranges.end(ranges.step)


class Scope:
    """A named range: a context manager and a decorator. Threads may share and re-enter one."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        if (ranges := _open) is not None:
            ranges.begin(self)

    def __exit__(self, *exception: object) -> None:
        if (ranges := _open) is not None:
            ranges.end(self)

    def __call__(self, function: _Function) -> _Function:
        import inspect  # Slower to import than all of this package.

        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(
                "scope cannot decorate a generator, whose call returns before it does any work. "
                "Use `with warpglass.scope(name):` inside it."
            )

        def call(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        async def wait(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return await function(*arguments, **keywords)

        wrapper = wait if inspect.iscoroutinefunction(function) else call
        return cast(_Function, functools.wraps(function)(wrapper))


class Step:
    """A step that has begun. As a context manager, it ends the step with its block."""

    __slots__ = ("_scope",)

    def __init__(self, scope: Scope | None) -> None:
        self._scope = scope

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        if (ranges := _open) is not None:
            ranges.end(self._scope)


_UNRECORDED_STEP = Step(None)


def scope(name: str) -> Scope:
    """A named range, as `with scope("forward"):` or `@scope("forward")`."""
    if callable(name):
        raise TypeError('scope needs a name, as in @warpglass.scope("forward").')
    return Scope(name)


def step() -> Step:
    """Ends this thread's step, if it is in one, and begins the next.

    Call it once in each iteration of the main loop, or write `with step():` around the iteration.
    """
    if (ranges := _open) is None:
        return _UNRECORDED_STEP
    following = Scope("step")
    ranges.end(ranges.step, successor=following)
    ranges.step = following
    return Step(following)


def mark(name: str) -> None:
    """A named instant."""
    if (ranges := _open) is not None:
        ranges.table.mark(_encoded(name))


def counter(name: str, value: SupportsFloat) -> None:
    """A sample of a series, such as the loss. It holds until the next one of that name."""
    if (ranges := _open) is not None:
        ranges.table.counter(_encoded(name), float(value))


if _launchers := _probe.launchers_table():
    connect(_launchers)
