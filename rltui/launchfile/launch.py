"""A launch as the shell would run it. Every edit returns a new Launch, so undo is keeping the old one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from rltui.findings import Finding, TextEdit

ReadFile = Callable[[str], bytes | None]
"""From an absolute path to its bytes; None when it can't be read."""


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
    """The Python that the script names: by path, PATH, or the virtual or conda environment it activates."""
    output_file: str | None = None
    """Where the script redirects or tees the trainer's output."""
    allocation: Allocation | None = None
    unknowns: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    def with_value(self, index: int, start: int, text: str) -> Launch:
        """Make `words[index].text[start:]` equal `text`, by changing only the bytes that win."""
        raise NotImplementedError

    def with_words(self, texts: Sequence[str], after: int | None = None) -> Launch:
        """Add arguments, on one line in the script's own style, after a word or after the last literal one."""
        raise NotImplementedError

    def without_words(self, indices: Iterable[int]) -> Launch:
        raise NotImplementedError

    def removal(self, index: int) -> tuple[TextEdit, ...]:
        """The edits that would remove a word, for a Fix; none when it isn't written out in a file."""
        raise NotImplementedError

    def with_env(self, name: str, value: str) -> Launch:
        raise NotImplementedError

    def with_variable(self, name: str, value: str) -> Launch:
        raise NotImplementedError

    def with_edits(self, edits: Iterable[TextEdit]) -> Launch:
        raise NotImplementedError

    def with_text(self, path: str, text: str) -> Launch:
        raise NotImplementedError

    def attach(self, path: str) -> Launch:
        """Read a config file into `files`, under `resolve(path)`. Unchanged if it can't be read."""
        raise NotImplementedError

    def resolve(self, path: str) -> str:
        """The absolute path that the trainer would open."""
        raise NotImplementedError
