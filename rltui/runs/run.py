"""A run, as it stands at one moment."""

from __future__ import annotations

from dataclasses import dataclass
from signal import Signals
from typing import Literal

from rltui.findings import Finding

State = Literal["pending", "running", "finished", "failed", "stopped", "refused", "unknown"]
Target = Literal["process", "ray", "slurm"]


@dataclass(frozen=True)
class Change:
    kind: Literal["config", "version"]
    name: str
    before: object
    after: object


@dataclass(frozen=True)
class Run:
    """What isn't known is None. Times are seconds since the epoch."""

    id: str
    name: str
    state: State
    host: str | None = None
    target: Target = "process"
    folder: str | None = None
    """On `host`, like `log`."""
    log: str | None = None
    script: str | None = None
    trainer: str | None = None
    started: float | None = None
    ended: float | None = None
    exit_code: int | None = None
    signal: str | None = None
    """Such as `SIGKILL`."""
    steps: int | None = None
    total_steps: int | None = None
    stalled_seconds: float | None = None
    """How long a running job has made no progress, once that is too long."""
    root_cause: Finding | None = None
    findings: tuple[Finding, ...] = ()
    """For a refused run, the plan's."""
    notes: tuple[str, ...] = ()
    """One line each: why it is pending or unknown, why it wasn't retried, what it left running."""
    leftovers: int = 0
    """How many processes an ended run left, which `stop` would end."""
    estimated_gib: float | None = None
    """Without what other processes held, so that it compares with `measured_gib`."""
    measured_gib: float | None = None
    """The most that this job held on one GPU."""
    changes: tuple[Change, ...] = ()
    """Since the run before of the same script."""
    relaunch_of: str | None = None
    retried_as: str | None = None
    """The run that `--retry` started when this one failed."""

    @property
    def is_active(self) -> bool:
        return self.state in ("pending", "running")

    @property
    def exit_status(self) -> int:
        """What `rltui run` exits with after waiting for it."""
        if self.signal and self.signal in Signals.__members__:
            return 128 + Signals[self.signal]
        ended_well = self.state == "finished" or (self.state == "unknown" and self.exit_code == 0)
        return self.exit_code or (0 if ended_well or self.is_active else 1)
