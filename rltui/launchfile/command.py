"""The parts of a command as the shell would start it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple


class TrainerCommand(NamedTuple):
    """A program that a trainer installs, which a script may start in place of `python`."""

    name: str
    module: str | None = None
    """What `python -m` starts it by."""
    launches_with: str | None = None
    """The subcommand that starts a script, as `accelerate launch` does. Without one, it is the trainer itself."""


TrainerCommands = tuple[TrainerCommand, ...]


@dataclass(frozen=True)
class Word:
    """One expanded argument. What only running could tell stays as written, such as `$(date)`."""

    text: str
    unknowns: tuple[str, ...] = ()
    """The names under which `--var` can supply what is missing from it."""
    file: str | None = None
    line: int | None = None
    command: TrainerCommand | None = field(default=None, compare=False, repr=False)
    """The trainer's command that it names, if it names one."""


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
