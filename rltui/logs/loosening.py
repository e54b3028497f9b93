"""Rewrites a pattern so that quotes, backticks and white space no longer decide whether it matches."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

QUOTES = "'\"`\u2018\u2019\u201c\u201d"

_QUOTE = f"[{QUOTES}]"
_SPACE = rf"[\s{QUOTES}]*"
_BESIDE_PUNCTUATION = rf"[\s{QUOTES}]{{0,3}}"
# Python prints a missing key's repr, so there a number or a tuple is no name that lost its quotes.
_NO_QUOTE = rf"(?<!{_QUOTE})(?![\s{QUOTES}])(?!(?<=KeyError: )(?:[-\d(<]|None\b))"
_END_OF_NAME = r"(?:(?<![\w.])|(?!\w|[./-]\w))"
_END_OF_TEXT = r"(?=[.,:;)\]]*(?:\s|$))"
_TOKEN = re.compile(
    r"""(?P<whole>\(\?<[=!](?:\\.|[^()\\]|\([^()]*\))*\)|\(\?P=\w+\)|\(\?[a-zA-Z]+\)|\(\?\#[^)]*\))
      | (?P<opening>\((?:\?P<\w+>|\?[=!>]|\?[a-zA-Z-]*:)?)
      | (?P<atom>\[\^?\]?(?:\\.|[^\]\\])*\]|\\(?:x\w\w|u\w{4}|U\w{8}|N\{[^}]*\}|0\d{0,2}|.)|.)
        (?P<repeat>(?:[?*+]|\{\d*,?\d*\})[?+]?)?""",
    re.VERBOSE | re.DOTALL,
)
# Added groups would renumber these, and spaces mean nothing in a verbose pattern.
_UNSAFE = re.compile(r"(?:\\[^1-9]|[^\\])*?(?:\\[1-9]|\(\?\(|\(\?[a-zA-Z]*x)")
_ONLY_QUOTES = re.compile(rf"\\?{_QUOTE}|\[(?:\\?{_QUOTE})+\]")
_PUNCTUATION = re.compile(r"\\[^\w\s]|[^\w\s.^$\\]")


def loosened(source: str) -> str | None:
    """None for a pattern that can't be rewritten. The groups that it adds have names that begin with `_q`."""
    return None if _UNSAFE.match(source) else _Loosener(source).result()


@dataclass
class _Quotation:
    """From an opening quote in the pattern to its closing one."""

    mark: str
    group: str
    open_ended: list[tuple[int, str, str]] = field(default_factory=list)
    """The place, the class and the repeat of each `[^']+` in it, which only the closing quote would stop."""


class _Loosener:
    def __init__(self, source: str) -> None:
        self._tokens = list(_TOKEN.finditer(source))
        self._parts: list[str] = []
        self._groups: list[tuple[bool, _Quotation | None]] = []
        """For each open group: whether it captures, and the quotation that it began in."""
        self._quotation: _Quotation | None = None
        self._gap = ""
        """What may lie before the next thing that matches text."""
        self._takes_gap = False

    def result(self) -> str:
        for index, token in enumerate(self._tokens):
            atom, repeat = token["atom"], token["repeat"] or ""
            if token["whole"]:
                self._parts.append(token[0])
            elif token["opening"]:
                self._open_group(token[0], self._tokens[index + 1][0])
            elif atom in ("|", ")"):
                self._end_branch(token[0])
            elif atom in (" ", r"\ ", r"\s"):
                self._gap = _SPACE
            elif _ONLY_QUOTES.fullmatch(atom) and not repeat and not self._is_apostrophe(index):
                self._quote(atom[-1])
            elif _ONLY_QUOTES.fullmatch(atom):
                self._gap = self._gap or _BESIDE_PUNCTUATION
            else:
                self._text(atom, repeat)
        self._end_branch("")
        return "".join(self._parts)

    def _is_apostrophe(self, index: int) -> bool:
        neighbours = [token[0] for token in self._tokens[max(0, index - 1) : index + 2 : 2]]
        return bool(index) and len(neighbours) == 2 and all(map(str.isalpha, neighbours))

    def _open_group(self, opening: str, first: str) -> None:
        if self._gap and _ONLY_QUOTES.fullmatch(first):
            self._gap = r"\s*"
        # A gap before a look-ahead could give way until that looks at something else.
        if opening not in ("(?=", "(?!"):
            self._put("")
        self._parts.append(opening)
        self._groups.append((opening.startswith("(?P<"), self._quotation))
        self._takes_gap = self._takes_gap and not self._groups[-1][0]

    def _end_branch(self, token: str) -> None:
        # A space that ends an alternative, as in `(?:^|: )`, still lies before what follows the group.
        if self._groups and self._gap == _SPACE:
            self._put("")
        self._gap = ""
        self._parts.append(token)
        outer = self._groups[-1][1] if self._groups else None
        if self._quotation is not outer and (token[:1] != ")" or self._quotation is None):
            self._quotation = outer
        if token[:1] == ")" and self._groups:
            self._groups.pop()
            self._takes_gap = True
        elif not self._groups:
            self._takes_gap = False

    def _text(self, atom: str, repeat: str) -> None:
        is_captured = any(captures for captures, _ in self._groups)
        is_punctuation = not is_captured and bool(_PUNCTUATION.fullmatch(atom))
        if is_punctuation or atom == "$":
            self._gap = self._gap or _BESIDE_PUNCTUATION * (not is_captured)
        if self._quotation and atom.startswith("[^") and any(quote in atom for quote in QUOTES):
            excluded = atom[2:-1]
            self._put(rf"(?:(?({self._quotation.group})|(?!\s))(?!{_QUOTE})[^{excluded}]){repeat}")
            self._quotation.open_ended.append((len(self._parts) - 1, excluded, repeat))
        elif atom[0] == "[" and atom[1] != "^" and (" " in atom or r"\s" in atom):
            self._put(rf"(?:{atom}|(?!{atom})[\s{QUOTES}]){repeat}")
        else:
            self._put(atom + repeat)
        if is_punctuation or atom == "^":
            self._gap = _BESIDE_PUNCTUATION

    def _quote(self, mark: str) -> None:
        quotation = self._quotation
        if quotation and (quotation.mark == mark or (quotation.mark, mark) == ("`", "'")):
            self._close(quotation)
        elif quotation:
            self._gap = self._gap or _BESIDE_PUNCTUATION
        else:
            self._quotation = _Quotation(mark, f"_q{len(self._parts)}")
            space = r"\s*" * self._takes_gap
            self._parts.append(rf"{space}(?:(?P<{self._quotation.group}>{_QUOTE}+)\s*|{_NO_QUOTE})")
            self._gap, self._takes_gap = "", False

    def _close(self, quotation: _Quotation) -> None:
        """Without quotes, what stood between them ends where its name or its word does."""
        for at, excluded, repeat in quotation.open_ended:
            shortest = repeat if repeat[1:].endswith(("?", "+")) or not repeat else f"{repeat}?"
            self._parts[at] = rf"(?:(?!{_QUOTE})[^{excluded}]){shortest}"
        end = _END_OF_TEXT if quotation.open_ended else _END_OF_NAME
        self._parts.append(rf"(?({quotation.group})\s*{_QUOTE}+|{end})")
        self._quotation, self._gap, self._takes_gap = None, _BESIDE_PUNCTUATION, True

    def _put(self, part: str) -> None:
        self._parts += [self._gap * self._takes_gap, part]
        self._gap, self._takes_gap = "", self._takes_gap or bool(part)
