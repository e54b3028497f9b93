"""The parse tree."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from rltui.launchfile.shell.text import Site, Text


@dataclass(slots=True)
class Characters:
    value: Text
    is_quoted: bool


@dataclass(slots=True)
class Parameter:
    """`${<prefix><name>[<index>]<operator><operand>/<second>}`"""

    site: Site
    name: str
    prefix: str = ""
    index: RawWord | None = None
    operator: str = ""
    operand: RawWord | None = None
    second: RawWord | None = None


@dataclass(slots=True)
class Substitution:
    site: Site
    body: Block
    is_process: bool = False


@dataclass(slots=True)
class Arithmetic:
    """Both `$((...))` and the command `((...))`."""

    site: Site
    expression: RawWord


Part = Characters | Parameter | Substitution | Arithmetic


class Expansion(NamedTuple):
    """What a word came to, and all that this depended on."""

    values: list[Text]
    is_split: bool
    separators: str
    reads: dict[str, object]
    work: int


@dataclass(slots=True)
class RawWord:
    """A word as it is written, before any expansion."""

    site: Site
    parts: list[Part]
    constant: Text | None = None
    """Its value, when nothing in it expands."""
    last: Expansion | None = None
    """An edit leaves most words, and most of what they read, as they were."""


@dataclass(slots=True)
class Assignment:
    site: Site
    name: str
    index: RawWord | None
    appends: bool
    value: RawWord | list[tuple[RawWord | None, RawWord]]
    """A list is an array's items, each with its key if it has one."""


@dataclass(slots=True)
class Redirect:
    descriptor: str
    operator: str
    target: RawWord
    """For a heredoc, its body."""


@dataclass(slots=True)
class Simple:
    site: Site
    assignments: list[Assignment]
    words: list[RawWord | Assignment]
    """Assignments here are the arguments of `export`, `local` and the like."""


@dataclass(slots=True)
class Redirected:
    site: Site
    command: Command
    redirects: list[Redirect]


@dataclass(slots=True)
class Pipeline:
    site: Site
    commands: list[Command]
    is_negated: bool


@dataclass(slots=True)
class Chain:
    """Commands joined by `&&` and `||`; the first has no operator."""

    site: Site
    links: list[tuple[str, Command]]


@dataclass(slots=True)
class Block:
    site: Site
    commands: list[Command]
    is_subshell: bool = False


@dataclass(slots=True)
class If:
    site: Site
    arms: list[tuple[Block, Block]]
    otherwise: Block | None


@dataclass(slots=True)
class For:
    site: Site
    name: str
    items: list[RawWord] | None
    body: Block


@dataclass(slots=True)
class While:
    """Also `until`, and `for ((start; condition; step))`."""

    site: Site
    condition: Command
    body: Block
    goes_on_if: bool = True
    start: Arithmetic | None = None
    step: Arithmetic | None = None


@dataclass(slots=True)
class CaseArm:
    patterns: list[RawWord]
    body: Block
    ending: str


@dataclass(slots=True)
class Case:
    site: Site
    subject: RawWord
    arms: list[CaseArm]


@dataclass(slots=True)
class Function:
    site: Site
    name: str
    body: Command


@dataclass(slots=True)
class Test:
    """`[[ ... ]]`, with its operators as words."""

    site: Site
    words: list[RawWord]


Command = Simple | Redirected | Pipeline | Chain | Block | If | For | While | Case | Function | Test | Arithmetic


class ShellSyntaxError(Exception):
    def __init__(self, problem: str, at: int) -> None:
        super().__init__(problem)
        self.problem = problem
        self.at = at
        self.statement_start = at


@dataclass(slots=True)
class Script:
    body: Block
    errors: list[ShellSyntaxError] = field(default_factory=list)
    simple_commands: list[Simple] = field(default_factory=list)
    """All of them, however nested, in the order written, and with their sites in the Source of `body`."""
