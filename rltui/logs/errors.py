"""An error as a log shows it, once its wrappings are off."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rltui.logs.line import Line

_LIBRARY = re.compile(r"(?:site|dist)-packages/|/lib(?:64)?/python\d|^<frozen |^python/ray/|\.pyx$|\.p[xy]i$")

Link = Literal["first", "cause", "context", "member"]
"""How an exception follows the one before: `raise ... from` it, while handling it, or as a member of its group."""


class PlacedLine(NamedTuple):
    """A line, or part of one, with its place in the source."""

    offset: int
    number: int
    line: Line


class Frame(NamedTuple):
    path: str
    line: int
    function: str
    code: str = ""

    @property
    def in_library(self) -> bool:
        return bool(_LIBRARY.search(self.path))

    @property
    def place(self) -> str:
        """`project/trainer/ppo.py:103`"""
        return f"{'/'.join(self.path.rpartition('-packages/')[2].split('/')[-3:])}:{self.line}"


@dataclass
class Raised:
    """One exception of a chain, or a bare line, which has no `exception`."""

    exception: str
    text: str
    entry: PlacedLine
    frames: tuple[Frame, ...] = ()
    """Outermost first, through every Ray task."""
    link: Link = "first"

    @property
    def message(self) -> str:
        return ": ".join(part for part in (self.exception, self.text) if part)


@dataclass
class LoggedError:
    entries: list[PlacedLine]
    chain: list[Raised] = field(default_factory=list)
    tasks: list[str] = field(default_factory=list)
    """The Ray tasks that it passed through, outermost first: `WorkerDict.actor_rollout_update_actor`."""
    ending: Literal["certain", "likely", "unknown", "ignored"] = "unknown"
    """Whether it ended the process: Hydra says so, it reached the top of a script, or Python ignored it."""
    has_header: bool = False
    """So its outermost frame is there."""
    cut_off: bool = False
    """The log breaks off before the exception's own line."""
