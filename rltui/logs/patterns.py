"""Regular expressions from data files, and the plain text that lets most lines skip them."""

from __future__ import annotations

import re
import sys
from functools import cached_property
from typing import Any, Iterable, Iterator, Tuple

from rltui.logs.loosening import QUOTES, loosened
from rltui.logs.prefilter import ANY_TEXT

if sys.version_info >= (3, 11):
    from re import _parser as regex_parser  # type: ignore[attr-defined]
else:
    import sre_parse as regex_parser

MAX_SPELLINGS = 8
COMMON_WORD_LETTERS = 8

Items = Iterable[Tuple[Any, Any]]

_SPACES = re.compile(r"(\\.|\[\^?\]?(?:\\.|[^\]\\])*\])|( +)(?![?*+{ ])")
_ASCII_LAYOUT = b" \t\r\n'\"`"
_LAYOUT_AND_DIGITS = _ASCII_LAYOUT + b"0123456789"
_OTHER_LAYOUT = re.compile(f"[{QUOTES[3:]}\u00a0]")
_QUOTED_GROUP = re.compile(rf"\(\?P<(\w+)>[{QUOTES}]")


def squeezed(text: str, dropped: bytes = _LAYOUT_AND_DIGITS) -> str:
    """What stays the same when a message is wrapped, quoted in another way, or logged again with other numbers."""
    text = text if text.isascii() else _OTHER_LAYOUT.sub("", text)
    return text.encode(errors="replace").translate(None, dropped).decode()  # Far faster on bytes.


def without_layout(text: str) -> str:
    """Its lines stay apart."""
    return squeezed(text, _ASCII_LAYOUT.replace(b"\n", b""))


class Pattern:
    """Quotes, backticks and white space never decide whether it matches, since libraries and terminals change them."""

    def __init__(self, source: str) -> None:
        """Raises re.error."""
        self.source = source
        parsed = regex_parser.parse(source)
        self.names: frozenset[str] = frozenset(parsed.state.groupdict)
        ignores_case = parsed.state.flags & re.IGNORECASE
        self.literals: tuple[str, ...] = () if ignores_case else _required(parsed)
        """Every match holds one of these, but for layout; empty if there is no such text."""
        self.scanned_for: tuple[str, ...] = () if ignores_case else _required(parsed, lengthens=True)
        """The same, but one that is a common word is joined by `ANY_TEXT` to the plain text before it."""
        self.weight = _literal_length(parsed)
        self._squeezed = tuple(squeezed(literal) for literal in self.literals)

    def regexes(self) -> Iterator[re.Pattern[str]]:
        """As written first, where quotes best show how far a capture reaches. Then whatever the layout."""
        yield self._as_written
        if self._loose:
            yield self._loose

    def found_in(self, text: str) -> bool:
        return any(regex.search(text) for regex in self.regexes())

    def captures(self, match: re.Match[str]) -> dict[str, str]:
        """On one line, and without quotes that the pattern didn't ask for."""
        found = {name: " ".join(match[name].split()) for name in self.names if match[name] is not None}
        quoted = _QUOTED_GROUP.findall(self.source)
        return {name: text if name in quoted else _unquoted(text) for name, text in found.items()}

    def may_match(self, squeezed_text: str) -> bool:
        for literal in self._squeezed:
            if literal in squeezed_text:
                return True
        return not self._squeezed

    @cached_property
    def _as_written(self) -> re.Pattern[str]:
        try:
            return re.compile(_SPACES.sub(lambda match: match[1] or r"\s*", self.source))
        except re.error:
            return re.compile(self.source)  # A look-behind must keep its width.

    @cached_property
    def _loose(self) -> re.Pattern[str] | None:
        source = loosened(self.source)
        try:
            return re.compile(source) if source else None
        except re.error:
            return None


def _unquoted(text: str) -> str:
    inner = text.strip(QUOTES)
    return text if any(quote in inner for quote in QUOTES) else inner


def _required(items: Items, lengthens: bool = False) -> tuple[str, ...]:
    earlier: list[tuple[str, ...]] = []
    choices: list[tuple[str, ...]] = []
    runs: tuple[str, ...] = ("",)
    for operation, argument in items:
        if operation.name == "LITERAL":
            runs = tuple(run + chr(argument) for run in runs) if runs[1:] else (runs[0] + chr(argument),)
            continue
        spellings = _spellings([(operation, argument)])
        if spellings and len(runs) * len(spellings) <= MAX_SPELLINGS:
            runs = tuple(run + spelling for run in runs for spelling in spellings)
            continue
        if operation.name == "SUBPATTERN" and not argument[1] & re.IGNORECASE:
            choices.append(_required(argument[3], lengthens))
        elif operation.name == "BRANCH":
            # The parser moves what the branches begin with in common out in front of them.
            start = [] if runs[1:] else [(regex_parser.LITERAL, ord(character)) for character in runs[0]]
            branches = [_required([*start, *branch], lengthens) for branch in argument[1]]
            if all(branches):
                choices.append(tuple(literal for branch in branches for literal in branch))
        choices.append(runs)
        if operation.name != "BRANCH" and len(runs) == 1 and squeezed(runs[0]):
            earlier.append(runs)
        runs = ("",)
    best = max([*choices, runs], key=lambda literals: min(map(len, literals), default=0))
    if lengthens and best is runs and earlier and max(len(squeezed(run)) for run in runs) <= COMMON_WORD_LETTERS:
        return tuple(earlier[-1][0] + ANY_TEXT + run for run in runs)
    return best if all(literal.strip() for literal in best) else ()


def _spellings(items: Items) -> list[str]:
    """Every text that it matches, if it is plain text and a few alternatives."""
    spellings = [""]
    for operation, argument in items:
        if operation.name == "LITERAL":
            endings = [chr(argument)]
        elif operation.name == "SUBPATTERN" and not argument[1]:
            endings = _spellings(argument[3])
        elif operation.name == "BRANCH" and all(branches := [_spellings(branch) for branch in argument[1]]):
            endings = [spelling for branch in branches for spelling in branch]
        else:
            return []
        spellings = [spelling + ending for spelling in spellings for ending in endings]
        if len(spellings) > MAX_SPELLINGS:
            return []
    return spellings


def _literal_length(items: Items) -> int:
    length = 0
    for operation, argument in items:
        if operation.name == "LITERAL":
            length += 1
        elif operation.name == "SUBPATTERN":
            length += _literal_length(argument[3])
        elif operation.name == "BRANCH":
            length += min(map(_literal_length, argument[1]))
    return length
