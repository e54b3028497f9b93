"""Text that a terminal can show: no control characters, and only ASCII where the locale has nothing more."""

from __future__ import annotations

import os
import re
import unicodedata
from functools import cache

# Control characters, the marks that reorder text, and what undecodable bytes become.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STAND_INS = {"\t": "    ", "\n": "↵", "\r": "␍", "\x1b": "␛"}
_LOOKALIKES = {
    "─━—–╴╶": "-",
    "│┃▏▕": "|",
    "█▉▊▋▌▇▐": "#",
    "▆▅": "=",
    "▄▃": "-",
    "▂▁": "_",
    "░·": ".",
    "▒": ":",
    "✗×": "x",
    "✓": "+",
    "▲": "!",
    "▸›→▶": ">",
    "←": "<",
    "▾↓": "v",
    "↑": "^",
    "●•■": "*",
    "○": "o",
    "…≈": "~",
    "÷": "/",
    "‘’": "'",
    "“”": '"',
}


def printable(text: str) -> str:
    """As one line."""
    return _UNPRINTABLE.sub(lambda match: _STAND_INS.get(match[0], "�"), text)


def speaks_utf8() -> bool:
    """Python itself writes UTF-8 under LC_ALL=C, so ask the locale's variables instead."""
    name = os.environ.get("LC_ALL") or os.environ.get("LC_CTYPE") or os.environ.get("LANG") or "UTF-8"
    return "utf8" in name.lower().replace("-", "")


def as_ascii(text: str) -> str:
    """Of the same width."""
    return text if text.isascii() else "".join(map(_ascii, text))


@cache
def _ascii(character: str) -> str:
    for characters, lookalike in _LOOKALIKES.items():
        if character in characters:
            return lookalike
    if "\u2500" <= character <= "\u257f":
        return "+"
    if "\u2580" <= character <= "\u259f" or "\u2800" <= character <= "\u28ff":
        return "*"
    bare = unicodedata.normalize("NFKD", character)[0]
    cells = 2 if unicodedata.east_asian_width(character) in "WF" else 0 if unicodedata.combining(character) else 1
    return (bare if bare.isascii() else "?") * cells
