"""Turns keyword arguments into the executable's options."""

import os
from collections.abc import Iterable, Mapping

StrPath = str | os.PathLike[str]


def option_words(options: Mapping[str, object]) -> list[str]:
    """`{"from_": "1s", "whole_run": True, "rank": [0, 1]}` as words of a command line."""
    words = []
    for keyword, value in options.items():
        option = "--" + keyword.rstrip("_").replace("_", "-")
        if value is True:
            words.append(option)
        elif value is not None and value is not False:
            for item in _items(keyword, value):
                # Two words, since the parser would read `--kernel=` as having no value yet. It
                # takes the next word as the value, whatever that begins with.
                words += [option, str(item)]
    return words


def _items(keyword: str, value: object) -> list[object]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [value]
    items = list(value)
    if not items:  # Leaving the option out would select everything, the opposite of what was asked.
        raise ValueError(f"{keyword} is empty. Give at least one value, or None.")
    # An option is repeated for each text, but takes numbers as one list.
    return items if isinstance(items[0], str) else [",".join(map(str, items))]
