"""What this process knows to be secret. A value that is learnt once is masked wherever it recurs.

The environment is learnt at the first use. Masking a text or a setting learns from it too.
"""

from __future__ import annotations

import base64
import hashlib
import json
import os
import re
import shlex
import threading
import zlib
from functools import lru_cache
from typing import Any, Callable, Iterable, Iterator, Mapping, NamedTuple
from urllib.parse import quote, quote_plus, unquote

from rltui.agent.secrecy.secret_names import is_placeholder, is_secret, reads_as_words
from rltui.agent.secrecy.secret_text import Span, named_secrets, shaped_secrets

__all__ = ["MASK", "is_secret", "learn_text", "learn_values", "mask_secrets", "masked_values"]

MASK = "***"
SHORTEST_SECRET = 6
"""A shorter value is masked only beside its name: elsewhere it is as likely to be something else."""
LONGEST_SECRET = 8192
SHORTEST_PHRASE = 16
"""The same for plain words that only a text called secret, since a model's output may hold `password: something`."""
TELLING_PIECE = 12
"""This much of either end of a long secret is masked too, as where a line was cut."""
MOST_SECRETS = 500
"""Of those learnt from text. A log that is full of tokens must not slow every line down."""
_PARTS = re.compile(r"[^\s,/?=&]{16,}")


class Fingerprint(NamedTuple):
    """Recognizes a secret without holding it."""

    salt: str
    length: int
    hint: int
    """One byte of a checksum of its start, which spares a digest at nearly every place in a text."""
    digest: str


class _Knowledge:
    def __init__(self) -> None:
        self.values: dict[str, None] = {}
        self.spellings: tuple[tuple[str, str, str], ...] = ()
        """Each with its first and last piece, which are all of it where a piece would tell nothing."""
        self.fingerprints: dict[int, frozenset[Fingerprint]] = {}
        """By their hints."""
        self.mark = object()
        self._lock = threading.Lock()

    def add(self, value: str) -> None:
        if value in self.values or not SHORTEST_SECRET <= len(value) <= LONGEST_SECRET or is_placeholder(value):
            return
        with self._lock:
            self.values = {**self.values, value: None}
            self.spellings += tuple(map(_with_pieces, spellings_of(value)))
            self.mark = object()
        # A list of keys, `Bearer KEY`, and a webhook's path are each quoted without the rest.
        for part in _PARTS.findall(value.partition("://")[2].partition("/")[2] or value):
            if not reads_as_words(part):
                self.add(part)

    def add_named(self, values: Mapping[str, Any], add: Callable[[str], None]) -> None:
        def note(name: str, text: str) -> str:
            if is_secret(name, text):
                add(text.strip())
            for start, end in (*shaped_secrets(text), *named_secrets(text)):
                self.add_found(text[start:end])
            return text

        with_each_text(values, note)

    def add_found(self, value: str) -> None:
        is_telling = len(value) >= SHORTEST_PHRASE or not reads_as_words(value) or re.search(r"\D\d", value)
        if is_telling and len(self.values) < MOST_SECRETS:
            for spelling in (value, value.replace("'\\''", "'"), unquote(value)):
                self.add(spelling)


@lru_cache(maxsize=1)
def _knowledge() -> _Knowledge:
    knowledge = _Knowledge()
    knowledge.add_named(os.environ, knowledge.add)
    return knowledge


def forget_secrets() -> None:
    _knowledge.cache_clear()


def known_secrets() -> list[str]:
    return list(_knowledge().values)


def learn_secrets(values: Iterable[str]) -> None:
    for value in values:
        _knowledge().add(value)


def learn_values(*settings: Mapping[str, Any]) -> None:
    """From variables or settings, by their names and shapes."""
    for values in settings:
        _knowledge().add_named(values, _knowledge().add)


def learn_text(*texts: str) -> None:
    for text in texts:
        _given_away(text)


def learn_fingerprints(fingerprints: Iterable[Fingerprint]) -> None:
    knowledge = _knowledge()
    by_hint = dict(knowledge.fingerprints)
    for fingerprint in fingerprints:
        by_hint[fingerprint.hint] = by_hint.get(fingerprint.hint, frozenset()) | {fingerprint}
    knowledge.fingerprints, knowledge.mark = by_hint, object()


def knowledge_mark() -> object:
    """Changes whenever more is learnt. For caches of masked text."""
    return _knowledge().mark


def mask_secrets(text: str) -> str:
    return with_secrets_replaced(text, lambda secret: MASK)


def masked_values(values: Any, name: str = "") -> Any:
    """A setting, or any nest of them, with each secret masked by its name, its shape or its value."""
    _knowledge().add_named({name: values}, _knowledge().add_found)
    return with_each_text(values, lambda key, text: MASK if is_secret(key, text) else mask_secrets(text), name)


