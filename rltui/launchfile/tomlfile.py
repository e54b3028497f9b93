"""Reads TOML, and changes one key in it without touching any other byte.

tomlkit reads and writes the values. It keeps no positions, so a scan of the tokens finds where each one is.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError

from rltui.findings import InputError

_STRING = r'''"""(?:\\[\s\S]|[^\\])*?"{3,5}|\'\'\'[\s\S]*?\'{3,5}|"(?:\\.|[^"\\])*"|'[^']*\''''
_TOKEN = re.compile(rf"""{_STRING}|#[^\r\n]*|[\n\[\]{{}}=,]|[^\s\[\]{{}}=,#"']+""")
_NAME = re.compile(rf"""{_STRING}|[^\s."']+""")


class _Pair(NamedTuple):
    start: int
    value: int
    end: int
    is_inline: bool = False


class _Table(NamedTuple):
    start: int
    end: int
    """Of its last pair, or else of its header."""


@lru_cache(maxsize=32)
def load(text: str) -> Mapping[str, Any]:
    try:
        return tomlkit.parse(text).unwrap()
    except (TOMLKitError, ValueError, RecursionError) as error:
        raise InputError(f"It isn't valid TOML: {error}.") from None


def flatten(data: Mapping[str, Any], prefix: str = "") -> dict[str, object]:
    """By dotted key. An empty table and an array of tables are leaves."""
    leaves: dict[str, object] = {}
    for name, value in data.items():
        leaves |= flatten(value, f"{prefix}{name}.") if isinstance(value, dict) and value else {prefix + name: value}
    return leaves


def holds(text: str, key: str) -> bool:
    return any(_is_within(leaf, key) for leaf in flatten(load(text)))


def line_of(text: str, key: str) -> int | None:
    places = _places(text)
    place = places.pairs.get(key) or places.tables.get(key) or places.arrays.get(key)
    return text.count("\n", 0, place.start) + 1 if place else None


def set_key(text: str, key: str, value: object) -> str:
    places = _places(text)
    if any(_is_within(key, name) for name in places.arrays):
        raise InputError(f"{key} is a list of tables. Change it in your editor.")
    if pair := places.pairs.get(key):
        edited = text[: pair.value] + _written(value, text[pair.value : pair.end]) + text[pair.end :]
    elif holds(text, key):
        return text if value == {} else set_key(unset_key(text, key), key, value)
    else:
        edited = _added(text, key, _written(value))
    others = {name: old for name, old in flatten(load(text)).items() if not _is_within(name, key)}
    kept = {name: old for name, old in others.items() if old != {} or not _is_within(key, name)}
    if not _reads_as(edited, kept | flatten({key: value})):
        raise InputError(f"{key} can't be set without changing other keys of the file. Change it in your editor.")
    return edited


def unset_key(text: str, key: str) -> str:
    """A table goes with all that is in it. The table around the key stays, since it may switch something on."""
    places, edited = _places(text), text
    tables = [table for name, table in places.every_table if name and _is_within(name, key)]
    pairs = [pair for name, pair in places.pairs.items() if _is_within(name, key)]
    spans = [_lines(text, table.start, table.end) for table in tables]
    spans += [_with_comma(text, pair) if pair.is_inline else _lines(text, pair.start, pair.end) for pair in pairs]
    removed = 0
    reached = 0
    for start, end in sorted(spans):
        if end > (start := max(start, reached)):
            edited = edited[: start - removed] + edited[end - removed :]
            removed, reached = removed + end - start, end
    kept = {name: old for name, old in flatten(load(text)).items() if not _is_within(name, key)}
    around: list[dict[str, object]] = [{key[:at]: {}} for at, letter in enumerate(key) if letter == "."]
    if not any(_reads_as(edited, kept | emptied) for emptied in ({}, *around)):
        raise InputError(f"{key} can't be removed without changing other keys of the file. Use your editor.")
    return edited


def _is_within(key: str, section: str) -> bool:
    return key == section or key.startswith(f"{section}.")


def _reads_as(text: str, leaves: Mapping[str, object]) -> bool:
    try:
        found = flatten(load(text))
    except InputError:
        return False
    # As text, where nan equals itself and 1 isn't true.
    return found.keys() == leaves.keys() and all(repr(found[key]) == repr(leaves[key]) for key in found)


def _written(value: object, old: str = "") -> str:
    if isinstance(value, str) and re.fullmatch(r"'[^']+'", old) and "'" not in value and value.isprintable():
        return f"'{value}'"
    holder = tomlkit.array()  # In an array, tables are written inline.
    try:
        holder.append(value)
    except (TOMLKitError, TypeError, ValueError):
        raise InputError(f"TOML has no way to write {value!r}.") from None
    return holder.as_string()[1:-1]


def _added(text: str, key: str, value: str) -> str:
    places, newline = _places(text), "\r\n" if "\r\n" in text else "\n"
    sections = [key[:at] for at, letter in enumerate(key) if letter == "."][::-1]
    if outer := next((name for name in sections if name in places.pairs), None):
        pair = places.pairs[outer]
        rest = text[pair.value + 1 :]
        comma = "" if rest.lstrip().startswith("}") else ","
        return f"{text[: pair.value + 1]} {_dotted(key[len(outer) + 1 :])} = {value}{comma}{rest}"
    section = sections[0] if sections else ""
    home = next((name for name in sections if name in places.tables), "")
    table = places.tables[home]
    # A section that dotted keys have opened can't have a header too.
    inner = (name for name, pair in places.pairs.items() if table.start <= pair.start < table.end)
    if home != section and not any(_is_within(name, section) for name in inner):
        gap = newline * (bool(text) + (not text.endswith("\n") and bool(text)))
        return f"{text}{gap}[{_dotted(section)}]{newline}{_dotted(key[len(section) + 1 :])} = {value}{newline}"
    at = _lines(text, table.end, table.end)[1] if table.end else 0
    line = f"{_dotted(key[len(home) + bool(home) :])} = {value}"
    return text[:at] + (newline + line if at and text[at - 1] != "\n" else line + newline) + text[at:]


def _dotted(key: str) -> str:
    return ".".join(tomlkit.key(name).as_string() for name in key.split("."))


def _lines(text: str, start: int, end: int) -> tuple[int, int]:
    return text.rfind("\n", 0, start) + 1, text.find("\n", end) + 1 or len(text)


def _with_comma(text: str, pair: _Pair) -> tuple[int, int]:
    if after := re.compile(r"\s*,[ \t]*").match(text, pair.end):
        return pair.start, after.end()
    return len(text[: pair.start].rstrip(" \t").removesuffix(",")), pair.end


class _Places:
    """Where the pairs and tables of a valid document are, by dotted key."""

    def __init__(self, text: str) -> None:
        self.pairs: dict[str, _Pair] = {}
        self.tables: dict[str, _Table] = {}
        self.arrays: dict[str, _Table] = {}
        self.every_table = [("", _Table(0, 0))]
        self._text, self._at = text, 0
        self._tokens = [token for token in _TOKEN.finditer(text) if token[0][0] != "#"]
        while self._at < len(self._tokens):
            self._statement()
        for name, table in self.every_table:
            (self.arrays if text.startswith("[[", table.start) and name else self.tables).setdefault(name, table)

    def _statement(self) -> None:
        first = self._tokens[self._at]
        if first[0] == "\n":
            self._at += 1
        elif first[0] == "[":
            end = self._pass_value()
            self.every_table.append((_key(self._text[first.start() : end].strip("[]")), _Table(first.start(), end)))
        else:
            name, table = self.every_table[-1]
            self.every_table[-1] = name, table._replace(end=self._pair(name, is_inline=False))

    def _pair(self, section: str, *, is_inline: bool) -> int:
        start = self._tokens[self._at].start()
        while self._tokens[self._at][0] != "=":
            self._at += 1
        key = f"{section}." * bool(section) + _key(self._text[start : self._tokens[self._at].start()])
        self._at += 1
        first = self._tokens[self._at]
        end = self._inline_table(key) if first[0] == "{" else self._pass_value()
        self.pairs[key] = _Pair(start, first.start(), end, is_inline)
        return end

    def _inline_table(self, key: str) -> int:
        self._at += 1
        while (token := self._tokens[self._at])[0] != "}":
            if token[0] in ("\n", ","):
                self._at += 1
            else:
                self._pair(key, is_inline=True)
        self._at += 1
        return token.end()

    def _pass_value(self) -> int:
        depth = 0
        while self._at < len(self._tokens) and (depth or self._tokens[self._at][0] not in ("\n", ",", "}")):
            token = self._tokens[self._at][0]
            depth += (token in ("[", "{")) - (token in ("]", "}"))
            self._at += 1
        return self._tokens[self._at - 1].end()


@lru_cache(maxsize=32)
def _places(text: str) -> _Places:
    load(text)
    return _Places(text)


def _key(written: str) -> str:
    return ".".join(str(tomlkit.value(name)) if name[0] in "\"'" else name for name in _NAME.findall(written))
