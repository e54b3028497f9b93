"""Finds the few places in a block of bytes that deserve a closer look."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Tuple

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


PATTERN_REACH = 40
_DIGITS = b"0123456789"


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

    def may_spell(self, literal: bytes) -> bool:
        words = literal.translate(None, _DIGITS).split()
        # The first and last may be parts of longer words.
        return self._words.issuperset(words[1:-1]) and all(word in self._joined for word in words[:1] + words[1:][-1:])


def plain_search(triggers: Sequence[Trigger], block: bytes) -> list[Hit]:
    hits = []
    vocabulary = _Vocabulary(block) if len(block) > SMALL_BLOCK_BYTES else None
    for index, (literal, pattern) in enumerate(triggers):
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
        database = _database(triggers)
        scratch = hyperscan.Scratch(database)
    except hyperscan.error:
        return None

    def search(block: bytes) -> list[Hit]:
        hits: list[Hit] = []
        add = hits.append
        database.scan(block, lambda index, _start, end, _flags, _context: add((index, end - 1)), scratch=scratch)
        return hits

    return search


@lru_cache(2)
def _database(triggers: tuple[Trigger, ...]) -> hyperscan.Database:
    import hyperscan

    database = hyperscan.Database()
    expressions = [pattern or b"".join(rb"\x%02x" % byte for byte in literal) for literal, pattern in triggers]
    database.compile(expressions, ids=list(range(len(triggers))))
    return database