def with_secrets_replaced(text: str, replacement: Callable[[str], str]) -> str:
    spans = _given_away(text)
    _recognize(text)
    merged: list[Span] = []
    for start, end in sorted([*spans, *_recurrences(text)]):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    pieces, position = [], 0
    for start, end in merged:
        pieces += [text[position:start], replacement(text[start:end])]
        position = end
    return "".join(pieces) + text[position:]


def with_each_text(value: Any, change: Callable[[str, str], str], name: str = "") -> Any:
    """`change` gets each string in a nest of values with its name. In a command, that is the flag before it."""
    if isinstance(value, str):
        return change(name, value)
    if isinstance(value, Mapping):
        return {key: with_each_text(inner, change, str(key)) for key, inner in value.items()}
    if isinstance(value, (list, tuple)):
        names = (before if _is_flag(before) and not _is_flag(inner) else name for before, inner in _pairs(value))
        return [with_each_text(inner, change, key) for key, inner in zip(names, value)]
    return value


def spellings_of(value: str) -> list[str]:
    """As it stands in a link, in JSON, in Python's messages, in a shell's trace and in HTTP's Basic scheme."""
    raw = value.encode(errors="backslashreplace")
    linked = [quote(raw), quote(raw, safe=""), quote_plus(raw)]
    escaped = [json.dumps(value)[1:-1], repr(value)[1:-1], shlex.quote(value).strip("'"), value.replace("'", "'\\''")]
    lines = [line for line in value.splitlines() if len(line) >= SHORTEST_PHRASE and not line.startswith("-----")]
    spellings = [value, *linked, *escaped, base64.b64encode(raw).decode().rstrip("="), *lines]
    return [spelling for spelling in dict.fromkeys(spellings) if len(spelling) >= SHORTEST_SECRET]


def fingerprint_of(text: str, salt: str) -> Fingerprint:
    data = _bytes(text)
    return Fingerprint(salt, len(data), _hint(data, 0), _digest(salt, data))


def _pairs(values: Any) -> Iterator[tuple[Any, Any]]:
    return zip([None, *values], values)


def _is_flag(word: object) -> bool:
    return isinstance(word, str) and word.startswith("--") and "=" not in word


def _given_away(text: str) -> list[Span]:
    spans = [*shaped_secrets(text), *named_secrets(text)]
    for start, end in spans:
        _knowledge().add_found(text[start:end])
    return spans


def _with_pieces(spelling: str) -> tuple[str, str, str]:
    head, tail = spelling[:TELLING_PIECE], spelling[-TELLING_PIECE:]
    if head.startswith(("http", "-----")) or reads_as_words(head.strip("-_ ")):
        head = spelling
    return spelling, head, spelling if reads_as_words(tail.strip("-_ \n")) or "/" in tail else tail


def _recurrences(text: str) -> Iterator[Span]:
    for spelling, head, tail in _knowledge().spellings:
        if head in text:
            # A password that is a plain word is no reason to mask part of a longer word.
            is_word = spelling.isalpha() and len(spelling) < TELLING_PIECE
            yield from (span for span in _starts_of(spelling, head, text) if not (is_word and _is_in_word(text, *span)))
        if tail != spelling and tail in text:
            backwards = _starts_of(spelling[::-1], tail[::-1], text[::-1])
            yield from ((len(text) - end, len(text) - start) for start, end in backwards)


def _starts_of(whole: str, head: str, text: str) -> Iterator[Span]:
    """Each place where the text has `head`, and as much more of `whole` as follows there."""
    start = text.find(head)
    while start >= 0:
        end = start + _shared_length(whole, text[start : start + len(whole)])
        yield start, end
        start = text.find(head, end)


def _shared_length(whole: str, text: str) -> int:
    return next((index for index, (one, other) in enumerate(zip(whole, text)) if one != other), len(text))


def _is_in_word(text: str, start: int, end: int) -> bool:
    return text[max(0, start - 1) : start].isalpha() or text[end : end + 1].isalpha()


def _recognize(text: str) -> None:
    """Learns each secret in the text of which only the fingerprint was known."""
    knowledge = _knowledge()
    data = _bytes(text) if knowledge.fingerprints else b""
    for start in range(len(data) - SHORTEST_SECRET + 1):
        for salt, length, _, digest in knowledge.fingerprints.get(_hint(data, start), ()):
            if start + length <= len(data) and _digest(salt, data[start : start + length]) == digest:
                knowledge.add(data[start : start + length].decode(errors="surrogatepass"))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _hint(data: bytes, start: int) -> int:
    return zlib.crc32(data[start : start + SHORTEST_SECRET]) & 0xFF


def _digest(salt: str, data: bytes) -> str:
    return hashlib.blake2s(_bytes(salt) + data, digest_size=8).hexdigest()
