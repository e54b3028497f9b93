"""What an investigation is told about the job, and what it knows at one moment."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from rltui.findings import Finding
from rltui.logs.marks import Marks
from rltui.logs.metrics import Metrics

if TYPE_CHECKING:
    from rltui.diagnosis.failure import Failure

State = Literal["pending", "running", "finished", "failed", "stopped", "unknown"]


@dataclass(frozen=True)
class JobStatus:
    """What is known besides the log. The default knows nothing."""

    running: bool | None = None
    pending: bool = False
    """Queued, not yet started."""
    exit_code: int | None = None
    signal: int | None = None
    stopped: bool = False
    """The user asked for it to end."""

    @property
    def ended(self) -> bool:
        return self.running is False or self.exit_code is not None or self.signal is not None


@dataclass(frozen=True)
class MemorySample:
    """Memory in use on the job's own machine, each as a share of its limit."""

    time: float
    gpu: float | None = None
    """On the fullest of the job's GPUs."""
    host: float | None = None


@dataclass(frozen=True)
class Recovered:
    """What the log tells about how the job was launched."""

    command: str | None = None
    """The trainer's command as `set -x` traced it, without the `+`."""
    overrides: tuple[str, ...] = ()
    """From Hydra's `Error executing job with overrides` line."""
    config: Mapping[str, object] = field(default_factory=dict)
    """The config that the trainer printed, by dotted key."""
    versions: Mapping[str, str] = field(default_factory=dict)
    program: str | None = None
    """The command that takes this trainer's settings as Hydra overrides."""

    def as_launch_text(self) -> str | None:
        """A command that `plan` can open, from the most faithful statement that the log has."""
        if self.command or not self.program:
            return self.command
        from rltui.launchfile.hydra import format_value

        words = self.overrides or [f"{key}={format_value(value)}" for key, value in self.config.items()]
        return f"{self.program} {shlex.join(words)}" if words else None


@dataclass(frozen=True)
class Snapshot:
    version: int = 0
    """Changes whenever anything else does, so an idle screen need do nothing."""
    state: State = "unknown"
    progress: float = 0.0
    """The share of the bytes now there that has been scanned."""
    caught_up: bool = False
    """Whether the scan has reached the end once. Until then the state is `unknown` and nothing is diagnosed."""
    over: bool = False
    """Nothing more is expected: the job ended, the pipe closed, or the log showed its end and went quiet."""
    trouble: str | None = None
    """Why the log can't be read just now."""
    trainer: str | None = None
    lines: int = 0
    steps: int | None = None
    """The last step logged."""
    total_steps: int | None = None
    step_seconds: float | None = None
    """The median of recent steps."""
    eta_seconds: float | None = None
    breakdown: Mapping[str, float] = field(default_factory=dict)
    """Mean seconds a step spends in each phase, longest first."""
    metrics: Metrics = field(default_factory=Metrics)
    root_cause: Finding | None = None
    failure: Failure | None = None
    """The evidence behind `root_cause`, when that is a logged error."""
    transient: bool = False
    """Whether the same launch may well succeed if tried again."""
    findings: tuple[Finding, ...] = ()
    """Worst first, beginning with the root cause. Follow-ons and survived errors are `info`."""
    stalled: bool = False
    actors: tuple[str, ...] = ()
    recovered: Recovered = field(default_factory=Recovered)
    marks: Marks = field(default_factory=Marks)
