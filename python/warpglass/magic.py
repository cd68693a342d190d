"""The cell magic `%%warpglass`, for IPython and Jupyter."""

import argparse
import ast
import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from IPython.core.error import UsageError
from IPython.display import display

from warpglass.recording import profile

# Running a cell again replaces its own trace, though no other file.
_written: set[Path] = set()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"%%warpglass: {message}")


def _parse(line: str) -> tuple[argparse.Namespace, list[str]]:
    """The magic's own options, and those that are left for the recorder."""
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument(
        "-o", "--output", type=lambda path: Path(os.path.expanduser(path)).absolute()
    )
    parser.add_argument("--as", dest="variable", default="_trace")
    parser.add_argument("--no-dashboard", action="store_true")
    parser.add_argument("-q", "--quiet", action="store_true")
    try:
        own, rest = parser.parse_known_args(shlex.split(line))
    except ValueError as error:
        parser.error(str(error))
    if not own.variable.isidentifier():
        parser.error(f"--as takes the name of a variable, not {own.variable!r}.")
    return own, rest


def _compile(shell: Any, cell: str) -> Callable[[], object]:
    """A function that runs the cell, and returns the value of its last expression.

    The shell's own run_cell would swallow an exception, and record the display of that value.
    """
    source = "\n" + shell.transform_cell(cell)  # The magic was line 1.
    file = shell.compile.cache(source)  # So that tracebacks show the lines.
    tree = shell.transform_ast(shell.compile.ast_parse(source, file))
    last: ast.expr = ast.Constant(None, lineno=1, col_offset=0)
    if tree.body and isinstance(tree.body[-1], ast.Expr) and not source.rstrip().endswith(";"):
        last = tree.body.pop().value
    statements = shell.compile(tree, file, "exec")
    expression = shell.compile(ast.Expression(last), file, "eval")

    def run() -> object:
        exec(statements, shell.user_global_ns, shell.user_ns)
        return eval(expression, shell.user_global_ns, shell.user_ns)

    return run


def register(shell: Any) -> None:
    def warpglass(line: str, cell: str) -> object:
        """Records the cell, shows its summary and dashboard, and leaves its Trace in `_trace`.

        %%warpglass [-o FILE] [--as NAME] [--no-dashboard] [--quiet] [options of warpglass trace]
        """
        own, rest = _parse(line)
        run = _compile(shell, cell)
        recording = profile(own.output, force=own.output in _written, quiet=True, arguments=rest)
        try:
            with recording:
                value = run()
        finally:
            if recording.finished:
                _written.add(recording.path)
                shell.user_ns[own.variable] = recording.trace
        if recording.finished and not own.quiet:
            print(f"{own.variable} = warpglass.open({str(recording.path)!r})")
            display(recording.trace.summary())  # type: ignore[no-untyped-call]
            if not own.no_dashboard:
                recording.trace.show()
        return value

    shell.register_magic_function(warpglass, "cell")
