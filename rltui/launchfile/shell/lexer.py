"""Reads one shell word: quotes, escapes and every kind of `$`."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from functools import cache

from rltui.launchfile.limits import NESTING, LimitError
from rltui.launchfile.shell.escapes import unescape
from rltui.launchfile.shell.syntax import (
    Arithmetic,
    Block,
    Characters,
    Parameter,
    Part,
    RawWord,
    ShellSyntaxError,
    Substitution,
)
from rltui.launchfile.shell.text import UNKNOWN_CHARACTER, Site, SiteKind, Source, Text

WORD_ENDS = " \t\n;&|<>()"
_LONGEST_INDEX = 1000
_NAME = re.compile(r"[A-Za-z_]\w*|[\d@*#?$!-]", re.ASCII)
_BRACED_NAME = re.compile(r"([#!](?=[\w@*#]))?([A-Za-z_]\w*|\d+|[@*#?$!-])", re.ASCII)
_OPERATOR = re.compile(r":?[-=+?]|##?|%%?|/[/#%]?|\^\^?|,,?|:|@|\*(?=\})")
_ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*)'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*)`", re.DOTALL)
_TILDE = re.compile(r"((?:[A-Za-z_]\w*=)?)~(?=[/\s;&|)}]|\Z)")
_EXTENDED_GLOB = re.compile(r"(?<=[@?*+!])\(")
_PARENTHESES = re.compile(r"[()]")
_PLAIN_WORD = re.compile(r"""[^ \t\n;&|<>()\\$`"'~]+(?=[ \t\n])""")


@cache
def _common_part(ends: str, is_quoted: bool) -> re.Pattern[str]:
    """A run of plain characters, or a bare `${NAME}`: most of any script."""
    special = re.escape(ends + '\\$`"' + ("" if is_quoted else "'"))
    return re.compile(rf"[^{special}]+|\$\{{([A-Za-z_]\w*)\}}", re.ASCII)


class Lexer(ABC):
    def __init__(self, source: Source, depth: int = 0) -> None:
        self.source = source
        self.text = source.text
        self.at = 0
        self.depth = depth
        self.has_tilde = "~" in self.text

    @abstractmethod
    def enclosed_commands(self) -> Block:
        """Read commands up to and including `)`."""

    @abstractmethod
    def commands_in(self, text: str) -> Block:
        """Parse what backticks hold."""

    def site(self, kind: SiteKind, start: int, quote: str = "") -> Site:
        # Twice as quick as Site(...), and a script has one for every few characters.
        return tuple.__new__(Site, (kind, self.source, start, self.at, quote))

    def enter(self) -> None:
        self.depth += 1
        if self.depth > NESTING:
            raise LimitError(f"is nested over {NESTING} deep")

    def word(
        self, kind: SiteKind = "word", ends: str = WORD_ENDS, quote: str = "", limit: int | None = None
    ) -> RawWord:
        start = self.at
        if ends is WORD_ENDS and not quote and limit is None and (plain := _PLAIN_WORD.match(self.text, start)):
            self.at = plain.end()
            only, site = self._characters(start, ""), self.site(kind, start)
            return RawWord(site, [only], only.value.within(site))
        parts = self._tilde() if self.has_tilde and not quote else []
        self._read_parts(parts, ends, quote, len(self.text) if limit is None else limit)
        if not parts:
            parts.append(self._characters(self.at, quote))
        word = RawWord(self.site(kind, start), parts)
        values = []
        for part in parts:
            if not isinstance(part, Characters):
                return word
            values.append(part.value)
        word.constant = Text.of(values, word.site)
        return word

    def _tilde(self) -> list[Part]:
        match = _TILDE.match(self.text, self.at)
        if match is None:
            return []
        self.at = match.end(1)
        parts: list[Part] = [self._characters(match.start(), "")] if match[1] else []
        self.at += 1
        return [*parts, Parameter(self.site("piece", self.at - 1), "HOME", operator="~")]

    def _characters(self, start: int, quote: str) -> Characters:
        site = self.site("literal", start, quote)
        if self.source.backing is None:
            return Characters(Text(self.text[start : self.at], site), quote != "")
        return self.characters_at(site)

    def characters_at(self, site: Site) -> Characters:
        text, backing = self.text[site.start : site.end], self.source.backing
        if backing is not None and UNKNOWN_CHARACTER in text:
            return Characters(Text.of([backing.slice(site.start, site.end)]), True)
        return Characters(Text(text, site), bool(site.quote))

    def _read_parts(self, parts: list[Part], ends: str, quote: str, limit: int) -> None:
        text, common = self.text, _common_part(ends, quote != "")
        while (start := self.at) < limit:
            character = text[start]
            if character in ends:
                if character not in "<>(" or ends != WORD_ENDS or not self._parenthesized(parts):
                    return
            elif (run := common.match(text, start, limit)) and (not run[1] or self.depth < NESTING):
                self.at = run.end()
                name = run[1]
                parts.append(
                    Parameter(self.site("piece", start, quote), name) if name else self._characters(start, quote)
                )
            elif character == "\\":
                self._escape(parts, quote)
            elif character == "'":
                parts.append(self._single_quoted())
            elif character == '"' and quote != "<<":
                self._double_quoted(parts)
            elif part := self._expansion(quote):
                parts.append(part)
            else:
                self.at += 1
                if quote or not text.startswith('$"', start):
                    parts.append(self._characters(start, quote))

    def _parenthesized(self, parts: list[Part]) -> bool:
        """`<(command)` and `@(a|b)` belong to the word, though their signs would end it."""
        start = self.at
        if self.text.startswith(("<(", ">("), start):
            self.at += 2
            body = self.enclosed_commands()
            parts.append(Substitution(self.site("piece", start), body, is_process=True))
        elif _EXTENDED_GLOB.match(self.text, start) and (end := self._matching_parenthesis(start)) > 0:
            self.at = end + 1
            parts.append(self._characters(start, ""))
        return self.at > start

    def _escape(self, parts: list[Part], quote: str) -> None:
        start, following = self.at, self.text[self.at + 1 : self.at + 2]
        special = {"": following, "<<": "$`\\", '"{': '$`\\"}'}.get(quote, '$`\\"')
        if following in ("\n", ""):
            self.at += 1 + len(following)
        elif following in special:
            self.at += 2
            parts.append(Characters(Text(following, self.site("piece", start, quote)), True))
        else:
            self.at += 1
            parts.append(self._characters(start, quote))

    def _single_quoted(self) -> Characters:
        start, end = self.at + 1, self.text.find("'", self.at + 1)
        if end < 0:
            raise ShellSyntaxError("a ' is never closed", self.at)
        self.at = end + 1
        return self.characters_at(Site("literal", self.source, start, end, "'"))

    def _double_quoted(self, parts: list[Part]) -> None:
        start, count = self.at, len(parts)
        self.at += 1
        self._read_parts(parts, '"', '"', len(self.text))
        if len(parts) == count:
            parts.append(self._characters(self.at, '"'))
        self.close('"', start)

    def close(self, closer: str, opened_at: int) -> None:
        if not self.text.startswith(closer, self.at):
            raise ShellSyntaxError(f"a closing {closer} is missing", opened_at)
        self.at += len(closer)

    def _expansion(self, quote: str) -> Part | None:
        text, start = self.text, self.at
        if text[start] == "`":
            return self._backticks(quote)
        if text[start] != "$":
            return None
        if text.startswith("${", start):
            return self._braced(quote)
        if text.startswith(("$((", "$["), start) and (sum_ := self.arithmetic(start + 1, quote)):
            return sum_
        if text.startswith("$(", start):
            self.at += 2
            body = self.enclosed_commands()
            return Substitution(self.site("piece", start, quote), body)
        if not quote and (match := _ANSI_QUOTED.match(text, start)):
            self.at = match.end()
            return Characters(Text(unescape(match[1]), self.site("piece", start)), True)
        if match := _NAME.match(text, start + 1):
            self.at = match.end()
            return Parameter(self.site("piece", start, quote), match[0])
        return None

    def _backticks(self, quote: str) -> Substitution:
        match = _BACKTICKS.match(self.text, self.at)
        if match is None:
            raise ShellSyntaxError("a ` is never closed", self.at)
        self.at = match.end()
        body = self.commands_in(re.sub(r"\\([$`\\])", r"\1", match[1]))
        return Substitution(self.site("piece", match.start(), quote), body)

    def arithmetic(self, opening: int, quote: str = "") -> Arithmetic | None:
        """None when the `((` at `opening` turns out to be two subshells."""
        start, width = self.at, 1 if self.text[opening] == "[" else 2
        end = self.text.find("]", opening) if width == 1 else self._matching_parenthesis(opening + 1)
        if end < 0:
            raise ShellSyntaxError("arithmetic is never closed", start)
        if width == 2 and not self.text.startswith("))", end):
            return None
        self.at = opening + width
        self.enter()
        expression = self.word(ends="", quote='"{', limit=end)
        self.depth -= 1
        self.at = max(self.at, end + width)
        return Arithmetic(self.site("piece", start, quote), expression)

    def _matching_parenthesis(self, opening: int) -> int:
        depth = 0
        for match in _PARENTHESES.finditer(self.text, opening):
            depth += 1 if match[0] == "(" else -1
            if not depth:
                return match.start()
        return -1

    def _braced(self, quote: str) -> Parameter:
        start = self.at
        self.enter()
        name = _BRACED_NAME.match(self.text, start + 2)
        self.at = name.end() if name else start + 2
        parameter = Parameter(self.site("piece", start), name[2] if name else "", (name and name[1]) or "")
        if self.text.startswith("[", self.at):
            parameter.index = self.subscript()
        if not self.text.startswith("}", self.at):
            self._operands(parameter, quote)
        self.close("}", start)
        self.depth -= 1
        parameter.site = self.site("piece", start, quote)
        return parameter

    def subscript(self) -> RawWord:
        start = self.at
        self.at += 1
        index = self.word(ends="]\n")
        while index.site.written.count("[") > index.site.written.count("]") and self.text.startswith("]", self.at):
            self.at += 1  # The index holds another array's element.
            if self.at - start > _LONGEST_INDEX:
                break
            rest = self.word(ends="]\n")
            index = RawWord(self.site("word", start + 1), [*index.parts, Characters(Text("]"), True), *rest.parts])
        self.close("]", start)
        return index

    def _operands(self, parameter: Parameter, quote: str) -> None:
        match = _OPERATOR.match(self.text, self.at)
        parameter.operator = match[0] if match else "invalid"
        self.at = match.end() if match else self.at
        separator = parameter.operator[0] if parameter.operator == ":" or parameter.operator[0] == "/" else ""
        is_value = parameter.operator[-1] in "-=+?"
        parameter.operand = self.word(ends="}" + separator, quote='"{' if quote and is_value else "")
        if separator and self.text.startswith(separator, self.at):
            self.at += 1
            parameter.second = self.word(ends="}")
