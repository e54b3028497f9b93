"""All that a launch holds, without its edits. Reading and editing work on this, so that `Launch` can import them."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from rltui.findings import Finding
from rltui.launchfile.command import Allocation, Submission, TrainerCommands, Word
from rltui.launchfile.disk import FileCache
from rltui.launchfile.shell.state import Call
from rltui.launchfile.shell.text import Text


@dataclass(frozen=True)
class Opening:
    """What a launch was opened with, and is read again with after each edit."""

    cwd: str = "/"
    environment: Mapping[str, str] = field(default_factory=dict)
    disk: FileCache = field(default_factory=lambda: FileCache(lambda path: None))
    is_file: bool = False
    """Whether the opened text may be saved to `Launch.path`."""
    runs_here: bool = False
    """Whether `environment` is all that the script will inherit."""
    exists: Callable[[str], bool] | None = None
    """Answers `[ -d path ]` and the like, where the script's files can be seen."""
    sbatch: tuple[str, ...] | None = None
    """The options with which rltui itself will submit the script to Slurm; None when it won't."""
    commands: TrainerCommands = ()
    first_line: int = 1
    assumptions: tuple[str, ...] = ()


@dataclass(frozen=True)
class PlainLaunch:
    path: str
    """Absolute, or a label such as `<stdin>` where there is no file."""
    kind: Literal["script", "yaml", "toml", "pasted", "trace"]
    files: Mapping[str, str]
    """The present text of each file that edits may touch, by absolute path."""
    args: tuple[str, ...]
    """The script's own arguments."""
    variables: Mapping[str, str]
    """Values supplied with --var or on the screen. A run gets them in its environment."""
    cwd: str
    """Where the trainer starts, after any `cd`."""
    words: tuple[Word, ...] = ()
    """The trainer's command, inside any wrappers. Empty for a YAML file opened directly."""
    argv: tuple[str, ...] = ()
    """The command as the shell expands it, with `ray job submit --` or `uv run` still in front."""
    env: Mapping[str, Word] = field(default_factory=dict)
    """What the script itself exports to the trainer."""
    wrappers: tuple[str, ...] = ()
    in_container: bool = False
    interpreter: str | None = None
    """The Python that the script names: a path, a name to find on its PATH, or `conda:NAME`."""
    output_file: str | None = None
    """Where the script redirects or tees the trainer's output."""
    output_is_copy: bool = False
    """Whether the output still reaches the script's own, as with `| tee`."""
    allocation: Allocation | None = None
    submission: Submission | None = None
    earlier: tuple[str, ...] = ()
    """The programs that the script starts before the trainer."""
    unknowns: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    unread: str | None = None
    """Why the script could not be followed. Nothing is then known of its command, but it can still be run."""
    opening: Opening = field(default_factory=Opening, compare=False, repr=False)
    call: Call | None = field(default=None, compare=False, repr=False)
    """`words` and `env`, with where each character was written."""
    trainings: tuple[Call, ...] = field(default=(), compare=False, repr=False)
    """`call`, then the other trainings that the script starts."""
    changes_shared: bool = field(default=False, compare=False)
    """Whether edits change a variable or anchor that other settings use too. Otherwise they write at the use."""
    spared: tuple[str, ...] = field(default=(), compare=False)
    """The variables and anchors that edits went round for that reason, as `$N` or `&batch`."""
    generated: Mapping[str, Text] = field(default_factory=dict, compare=False, repr=False)
    """The files that the script writes before the trainer starts."""

    @property
    def known_exports(self) -> dict[str, str]:
        """The variables that the user supplied or the script exports, where their values are known."""
        return {**self.variables, **{name: word.text for name, word in self.env.items() if not word.unknowns}}

    def resolve(self, path: str) -> str:
        """The absolute path that the trainer would open."""
        home = self.opening.environment.get("HOME")
        return posixpath.normpath(posixpath.join(self.cwd, home + path[1:] if home and path.startswith("~/") else path))


AnyLaunch = TypeVar("AnyLaunch", bound=PlainLaunch)
"""For a function that returns the kind of launch that it was given."""
