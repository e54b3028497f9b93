"""What an investigation is told about the job, and what it knows at one moment."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from rltui.diagnosis.recovered import Recovered
from rltui.findings import Finding, Fix
from rltui.logs.marks import Marks
from rltui.logs.metrics import Metrics

if TYPE_CHECKING:
    from rltui.diagnosis.failure import Failure

State = Literal["pending", "running", "finished", "failed", "stopped", "unknown"]

FIXES_TO_COME = (Fix("Working out the fixes…"),)
"""Stands for a root cause's fixes until the planner has ordered them, so that no fix's number ever changes."""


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
    failed: bool = False
    """Its cluster says so, whatever the code."""
    cluster_cause: Finding | None = None
    """Why it ended, where its cluster says, as at a time limit."""
    may_hide_failure: bool | None = None
    """Whether its script can exit with 0 after a crash, as `python train.py | tee log` does."""
    optional_programs: tuple[str, ...] = ()
    """How the paths end of those that its script lets fail after training."""
    full_disk: str | None = None
    """The folder of its log, if that disk filled up while it ran."""
    announced: str | None = None
    """The state that its supervisor reached on this same log, and acted on."""
    timed: bool = False
    """Whether its supervisor, which has seen all of the run, is the one to tell a stall."""
    stalled_seconds: float | None = None

    @classmethod
    def of(cls, status: Mapping[str, Any]) -> JobStatus:
        """From what the agent reports."""
        if status["phase"] != "ended":
            return cls(
                running=True if status["phase"] in ("running", "pending") else None,
                pending=status["phase"] == "pending",
                timed=bool(status.get("progress")),
                stalled_seconds=status.get("stalled_seconds"),
            )
        code = status.get("code")
        return cls(
            running=False,
            exit_code=None if code is None or code < 0 else code,
            signal=-code if code is not None and code < 0 else None,
            stopped=bool(status.get("stopped") or status.get("cancelled")),
            failed=bool(status.get("failed")),
            may_hide_failure=status.get("may_hide_failure"),
            optional_programs=tuple(status.get("optional_programs") or ()),
            full_disk=status.get("full_disk"),
            announced=status.get("announced"),
        )

    @property
    def state_without_log(self) -> State:
        if not self.ended:
            return "pending" if self.pending else "running" if self.running else "unknown"
        if self.stopped:
            return "stopped"
        return "failed" if self.exited_badly else "finished" if self.exit_code == 0 else "unknown"

    @property
    def was_signalled(self) -> bool:
        return bool(self.signal or (self.exit_code or 0) > 128)

    @property
    def exited_badly(self) -> bool:
        return bool(self.exit_code or self.signal or self.failed)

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
    planning: bool = False
    """The planner is still working out fixes for `root_cause`. The run is not `over` until they are in."""
    transient: bool = False
    """Whether the same launch may well succeed if tried again."""
    findings: tuple[Finding, ...] = ()
    """Worst first, beginning with the root cause. Follow-ons and survived errors are `info`."""
    undecided: tuple[Finding, ...] = ()
    """Those of `findings` that may yet prove to be the root cause, or to have been survived."""
    stalled_seconds: float | None = None
    """How long it has made no progress, once that is too long."""
    actors: tuple[str, ...] = ()
    recovered: Recovered = field(default_factory=Recovered)
    marks: Marks = field(default_factory=Marks)

    @property
    def stalled(self) -> bool:
        return self.stalled_seconds is not None
