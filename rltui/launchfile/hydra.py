"""Hydra's override grammar: `key=value`, `+key=`, `++key=`, `~key`, with lists, dicts and quotes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from rltui.launchfile.limits import NESTING

_NAME = r"[A-Za-z_$][\w$-]*"
_PATH = rf"(?:(?:{_NAME}|\d+)(?:\.(?:{_NAME}|\d+))+|{_NAME})"
_HEAD = re.compile(rf"(\+\+|\+|~|)([A-Za-z_][\w-]*(?:/[A-Za-z_][\w-]*)+|{_PATH})(?:@({_PATH}?))?(=|\Z)", re.ASCII)
_ESCAPE = r"\\[\\()\[\]{}:=, \t]"
_PLAIN = r"[\w/\\+.$%*@?| \t-]"
_UNQUOTED = re.compile(rf"(?:\$\{{[^}}]+\}}|{_ESCAPE}|{_PLAIN}|:)+", re.ASCII)
_DICT_KEY = re.compile(rf"(?:{_ESCAPE}|{_PLAIN})+", re.ASCII)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_FUNCTION = re.compile(r"(choice|range|interval|glob|sort|shuffle|tag|int|float|str|bool|extend_list)[ \t]*\(")
_DIGITS = r"[0-9](?:_?[0-9])*"
_WHOLE = r"(?:0|[1-9](?:_?[0-9])*)"
_POINT = rf"(?:{_WHOLE}?\.{_DIGITS}|{_WHOLE}\.)"
_INT = re.compile(rf"[+-]?{_WHOLE}")
_FLOAT = re.compile(rf"[+-]?(?:(?:{_POINT}|{_WHOLE})e[+-]?{_DIGITS}|{_POINT}|inf|nan)", re.IGNORECASE)
_CONSTANTS = {"true": True, "false": False, "null": None}


class OverrideError(ValueError):
    """Hydra would refuse this override."""


@dataclass(frozen=True)
class Head:
    """The part of an override before its value."""

    prefix: str
    """Empty, `+`, `++` or `~`."""
    key: str
    package: str | None
    value_start: int


@dataclass(frozen=True)
class Sweep:
    """`1,2,3`, which needs --multirun, or a function such as `range(1,4)`."""

    text: str
    is_function: bool = False


@lru_cache(maxsize=4096)
def parse_head(text: str) -> Head | None:
    """None when the word is no override at all."""
    match = _HEAD.match(text)
    if match is None or not (match[4] or match[1] == "~"):
        return None
    return Head(match[1], match[2], match[3], match.end())


@lru_cache(maxsize=4096)
def parse_value(text: str) -> object:
    """The typed value, shared with later calls. Interpolations stay as text. Raises OverrideError."""
    if not text.strip(" \t"):
        return ""
    if _FUNCTION.match(text) and text.rstrip().endswith(")"):
        return Sweep(text, is_function=True)
    reader = _Reader(text)
    elements = reader.elements(depth=0)
    if reader.at < len(text):
        raise reader.refusal()
    return elements[0] if len(elements) == 1 else Sweep(text)


def format_value(value: object, like: str = "") -> str:
    """Text that Hydra reads back as `value`, spelt like the text it replaces."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower() if like in ("true", "false") else str(value)
    if isinstance(value, float):
        return re.sub(r"e(-?)\+?0*(?=\d)", r"e\1", repr(value))
    if isinstance(value, int):
        return str(value)
    if isinstance(value, list | tuple):
        return "[" + ",".join(format_value(item, like.lstrip("[ ")) for item in value) + "]"
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_format_key(key)}:{format_value(item)}" for key, item in value.items()) + "}"
    return _format_text(str(value), like)


def _format_key(key: object) -> str:
    return re.sub(r"([\\()\[\]{}:=, \t])", r"\\\1", str(key))


def _format_text(text: str, like: str) -> str:
    quote = like[:1] if like[:1] in ("'", '"') else ""
    if not quote and _UNQUOTED.fullmatch(text) and not re.search(r"[\\\s]", text) and _typed(text) == text:
        return text
    quote = quote or ('"' if "'" in text else "'")
    escaped = re.sub(rf"(?<!\\)(\\*)({quote}|\Z)", lambda m: m[1] * 2 + ("\\" + quote if m[2] else ""), text)
    return quote + escaped + quote


def _typed(text: str) -> object:
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if len(text) < 400 and _INT.fullmatch(text):
        return int(text)
    if len(text) < 400 and _FLOAT.fullmatch(text):
        return float(text)
    return re.sub(rf"(\$\{{[^}}]+\}})|{_ESCAPE}", lambda match: match[1] or match[0][1], text)


def _unquoted(text: str) -> str:
    quote = text[0]
    return re.sub(rf"(?<!\\)(\\+)({quote}|\Z)", lambda m: "\\" * (len(m[1]) // 2) + m[2], text[1:-1])


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def refusal(self) -> OverrideError:
        if self.at >= len(self.text):
            return OverrideError("it ends before its list, dict or item does")
        character = self.text[self.at]
        if character in "'\"":
            return OverrideError(f"the quote {character} is unclosed or inside a value")
        return OverrideError(f"{character!r} needs quotes that reach Hydra")

    def take(self, symbol: str) -> bool:
        self.skip_spaces()
        found = self.text.startswith(symbol, self.at)
        self.at += found
        return found

    def skip_spaces(self) -> None:
        while self.text.startswith((" ", "\t"), self.at):
            self.at += 1

    def expect(self, symbol: str) -> None:
        if not self.take(symbol):
            raise self.refusal()

    def elements(self, depth: int) -> list[object]:
        found = [self.element(depth)]
        while self.take(","):
            found.append(self.element(depth))
        return found

    def element(self, depth: int) -> object:
        if depth > NESTING:
            raise OverrideError(f"it is nested more than {NESTING} deep")
        if self.take("["):
            if self.take("]"):
                return []
            items = self.elements(depth + 1)
            self.expect("]")
            return items
        if self.take("{"):
            return self.entries(depth + 1)
        if quoted := _QUOTED.match(self.text, self.at):
            self.at = quoted.end()
            return _unquoted(quoted[0])
        return self.primitive(_UNQUOTED)

    def entries(self, depth: int) -> dict[object, object]:
        found: dict[object, object] = {}
        while not self.take("}"):
            if found:
                self.expect(",")
                self.skip_spaces()
            key = self.primitive(_DICT_KEY)
            self.expect(":")
            found[key] = self.element(depth)
        return found

    def primitive(self, pattern: re.Pattern[str]) -> object:
        match = pattern.match(self.text, self.at)
        if match is None:
            raise self.refusal()
        self.at = match.end()
        text = match[0].rstrip(" \t")
        if re.search(r"(?<!\\)(?:\\\\)*:\Z", text):  # Hydra's colon takes the spaces after it along.
            return _typed(match[0])
        ends_in_escaped_space = (len(text) - len(text.rstrip("\\"))) % 2
        return _typed(match[0][: len(text) + ends_in_escaped_space])
