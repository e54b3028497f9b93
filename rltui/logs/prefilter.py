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
    is_loose: bool = False
    """Then `pattern` may be of any length, and `literal` only lists the words in it."""


PATTERN_REACH = 40
ANY_TEXT = "\0"
_DIGITS = b"0123456789"
_PIECE = re.compile(rf"\w+|[^\s{QUOTES}]")
_LAYOUT = rb"[ \t'\"`\xe2\x80\x98\x99\x9c\x9d\xc2\xa0]*"
"""With the bytes of curly quotes and of the no-break space."""


def loose_trigger(text: str) -> Trigger:
    """Finds the text whatever quotes and spaces stand between its words and its punctuation."""
    runs = [[piece.encode(errors="replace") for piece in _PIECE.findall(run)] for run in text.split(ANY_TEXT)]
    pieces = sorted({piece for run in runs for piece in run}, key=lambda piece: (-len(piece), piece))
    if not pieces:
        return Trigger(text.encode(errors="replace"), _escaped(text.encode(errors="replace")))
    pattern = rb"[^\n]*".join(_LAYOUT.join(map(_escaped, run)) for run in runs)
    return Trigger(b" ".join(pieces), pattern, is_loose=True)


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
    for index, (literal, pattern, is_loose) in enumerate(triggers):
        if is_loose and pattern:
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
    expressions = [trigger.pattern or _escaped(trigger.literal) for trigger in triggers]
    database.compile(expressions, ids=list(range(len(triggers))))
    return database
