"""Strings that remember where each character was written."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from rltui.findings import TextEdit
from rltui.launchfile.limits import VALUE_CHARACTERS, LimitError

UNKNOWN_CHARACTER = "\0"
_DEEPEST_HISTORY = 200


def apply_edits(text: str, edits: Sequence[TextEdit]) -> str:
    pieces, at = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [text[at : edit.start], edit.text]
        at = max(at, edit.end)
    return "".join(pieces) + text[at:]


@dataclass(eq=False)
class Source:
    """Text that is parsed or expanded. A `derived` one was built by the script, for `eval` or `bash -c`."""

    kind: Literal["file", "argument", "variable", "derived"]
    name: str
    text: str
    backing: Text | None = None
    first_line: int = 1
    unrepaired: Source | None = None
    _new_starts: list[int] = field(default_factory=list)
    _new_ends: list[int] = field(default_factory=list)
    _old_ends: list[int] = field(default_factory=list)
    lines_above: int = 0
    """For a paragraph of a file."""

    def repaired(self, edits: Sequence[TextEdit]) -> Source:
        """The text as it was meant, still able to say where each offset lies in the file."""
        if not edits:
            return self
        source = Source(self.kind, self.name, apply_edits(self.text, edits), unrepaired=self)
        shift = 0
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            source._new_starts.append(edit.start + shift)
            shift += len(edit.text) - (edit.end - edit.start)
            source._new_ends.append(edit.end + shift)
            source._old_ends.append(edit.end)
        return source

    def file_edit(self, file_text: str, start: int, end: int, text: str) -> TextEdit:
        """The edit that changes this span in the text of the whole file."""
        above = len(file_text) - len(file_text.split("\n", self.lines_above)[-1])
        start, end = self.file_span(start, end)
        return TextEdit(self.name, above + start, above + end, text)

    def file_span(self, start: int, end: int) -> tuple[int, int]:
        if self.unrepaired is None:
            return start, end
        old_end = self._before_repairs(end, bisect_left(self._new_starts, end))
        old_start = self._before_repairs(start, bisect_right(self._new_ends, start))
        return self.unrepaired.file_span(min(old_start, old_end), old_end)

    def _before_repairs(self, at: int, repairs: int) -> int:
        return self._old_ends[repairs - 1] + max(0, at - self._new_ends[repairs - 1]) if repairs else at

    @property
    def newline(self) -> str:
        """As the file is saved."""
        if self.unrepaired is not None:
            return self.unrepaired.newline
        return "\r\n" if "\r\n" in self.text else "\n"

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.text)]

    def line(self, at: int) -> int:
        if self.unrepaired is not None:
            return self.unrepaired.line(self._before_repairs(at, bisect_right(self._new_ends, at)))
        return self.first_line + bisect_left(self._line_ends, at)


SiteKind = Literal["literal", "piece", "word", "command-word", "element", "statement"]
"""A `literal` is its text character for character. A `piece` is any other part of a word: `$X`, `\\$`."""


class Site(NamedTuple):
    kind: SiteKind
    source: Source
    start: int
    end: int
    quote: str = ""
    """What encloses it: a quote, `"{` for a default inside quotes, `<<` for a heredoc, or `raw`."""

    @property
    def written(self) -> str:
        return (self.source.backing or self.source).text[self.start : self.end]

    def position(self) -> tuple[str | None, int | None]:
        if self.source.backing is not None:
            return self.source.backing.slice(self.start, self.end).position()
        return (self.source.name, self.source.line(self.start)) if self.source.kind == "file" else (None, None)


class Gap(NamedTuple):
    """Something that only running could tell, and the name under which it can be supplied."""

    name: str
    unset_at: Site | None = None
    """Where it is used, when it is a variable that nothing set."""


class Text:
    """`parts`, when there are any, spell `text`. A slice that is not `whole` stands for only some of its site."""

    __slots__ = ("certain", "depth", "gaps", "parts", "site", "text", "whole")

    def __init__(self, text: str, site: Site | None = None, gaps: tuple[Gap, ...] = ()) -> None:
        self.text = text
        self.site = site
        self.gaps = gaps
        self.certain = "" if gaps else text
        """The text with every gap left empty."""
        self.parts: tuple[Text, ...] = ()
        self.whole = True
        self.depth = 0

    @staticmethod
    def of(parts: Sequence[Text], site: Site | None = None, whole: bool = True) -> Text:
        if len(parts) == 1:
            return parts[0].within(site, whole)
        texts, length, depth, has_gaps = [], 0, 0, False
        for part in parts:
            texts.append(part.text)
            length += len(part.text)
            depth = part.depth if part.depth > depth else depth
            has_gaps = has_gaps or part.gaps != ()
        if length > VALUE_CHARACTERS:
            raise LimitError(f"builds a value of over {VALUE_CHARACTERS:,} characters")
        joined = Text("".join(texts), site)
        joined.whole = whole
        if has_gaps:
            joined.gaps = tuple({gap.name: gap for part in parts for gap in part.gaps}.values())
            joined.certain = "".join([part.certain for part in parts])
        if depth < _DEEPEST_HISTORY:
            joined.parts, joined.depth = tuple(parts), depth + 1
        return joined

    def within(self, site: Site | None, whole: bool = True) -> Text:
        """The same text, as the only part of a value written at `site`."""
        copy = Text(self.text, site, self.gaps)
        copy.certain, copy.whole = self.certain, whole
        if self.depth < _DEEPEST_HISTORY:
            copy.parts, copy.depth = (self,), self.depth + 1
        return copy

    @staticmethod
    def given(kind: Literal["argument", "variable"], name: str, value: str) -> Text:
        return Text(value, Site("literal", Source(kind, name, value), 0, len(value), "raw"))

    @property
    def unknowns(self) -> tuple[str, ...]:
        return tuple(gap.name for gap in self.gaps) if self.gaps else ()

    @property
    def is_null(self) -> bool:
        """Empty, given that the variables which nothing set stay unset."""
        return not self.certain and all(gap.unset_at for gap in self.gaps)

    def slice(self, start: int, end: int) -> Text:
        if start == 0 and end >= len(self.text):
            return self
        if self.parts:
            return Text.of(self._parts_between(start, end), self.site, whole=False)
        if self.site and self.site.kind == "literal":
            site = self.site._replace(start=self.site.start + start, end=self.site.start + end)
            return Text(self.text[start:end], site)
        sliced = Text(self.text[start:end], self.site, self.gaps if end > start else ())
        sliced.whole = False
        return sliced

    def _parts_between(self, start: int, end: int) -> list[Text]:
        found, at = [], 0
        for part in self.parts:
            stop = at + len(part.text)
            if at > end:
                break
            if (at < end and stop > start) or (start <= at and stop <= end) or (start == end and at < end <= stop):
                found.append(part.slice(max(0, start - at), min(end, stop) - at))
            at = stop
        return found

    def masked(self, spend: Callable[[int], None]) -> str:
        """With what is unknown blotted out, so that `$(date +%F)` is neither split nor expanded again."""
        if not self.gaps:
            return self.text
        spend(1 + len(self.parts))
        return "".join(part.masked(spend) for part in self.parts) if self.parts else UNKNOWN_CHARACTER * len(self.text)

    def position(self) -> tuple[str | None, int | None]:
        """The file and line where it is spelt out as one word; None for the script's arguments."""
        for level in reversed(self.levels()):
            site = level.site or next((part.site for part in level.parts if part.site), None)
            if level.parts and not level.whole and level.parts[0].site:
                site = level.parts[0].site
            if site and site.source.kind != "variable":
                return site.position()
        return None, None

    def levels(self) -> list[Text]:
        """Itself, then each value that it is merely a copy of."""
        found = [self]
        while len(parts := found[-1].filled_parts()) == 1:
            found.append(parts[0])
        return found

    def filled_parts(self) -> Sequence[Text]:
        parts = self.parts
        if len(parts) < 2 or (len(parts) == 2 and parts[0].text and parts[1].text):
            return parts
        return [part for part in parts if part.text] or parts[-1:]


EMPTY = Text("")


def joined(values: Sequence[Text], separator: str = " ") -> Text:
    between = Text(separator)
    return Text.of([piece for value in values for piece in (between, value)][1:])
