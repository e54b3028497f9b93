"""Regular expressions from data files, and the plain text that lets most lines skip them."""

from __future__ import annotations

import re
import sys
from functools import cached_property
from typing import Any, Iterable, Tuple

if sys.version_info >= (3, 11):
    from re import _parser as regex_parser  # type: ignore[attr-defined]
else:
    import sre_parse as regex_parser

MAX_SPELLINGS = 8

Items = Iterable[Tuple[Any, Any]]

_SPACES = re.compile(r"(\\.|\[\^?\]?(?:\\.|[^\]\\])*\])|( +)(?![?*+{ ])")
_SPACES_AND_DIGITS = b" \t\n0123456789"


def squeezed(text: str) -> str:
    """What stays the same when a message is wrapped, or logged again with other numbers."""
    return text.encode(errors="replace").translate(None, _SPACES_AND_DIGITS).decode()  # Far faster on bytes.


class Pattern:
    """A space in it matches any whitespace or none, because wrapping adds and swallows spaces."""

    def __init__(self, source: str) -> None:
        """Raises re.error."""
        self.source = source
        parsed = regex_parser.parse(source)
        self.names: frozenset[str] = frozenset(parsed.state.groupdict)
        ignores_case = parsed.state.flags & re.IGNORECASE
        self.literals: tuple[str, ...] = () if ignores_case else _required(parsed)
        """Every match holds one of these; empty if there is no such text."""
        self.weight = _literal_length(parsed)
        self._squeezed = tuple(squeezed(literal) for literal in self.literals)

    @cached_property
    def regex(self) -> re.Pattern[str]:
        try:
            return re.compile(_SPACES.sub(lambda match: match[1] or r"\s*", self.source))
        except re.error:
            return re.compile(self.source)  # A look-behind must keep its width.

    def may_match(self, squeezed_text: str) -> bool:
        for literal in self._squeezed:
            if literal in squeezed_text:
                return True
        return not self._squeezed


def _required(items: Items) -> tuple[str, ...]:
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
            choices.append(_required(argument[3]))
        elif operation.name == "BRANCH":
            # The parser moves what the branches begin with in common out in front of them.
            start = [] if runs[1:] else [(regex_parser.LITERAL, ord(character)) for character in runs[0]]
            branches = [_required([*start, *branch]) for branch in argument[1]]
            if all(branches):
                choices.append(tuple(literal for branch in branches for literal in branch))
        choices.append(runs)
        runs = ("",)
    best = max([*choices, runs], key=lambda literals: min(map(len, literals), default=0))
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
