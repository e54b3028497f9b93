"""The changes that might give a word a new value, add one or remove one, each from the deepest origin outwards."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rltui.launchfile.shell.escapes import quoted_word, spelt_inside
from rltui.launchfile.shell.text import Site, Source, Text

_INSIDE_A_WORD = ("literal", "piece")
_LISTED = ("command-word", "element")


class Splice(NamedTuple):
    source: Source
    start: int
    end: int
    text: str


def replacements(value: Text, text: str) -> Iterator[Splice]:
    old = value.text
    if len(old) > 2 and len(text) > 2 and old[0] in "'\"" and old[0] == old[-1] == text[0] == text[-1]:
        # Quotes meant for Hydra may surround a variable.
        yield from replacements(value.slice(1, len(old) - 1), text[1:-1])
    for first, last in _spans(value, may_glob=bool(re.search(r"[*?]", text))):
        if (written := _spelt(text, first, last)) is not None:
            yield from _lowered(Splice(first.source, first.start, last.end, written))


def _spans(value: Text, may_glob: bool) -> Iterator[tuple[Site, Site]]:
    """The first and last site of each run of source that spells just this value."""
    for level in reversed(_safe_from_globbing(value.levels()) if may_glob else value.levels()):
        sites = [
            part.site for part in level.filled_parts() if part.whole and part.site and part.site.kind in _INSIDE_A_WORD
        ]
        if len(sites) > 1 and len(sites) == len(level.filled_parts()) and sites[0].source is sites[-1].source:
            yield sites[0], sites[-1]
        if level.whole and level.site and (level.site.kind in _INSIDE_A_WORD or not level.parts):
            yield level.site, level.site


def _safe_from_globbing(levels: list[Text]) -> list[Text]:
    """What an unquoted `$X` holds is matched against file names, except in an assignment."""
    is_listed = False
    for at, site in enumerate(level.site for level in levels):
        if site and site.kind not in _INSIDE_A_WORD:
            is_listed = site.kind in _LISTED
        elif site and is_listed and site.kind == "piece" and not site.quote:
            return levels[: at + 1]
    return levels


def _spelt(text: str, first: Site, last: Site) -> str | None:
    like = first.source.text[first.start : last.end]
    before = first.source.text[max(0, first.start - 200) : first.start]
    if not text and not first.quote and first.quote == last.quote and before.endswith(("=", "-")):
        return ""
    written = spelt_inside(text, first.quote or last.quote, like)
    if written is None or first.quote == last.quote:
        return written
    if not {first.quote, last.quote} <= {"", "'", '"'}:
        return None
    # The run begins and ends in different quotes, and what lies outside it still opens one and closes the other.
    return written + first.quote + last.quote if first.quote else last.quote + written


def _lowered(change: Splice) -> Iterator[Splice]:
    """A change to a string that is evaluated again is a change to whatever built the string."""
    source = change.source
    if source.kind != "derived":
        yield change
    elif source.backing is not None:
        yield from text_changes(source.backing, change.start, change.end, change.text)


def text_changes(value: Text, start: int, end: int, text: str) -> Iterator[Splice]:
    if start < end:
        yield from replacements(value.slice(start, end), text)
        return
    for site, at in _points(value, start):
        if (written := spelt_inside(text, site.quote)) is not None:
            yield from _lowered(Splice(site.source, at, at, written))


def _points(value: Text, at: int) -> Iterator[tuple[Site, int]]:
    """Where to write so as to insert at an offset of the value, outermost first."""
    site = value.site
    if site and site.kind == "literal":
        yield site, site.start + at
    elif site and site.kind == "piece" and value.whole and at == len(value.text):
        yield site, site.end
    for part in value.parts:
        if at <= len(part.text) and part.text:
            yield from _points(part, at)
            return
        at -= len(part.text)


def _listed_sites(word: Text, whole: bool) -> list[Site]:
    levels = reversed(word.levels())
    return [each.site for each in levels if each.site and each.site.kind in _LISTED and each.whole == whole]


def insertions(anchor: Text, texts: Sequence[str]) -> Iterator[Splice]:
    written = " ".join(map(_new_word, texts))
    for site in _listed_sites(anchor, whole=True):
        yield from _lowered(_after(site, written))
    for added in dict.fromkeys((" ".join(texts), written)):
        yield from text_changes(anchor, len(anchor.text), len(anchor.text), f" {added}")
    for site in _listed_sites(anchor, whole=False):
        yield from _lowered(_after(site, written))


def _new_word(text: str) -> str:
    """Quotes only the value of `key=value`."""
    key, equals, value = text.partition("=")
    return f"{key}={quoted_word(value)}" if equals and quoted_word(key) == key else quoted_word(text)


def _line_around(site: Site) -> tuple[int, str, str]:
    """Where its line starts, and the text of the line before and after it."""
    text = site.source.text
    start = text.rfind("\n", 0, site.start) + 1
    return start, text[start : site.start], text[site.end :].partition("\n")[0]


def _after(site: Site, written: str) -> Splice:
    line_start, before, after = _line_around(site)
    indent = before[: len(before) - len(before.lstrip())]
    newline = site.source.newline
    is_continued = site.source.text.endswith("\\\n", 0, line_start)
    ends_line = re.fullmatch(r"\s*(?:#.*)?", after)
    if site.kind == "element" and not is_continued and "=(" not in before:
        at = site.end + len(after) * bool(ends_line)
        return Splice(site.source, at, at, f"{newline}{indent}{written}")
    if not is_continued and after.strip() == "\\":
        following = site.source.text[site.end + len(after) + 1 :]
        indent, is_continued = following[: len(following) - len(following.lstrip(" \t"))], True
    return Splice(site.source, site.end, site.end, f" \\{newline}{indent}{written}" if is_continued else f" {written}")


def removals(word: Text) -> Iterator[Splice]:
    for site in _listed_sites(word, whole=True):
        yield from _lowered(_without(site, site))
    for first, last in _spans(word, may_glob=False):
        yield from _lowered(_without(first, last))
    yield from replacements(word, "")


def _without(first: Site, last: Site) -> Splice:
    """Takes the space that set it apart, and its line if it had one to itself."""
    line_start, before, after = _line_around(first._replace(end=last.end))
    start, end = first.start, last.end
    if before.strip() and before[-1] in " \t":
        start -= len(before) - len(before.rstrip())
    elif before.strip():
        end += len(after) - len(after.lstrip())
    elif after.strip() == "\\" or (not after.strip() and not first.source.text.endswith("\\\n", 0, line_start)):
        start, end = line_start, min(end + len(after) + 1, len(first.source.text))
    elif not after.strip():
        start = len(first.source.text[: line_start - 2].rstrip(" \t"))
    else:
        end += len(after) - len(after.lstrip())
    return Splice(first.source, start, end, "")
