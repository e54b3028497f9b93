"""Learns the secrets that a log gives away, so that they are masked on lines that don't name them."""

from __future__ import annotations

import posixpath
from contextlib import suppress

from rltui.agent.job.secret_fingerprints import FINGERPRINTS, read_fingerprints
from rltui.agent.secrecy.known_secrets import learn_text
from rltui.logs.line import printable
from rltui.logs.prefilter import Trigger
from rltui.logs.source import Files

LONGEST_LINE_BYTES = 1 << 16
LARGEST_FINGERPRINTS_BYTES = 1 << 20

# Up to a value that is no small number. Every step's line has `token` in it, and must not be hit.
_THEN_A_VALUE = rb"""\\?['"]?(?: ?[=:] ?| )\\?['"]?(?:[A-Za-z]|\d[\w+/-]{7})"""
# These need no pattern, and each pattern adds to the time that a scan takes to start.
_RARE = (
    *(b"SECRET", b"_PASS", b"PASSW", b"_PWD", b"_PAT=", b"_AUTH", b"_DSN", b"WEBHOOK", b"CREDENTIAL", b"uthorization"),
    *(b"api-key", b"wandb.key", b"apiKey", b"b-token", b"ssword", b"_secret", b"use_wandb", b"Bearer ", b"webhook"),
    *(b"://hooks.", b"wandb login", b"swanlab login"),
)
TRIGGERS = (
    *map(Trigger, _RARE),
    *(Trigger(word, word + rb"S?(?:_[A-Z0-9_]{1,16})?" + _THEN_A_VALUE) for word in (b"KEY", b"TOKEN")),
    *(Trigger(word, word + _THEN_A_VALUE) for word in (b"_key", b"_token")),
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
