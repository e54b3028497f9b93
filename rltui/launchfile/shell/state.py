"""What a shell knows while a script is read, and what the reading has found."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from rltui.launchfile import limits
from rltui.launchfile.command import Allocation, Submission, TrainerCommands
from rltui.launchfile.limits import LimitError
from rltui.launchfile.shell.syntax import Command, Script
from rltui.launchfile.shell.text import Site, Text

_MACHINE_FACTS = ("HOME", "USER", "PWD", "PATH", "HOSTNAME", "SHELL", "TMPDIR")


class Array(NamedTuple):
    """Never changed in place, so that a subshell can share it."""

    items: Mapping[int | str, Text]
    is_associative: bool = False

    def ordered_keys(self) -> list[int | str]:
        if self.is_associative:
            newest_first = list(self.items)[::-1]
            return sorted(newest_first, key=_bucket)
        return sorted(self.items)


def _bucket(key: int | str) -> int:
    """Bash lists an associative array in the order of its FNV-1 hash table."""
    code = 2166136261
    for byte in str(key).encode(errors="replace"):
        code = (code * 16777619 % (1 << 32)) ^ byte
    return code % 1024


Value = Text | Array


class Status(NamedTuple):
    ok: bool
    doubt: Site | None = None
    """The command whose outcome only running could tell; `ok` is then a guess."""
    unknowns: tuple[str, ...] = ()
    is_probe: bool = False
    """Whether the command is there to ask something, rather than expected to work."""


SUCCESS, FAILURE = Status(True), Status(False)


class JumpError(Exception):
    """`break`, `continue`, `return` or `exit` on its way out."""

    def __init__(self, keyword: str, number: int) -> None:
        self.keyword = keyword
        self.number = number


@dataclass(frozen=True)
class Surroundings:
    """What encloses a command: the wrappers around it and where it was called from."""

    wrappers: tuple[str, ...] = ()
    argv: tuple[Text, ...] = ()
    """The outermost `ray job submit` or `uv run` command."""
    in_container: bool = False
    environment_name: str | None = None
    """The folder or conda name of the Python environment that is active."""
    allocation: Allocation | None = None
    submission: Submission | None = None
    output_file: str | None = None
    output_is_copy: bool = False


class Progress(NamedTuple):
    """How long each of a Reading's lists was at some moment."""

    calls: int
    started: int
    assumptions: int
    mishaps: int


@dataclass
class Call:
    """A program that the script would start."""

    words: list[Text]
    rank: int
    site: Site
    statement: Site
    """The top-level statement of the opened file that leads to it."""
    env: dict[str, Text]
    cwd: str
    surroundings: Surroundings
    written: dict[str, Text]
    before: Progress


class Mishap(NamedTuple):
    """Something that bash would complain of."""

    kind: str
    site: Site
    detail: str
    is_fatal: bool


@dataclass
class Reading:
    """Shared by a shell and all that it starts."""

    load: Callable[[str], Script | None]
    supplied: Mapping[str, str]
    environment: Mapping[str, str]
    statement: Site
    seeks_launch: bool = False
    """Whether doubtful branches lean to the one that holds a launch."""
    exists: Callable[[str], bool] | None = None
    commands: TrainerCommands = ()
    calls: list[Call] = field(default_factory=list)
    best_rank: int = 0
    started: list[str] = field(default_factory=list)
    written: dict[str, Text] = field(default_factory=dict)
    assumptions: list[tuple[str, tuple[str, ...]]] = field(default_factory=list)
    mishaps: list[Mishap] = field(default_factory=list)
    assigned: set[str] = field(default_factory=set)
    has_unread_code: bool = False
    """Whether something that couldn't be read may have set variables."""
    doubts: int = 0
    steps: int = 0
    work: int = 0
    depth: int = 0
    reads: dict[str, object] | None = None
    """The variables that the word being expanded has read. Dropped once it does more than read."""

    def progress(self) -> Progress:
        return Progress(len(self.calls), len(self.started), len(self.assumptions), len(self.mishaps))

    def step(self) -> None:
        self.steps += 1
        if self.steps > limits.STEPS:
            raise LimitError(f"runs over {limits.STEPS:,} commands or loop rounds")

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > limits.WORK:
            raise LimitError("expands to more text than rltui will follow")

    def note_start(self, words: Sequence[Text]) -> None:
        self.started.append(" ".join(word.text[:500] for word in words[:100]))

    def mishap(self, kind: str, site: Site, detail: str = "", is_fatal: bool = False) -> None:
        self.reads = None
        self.mishaps.append(Mishap(kind, site, detail, is_fatal))

    def enter(self) -> None:
        self.depth += 1
        if self.depth > limits.NESTING:
            raise LimitError(f"nests blocks, functions or sourced files over {limits.NESTING} deep")

    def assume(self, site: Site, text: str, unknowns: tuple[str, ...] = ()) -> None:
        file, line = site.position()
        is_elsewhere = file and file != self.statement.source.name
        place = f"{posixpath.basename(file or '')} line {line}: " if is_elsewhere else f"Line {line}: " if line else ""
        self.assumptions.append((place + text, unknowns))


@dataclass
class State:
    """One shell process."""

    cwd: str
    script: str
    """`$0`"""
    arguments: list[Text]
    files: tuple[str, ...] = ()
    """The files being read, outermost first."""
    variables: dict[str, Value | None] = field(default_factory=dict)
    """None marks one that was unset."""
    exported: set[str] = field(default_factory=set)
    integers: frozenset[str] = frozenset()
    functions: dict[str, Command] = field(default_factory=dict)
    shadowed: list[dict[str, Value | None]] = field(default_factory=list)
    """For each function being run, the outer values of its locals."""
    options: frozenset[str] = frozenset()
    folders: tuple[str, ...] = ()
    surroundings: Surroundings = field(default_factory=Surroundings)
    scheduler: Mapping[str, Text] = field(default_factory=dict)
    """The variables that Slurm sets."""
    status: Status = SUCCESS

    def fork(self) -> State:
        return replace(
            self,
            variables=dict(self.variables),
            exported=set(self.exported),
            functions=dict(self.functions),
            shadowed=[{}] if self.shadowed else [],
        )

    def resolve(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.cwd, path))

    def exports(self) -> dict[str, Text]:
        return {name: value for name in sorted(self.exported) if isinstance(value := self.variables.get(name), Text)}


def inherited(reading: Reading, name: str) -> Text | None:
    value = reading.supplied.get(name, reading.environment.get(name))
    return None if value is None else _inherited(name, value)


@lru_cache(maxsize=256)
def _inherited(name: str, value: str) -> Text:
    """The same object at each reading, so that the words that use it needn't be expanded again."""
    # An edit must never "win" by changing $HOME.
    return Text(value) if name in _MACHINE_FACTS else Text.given("variable", name, value)
