"""What a trace answers: tables, and reports of several tables.

They are a list and a dict, so that whatever takes the executable's parsed JSON takes them too.
"""

from __future__ import annotations

import html
import importlib
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

if TYPE_CHECKING:
    import pandas
    import pyarrow

Row = dict[str, Any]

_SHOWN_ROWS = 20
_SHOWN_CHARACTERS = 60

# By the type of a column. Those of pandas are its nullable ones: otherwise one null would turn
# nanoseconds into floats. None is a column of nulls alone, whose type is not known.
_PANDAS_TYPES = {"integer": "Int64", "real": "float64", "boolean": "boolean", "text": "string"}
_ARROW_TYPES = {"integer": "int64", "real": "float64", "boolean": "bool", "text": "string"}


class Table(list[Row]):
    """Rows, each a dict as in `--format json`."""

    def __init__(
        self, rows: Iterable[Row], types: Mapping[str, str | None], notes: Sequence[str] = ()
    ) -> None:
        super().__init__(rows)
        self._types = types
        self.notes = list(notes)
        """What a reader must know to take the rows rightly, such as that records were dropped."""

    @classmethod
    def of_answer(cls, answer: Mapping[str, Any]) -> Table:
        types = {column["name"]: column["type"] for column in answer["columns"]}
        rows = (dict(zip(types, row, strict=True)) for row in answer["rows"])
        return cls(rows, types, answer.get("notes", ()))

    @property
    def columns(self) -> list[str]:
        """The columns' names, also if there are no rows."""
        return list(self._types)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> Table: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Row | Table:
        if isinstance(index, slice):
            return Table(super().__getitem__(index), self._types, self.notes)
        return super().__getitem__(index)

    def to_pandas(self) -> pandas.DataFrame:
        """The rows as a DataFrame. Whole numbers are `Int64`, so they stay exact beside nulls."""
        library = _optional("pandas")
        columns = {
            name: library.Series(self._cells(name), dtype=_PANDAS_TYPES[kind] if kind else object)
            for name, kind in self._types.items()
        }
        frame: pandas.DataFrame = library.DataFrame(columns)
        return frame

    def to_arrow(self) -> pyarrow.Table:
        """The rows as an Arrow table."""
        library = _optional("pyarrow")
        columns = {
            name: library.array(self._cells(name), type=_ARROW_TYPES[kind] if kind else "null")
            for name, kind in self._types.items()
        }
        return library.table(columns)

    def _cells(self, name: str) -> list[Any]:
        # JSON writes the real number 1.0 as 1, and an integer past 64 bits as text among numbers.
        convert = {"real": float, "text": str}.get(self._types[name] or "")
        cells = [row[name] for row in self]
        return [None if cell is None else convert(cell) for cell in cells] if convert else cells

    def _grid(self) -> list[list[str]]:
        """The header and the first rows, as they are shown."""
        rows = ([_shown(row.get(name)) for name in self._types] for row in self[:_SHOWN_ROWS])
        return [[_shown(name) for name in self._types], *rows]

    def _footer(self) -> str:
        count = "1 row" if len(self) == 1 else f"{len(self):,} rows"
        if len(self) > _SHOWN_ROWS:
            count = f"The first {_SHOWN_ROWS} of {count}"
        return count + _note_lines(self.notes)

    def __repr__(self) -> str:
        grid = self._grid()
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        aligns = [str.ljust if kind == "text" else str.rjust for kind in self._types.values()]
        lines = (
            "  ".join(
                align(cell, width) for align, cell, width in zip(aligns, row, widths, strict=True)
            )
            for row in grid
        )
        return "\n".join([*map(str.rstrip, lines), self._footer()])

    def _repr_html_(self) -> str:
        sides = ["left" if kind == "text" else "right" for kind in self._types.values()]
        lines = []
        for number, row in enumerate(self._grid()):
            tag = "td" if number else "th"
            cells = (
                f'<{tag} style="text-align:{side};white-space:nowrap">{html.escape(cell)}</{tag}>'
                for side, cell in zip(sides, row, strict=True)
            )
            lines.append(f"<tr>{''.join(cells)}</tr>")
        # The classes keep a notebook from typesetting what lies between two dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto"><table>'
            f"<thead>{lines[0]}</thead><tbody>{''.join(lines[1:])}</tbody></table>"
            f"<pre>{html.escape(self._footer())}</pre></div>"
        )


class Report(dict[str, Any]):
    """The sections of `--format json` by key: each a Table, or a dict for a single record.

    It prints as the command does.
    """

    def __init__(self, answer: Mapping[str, Any]) -> None:
        for section in answer["sections"]:
            table = Table.of_answer(section)
            self[section["key"]] = table[0] if section["record"] else table
        self.text: str = answer["text"]
        """What the command prints in a terminal."""
        self.notes: list[str] = answer["notes"]
        """What the command says beside that, on standard error."""

    def __repr__(self) -> str:
        return self.text.rstrip("\n") + _note_lines(self.notes)


class Diff(Report):
    """A comparison of two traces."""

    @property
    def failed(self) -> bool:
        """Whether the gate `fail_above` failed, for which the command would exit with 1."""
        return bool(self.get("gate", {}).get("failed"))


def inert(text: str) -> str:
    """With control characters spelled out, since a terminal would obey them."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _note_lines(notes: Sequence[str]) -> str:
    return "".join(f"\n{inert(line)}" for note in notes for line in note.split("\n"))


def _shown(cell: object) -> str:
    if cell is None:
        return "-"
    if isinstance(cell, float):
        return f"{cell:.6g}"
    text = str(cell)
    return inert(text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…")


def _optional(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(f"this needs {module}: {error}. Try: pip install {module}") from error
