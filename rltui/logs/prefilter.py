"""Finds the few places in a block of bytes that deserve a closer look."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Tuple

from rltui.logs.loosening import QUOTES

if TYPE_CHECKING:
    import hyperscan

SMALL_LOG_BYTES = 1 << 20
"""Below this, compiling for hyperscan costs more than it saves."""
SMALL_BLOCK_BYTES = 1 << 13

Hit = Tuple[int, int]
"""The index of a trigger, and the position of a byte within its match."""


class Trigger(NamedTuple):
    literal: bytes
    """Text on one line, which every match holds."""
    pattern: bytes | None = None
    """For both `re` and hyperscan, when the literal alone is too common. It spans at most `PATTERN_REACH` bytes."""
    anchors: tuple[bytes, ...] = ()
    """Of a `loose_trigger`: every match holds one. Its `literal` then only lists the words of its `pattern`."""


PATTERN_REACH = 40
LOOSE_REACH = 400
ANY_TEXT = "\0"
_DIGITS = b"0123456789"
_PIECE = re.compile(rf"\w+|[^\s{QUOTES}]")
_MARKS = [mark.encode() for mark in f"\t\u00a0{QUOTES}"]
_LAYOUT = b"[ %s]*" % b"".join(_MARKS)


def loose_trigger(text: str) -> Trigger:
    """Finds the text whatever quotes and spaces stand between its words and its punctuation."""
    runs = [[piece.encode(errors="replace") for piece in _PIECE.findall(run)] for run in text.split(ANY_TEXT)]
    pieces = sorted({piece for run in runs for piece in run}, key=lambda piece: (-len(piece), piece))
    if not pieces:
        return Trigger(text.encode(errors="replace"), _escaped(text.encode(errors="replace")))
    pattern = rb"[^\n]{0,200}".join(_LAYOUT.join(map(re.escape, run)) for run in runs)
    pairs = [pair for run in runs for pair in zip(run, run[1:])]
    left, right = max(pairs, key=lambda pair: len(b"".join(pair)), default=(b"", b""))
    anchors = _anchors(left, right) if len(left + right) > len(pieces[0]) else (pieces[0],)
    return Trigger(b" ".join(pieces), pattern, anchors)


def _anchors(left: bytes, right: bytes) -> tuple[bytes, ...]:
    """The ways in which two words can meet. As a pattern with a gap, hyperscan takes 20 times as long to compile."""
    if len(left) >= len(right):
        odd = {left + b"  ", *(left + space + mark[:1] for space in (b"", b" ") for mark in _MARKS)}
    else:
        odd = {b"  " + right, *(mark[-1:] + space + right for space in (b"", b" ") for mark in _MARKS)}
    return (left + right, left + b" " + right, *sorted(odd))


def _escaped(literal: bytes) -> bytes:
    return b"".join(rb"\x%02x" % byte for byte in literal)


class Prefilter:
    def __init__(self, triggers: Sequence[Trigger]) -> None:
        self._triggers = tuple(triggers)
        self._scanned = 0
        self._fast: Callable[[bytes], list[Hit]] | None = None
        self._tried_fast = False

    def hits(self, block: bytes) -> list[Hit]:
        """In order of position."""
        self._scanned += len(block)
        if not self._tried_fast and self._scanned >= SMALL_LOG_BYTES:
            self._fast, self._tried_fast = hyperscan_search(self._triggers), True
        return sorted(self._fast(block) if self._fast else plain_search(self._triggers, block), key=lambda hit: hit[1])


class _Vocabulary:
    """A block's distinct words, less their digits. They rule out most literals without a pass over the block."""

    def __init__(self, block: bytes) -> None:
        self._words = set(block.translate(None, _DIGITS).split())
        self._joined = b" ".join(self._words)

    def holds(self, piece: bytes) -> bool:
        return piece.translate(None, _DIGITS) in self._joined

    def may_spell(self, literal: bytes) -> bool:
        words = literal.translate(None, _DIGITS).split()
        # The first and last may be parts of longer words.
        return self._words.issuperset(words[1:-1]) and all(word in self._joined for word in words[:1] + words[1:][-1:])


def plain_search(triggers: Sequence[Trigger], block: bytes) -> list[Hit]:
    hits: list[Hit] = []
    vocabulary = _Vocabulary(block) if len(block) > SMALL_BLOCK_BYTES else None
    holds = vocabulary.holds if vocabulary else block.__contains__
    for index, (literal, pattern, anchors) in enumerate(triggers):
        if anchors and pattern:
            if all(map(holds, literal.split())):
                hits += [(index, match.start()) for match in _compiled(pattern).finditer(block)]
            continue
        if not (vocabulary.may_spell(literal) if vocabulary else literal in block):
            continue
        confirm = _compiled(pattern) if pattern else None
        at = block.find(literal)
        while at >= 0:
            match = confirm and confirm.search(block, max(0, at - PATTERN_REACH), at + PATTERN_REACH)
            while confirm and match and match.end() <= at:
                match = confirm.search(block, match.end(), at + PATTERN_REACH)
            if not confirm or (match and match.start() <= at):
                hits.append((index, at))
            at = block.find(literal, at + len(literal))
    return hits


@lru_cache(256)
def _compiled(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(pattern)


def hyperscan_search(triggers: tuple[Trigger, ...]) -> Callable[[bytes], list[Hit]] | None:
    """None where hyperscan is missing or can't run on this processor."""
    try:
        import hyperscan
    except ImportError:
        return None
    try:
        database, owners = _database(triggers)
        scratch = hyperscan.Scratch(database)
    except hyperscan.error:
        return None

    def search(block: bytes) -> list[Hit]:
        hits: list[Hit] = []
        add = hits.append
        database.scan(block, lambda at, _start, end, _flags, _context: add((owners[at], end - 1)), scratch=scratch)
        return [hit for hit in hits if not triggers[hit[0]].anchors or _confirms(triggers[hit[0]], block, hit[1])]

    return search


def _confirms(trigger: Trigger, block: bytes, at: int) -> bool:
    start, end = max(0, at - LOOSE_REACH), at + LOOSE_REACH
    start, line_end = max(start, block.rfind(b"\n", start, at)), block.find(b"\n", at, end)
    return _compiled(trigger.pattern).search(block, start, end if line_end < 0 else line_end) is not None


@lru_cache(2)
def _database(triggers: tuple[Trigger, ...]) -> tuple[hyperscan.Database, list[int]]:
    """With the index of the trigger that each expression stands for."""
    import hyperscan

    owned = [
        (index, expression)
        for index, (literal, pattern, anchors) in enumerate(triggers)
        for expression in [*map(_escaped, anchors)] or [pattern or _escaped(literal)]
    ]
    database = hyperscan.Database()
    database.compile([expression for _, expression in owned], ids=list(range(len(owned))))
    return database, [index for index, _ in owned]
