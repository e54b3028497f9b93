"""Learns the secrets that a log gives away, so that they are masked on lines that don't name them."""

from __future__ import annotations

import posixpath
from contextlib import suppress

from rltui.agent.fingerprints import FINGERPRINTS, read_fingerprints
from rltui.agent.secrecy import learn_text
from rltui.logs.line import printable
from rltui.logs.prefilter import Trigger
from rltui.logs.source import Files

LONGEST_LINE_BYTES = 1 << 16
LARGEST_FINGERPRINTS_BYTES = 1 << 20

# Up to a value that is no small number. Every step's line has `token` in it, and must not be hit.
_THEN_A_VALUE = rb"""\\?['"]?(?: ?[=:] ?| )\\?['"]?(?:[A-Za-z]|\d[\w+/-]{7})"""
_IN_CAPITALS = (b"KEY", b"TOKEN", b"SECRET", b"_PASS", b"PASSW", b"_PWD", b"_PAT", b"_AUTH", b"WEBHOOK", b"CREDENTIAL")
_IN_SMALL_LETTERS = (b"_key", b"-key", b".key", b"apiKey", b"_token", b"-token", b"ssword", b"_secret", b"use_wandb")
TRIGGERS = (
    *(Trigger(word, word + rb"[A-Z0-9_]{0,16}" + _THEN_A_VALUE) for word in _IN_CAPITALS),
    *(Trigger(word, word.replace(b".", rb"\.") + _THEN_A_VALUE) for word in _IN_SMALL_LETTERS),
    *map(Trigger, (b"uthorization", b"Bearer ", b"webhook", b"://hooks.", b"wandb login", b"swanlab login")),
    Trigger(b"://", rb"://[\w.-]{0,24}:(?:[A-Za-z%]|\d{1,5}[A-Za-z%])"),
)


def note(line: bytes) -> None:
    learn_text(printable(line[:LONGEST_LINE_BYTES].decode(errors="replace")))


def note_fingerprints_in(folder: str, host: Files) -> None:
    """A run's folder says how to recognize the secrets that its job had, whichever shell reads the log."""
    path = posixpath.join(folder, FINGERPRINTS)
    with suppress(PermissionError):
        if (stat := host.stat(path)) and not stat.is_dir and 0 < stat.size < LARGEST_FINGERPRINTS_BYTES:
            read_fingerprints(host.read(path))
