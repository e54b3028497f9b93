"""A fact that can't be gathered becomes a note, and never stops a plan or a launch."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rltui.findings import Finding, InputError
from rltui.trainers.registry import place_in_plugin

LONGEST_REASON = 300


class GivenUp(BaseException):
    """Whoever asked for the fact no longer wants it. `__cause__` is what they raised to say so."""


@dataclass(frozen=True)
class UnreadFact:
    what: str
    """As the subject of a sentence: `The GPUs`."""
    why: str

    @classmethod
    def of(cls, what: str, error: BaseException) -> UnreadFact:
        if isinstance(error, OSError) and error.strerror:
            why = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        else:
            why = str(error) if isinstance(error, InputError | OSError) else f"{type(error).__name__}: {error}"
        why, place = " ".join(why.split())[:LONGEST_REASON].rstrip(".: "), place_in_plugin(error)
        return cls(what, f"{why}, at {place}" if place else why)


@contextmanager
def noting(what: str, failures: list[UnreadFact], *, unless: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Adds whatever the block raises to `failures`. With RLTUI_DEBUG set, what looks like a bug is raised instead."""
    try:
        yield
    except BaseException as error:  # A panic in a Rust library is no Exception.
        if isinstance(error, (KeyboardInterrupt, GivenUp, *unless)):
            raise
        if os.environ.get("RLTUI_DEBUG") and not isinstance(error, OSError | InputError):
            raise
        failures.append(UnreadFact.of(what, error))


def failure_notes(failures: Iterable[UnreadFact]) -> Iterator[Finding]:
    """One for each reason, since a lost connection fails every question alike."""
    by_reason: dict[str, list[str]] = {}
    for failure in dict.fromkeys(failures):
        by_reason.setdefault(failure.why, []).append(failure.what)
    for why, (first, *others) in by_reason.items():
        also = f" Likewise: {'; '.join(others)}." if others else ""
        cause = f"{why}.{also} The checks that need this were left out, and the rest of the plan stands."
        yield Finding("fact-unavailable", "warning", "config", f"{first} could not be read", cause)
