"""Reads a config that a trainer printed with `pprint`, even with other lines among its own."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from rltui.launchfile.hydra import format_value, parse_head

_KEY = re.compile(r"[ {]?'([\w.-]+)': ")
_LINE = re.compile(r" +['\"\[({\d]|\{")
_MOST_LINES = 5000
_LONGEST_VALUE = 2000


def printed_overrides(text: str) -> list[str]:
    """Overrides that would set every value shown. `text` begins at the opening brace."""
    found = (f"++{key}={format_value(value)}" for key, value in printed_settings(text))
    return [override for override in found if parse_head(override)]


def printed_settings(text: str) -> Iterator[tuple[str, object]]:
    """A key's column tells its parent, so a lost line costs only its own value."""
    path: list[tuple[int, str]] = []
    pending = ""
    for line in filter(_LINE.match, text.split("\n", _MOST_LINES)[:_MOST_LINES]):
        at = max(0, len(line) - len(line.lstrip()) - 1)
        while (key := _KEY.match(line, at)) and not _is_whole_mapping(line[at:]):
            path = [*(entry for entry in path if entry[0] < at), (at, key[1])]
            at, pending = key.end(), ""
        pending += line[at:]
        if len(pending) < _LONGEST_VALUE and (values := _value(pending)):
            yield from _leaves([name for _, name in path], values[0])
        if line.endswith("}"):
            return


def _is_whole_mapping(text: str) -> bool:
    """`pprint` puts a short one on one line."""
    return text.startswith("{") and len(text) < _LONGEST_VALUE and bool(_value(text))


def _leaves(path: list[str], value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _leaves([*path, str(key)], inner)
    elif path:
        yield ".".join(path), value


def _value(text: str) -> list[object]:
    """The value in a list, or nothing while it is incomplete."""
    text = text.strip().removesuffix(",")
    while text.count("}") > text.count("{") and text.endswith("}"):
        text = text[:-1]
    try:
        return [] if "\\" in text else [ast.literal_eval(text)]
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return []
