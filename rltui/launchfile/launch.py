"""A launch as the shell would run it. Every edit returns a new Launch, so undo is keeping the old one.

The modules that carry out edits build on these types, so the methods import them late.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from rltui.findings import Finding, TextEdit
from rltui.launchfile.disk import Disk

if TYPE_CHECKING:
    from rltui.launchfile.shell.state import Call
    from rltui.launchfile.shell.text import Text


@dataclass(frozen=True)
class Word:
    """One expanded argument. What only running could tell stays as written, such as `$(date)`."""

    text: str
    unknowns: tuple[str, ...] = ()
    """The names under which `--var` can supply what is missing from it."""
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Allocation:
    """What the #SBATCH lines ask for."""

    nodes: int | None = None
    gpus_per_node: int | None = None
    gpu_type: str | None = None
    output: str | None = None
    options: tuple[str, ...] = field(default=(), compare=False)
    """All of sbatch's options, the one that wins last."""


@dataclass(frozen=True)
class Submission:
    """The script hands the job to a cluster itself."""

    kind: Literal["ray", "sbatch"]
    address: str | None
    waits: bool
    """False when the script ends while the job goes on."""


@dataclass(frozen=True)
class Opening:
    """What a launch was opened with, and is read again with after each edit."""

    cwd: str = "/"
    environment: Mapping[str, str] = field(default_factory=dict)
    disk: Disk = field(default_factory=lambda: Disk(lambda path: None))
    is_file: bool = False
    """Whether the opened text may be saved to `Launch.path`."""
    runs_here: bool = False
    """Whether `environment` is all that the script will inherit."""
    exists: Callable[[str], bool] | None = None
    """Answers `[ -d path ]` and the like, where the script's files can be seen."""
    sbatch: tuple[str, ...] | None = None
    """The options with which rltui itself will submit the script to Slurm; None when it won't."""
    first_line: int = 1
    assumptions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Launch:
    path: str
    """Absolute, or a label such as `<stdin>` where there is no file."""
    kind: Literal["script", "yaml", "pasted", "trace"]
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

    def with_value(self, index: int, start: int, text: str) -> Launch:
        """Make `words[index].text[start:]` equal `text`, by changing only the bytes that win.

        Like every edit, it raises InputError when no change to the script has that effect.
        """
        from rltui.launchfile import editing

        return editing.with_value(self, index, start, text)

    def with_words(self, texts: Sequence[str], after: int | None = None) -> Launch:
        """Add arguments, on one line in the script's own style, after a word or after the last literal one."""
        from rltui.launchfile import editing

        return editing.with_words(self, texts, after)

    def without_words(self, indices: Iterable[int]) -> Launch:
        from rltui.launchfile import editing

        launch = self
        for index in sorted(set(indices), reverse=True):
            launch = editing.without_word(launch, index)
        return launch

    def removal(self, index: int) -> tuple[TextEdit, ...]:
        """The edits that would remove a word, for a Fix; none when it isn't written out in a file."""
        from rltui.launchfile import editing

        return editing.removal(self, index)

    def with_env(self, name: str, value: str) -> Launch:
        """Change the export that wins, or add one above the launch."""
        from rltui.launchfile import editing

        return editing.with_env(self, name, value)

    def with_variable(self, name: str, value: str) -> Launch:
        from rltui.launchfile import reading

        return reading.reread(replace(self, variables={**self.variables, name: value}, call=None))

    def with_edits(self, edits: Iterable[TextEdit]) -> Launch:
        from rltui.launchfile import editing

        return editing.with_edits(self, edits)

    def with_text(self, path: str, text: str) -> Launch:
        from rltui.launchfile import editing

        return editing.with_text(self, path, text)

    def attach(self, path: str) -> Launch:
        """Read a config file into `files`, under `resolve(path)`. Unchanged if it can't be read."""
        absolute = self.resolve(path)
        if absolute in self.files:
            return self
        text = self.generated[absolute].text if absolute in self.generated else self.opening.disk.text(absolute)
        return self if text is None else replace(self, files={**self.files, absolute: text})

    def resolve(self, path: str) -> str:
        """The absolute path that the trainer would open."""
        home = self.opening.environment.get("HOME")
        return posixpath.normpath(posixpath.join(self.cwd, home + path[1:] if home and path.startswith("~/") else path))
