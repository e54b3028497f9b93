"""What the user asked to have planned."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class PlanRequest:
    """Plain values only, so that a run can store it and be opened as a plan again."""

    path: str
    """The launch file; or a label, when `text` holds what was pasted."""
    text: str | None = None
    args: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)
    """From --set, as typed."""
    gpus: str | None = None
    devices: str | None = None
    host: str | None = None
    """The machine that runs the job; None for this one."""
    on_host: bool = False
    """Whether `path` is on `host`, rather than here."""
    workdir: str | None = None
    local_root: str | None = None
    """For a local script with `host`: the folder here that stands for `workdir` there."""
    python: str | None = None
    trainer: str | None = None
    """`NAME` or `NAME@VERSION`."""
    model: str | None = None
    prompt_tokens: str | None = None
    response_tokens: str | None = None
    """Real lengths, as `MEAN` or `MEAN:MAX`."""
    scheduled: bool = False
    """Whether Slurm or Ray will place the job, so that the host's own GPUs say nothing about it."""
    sbatch: tuple[str, ...] | None = None
    """The options with which rltui will give the script to sbatch; None when it won't."""
