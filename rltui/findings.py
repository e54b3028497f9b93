"""What rltui tells the user: findings, their fixes, and refusals of bad input."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["error", "warning", "info"]
"""`error`: the job will fail. `warning`: it may fail, or waste the night."""

Category = Literal[
    "gpu-memory",
    "host-memory",
    "disk",
    "batch-split",
    "sequence-length",
    "config",
    "data",
    "dependency",
    "hardware",
    "communication",
    "cluster",
    "checkpoint",
    "numerics",
    "model",
    "service",
    "code",
    "interrupted",
]

Effect = Literal["none", "weighting", "experiment"]
"""What a change does to training: nothing, how samples are weighted in the loss, or the experiment itself."""
MILDEST_FIRST: tuple[Effect, ...] = ("none", "weighting", "experiment")


class InputError(Exception):
    """Bad usage or unreadable input. Its text is one line: the cause, then the next step."""


@dataclass(frozen=True)
class TextEdit:
    """Replace `text[start:end]` of a launch file, as it stood when the finding was made."""

    file: str
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Fix:
    text: str
    set: Mapping[str, object] = field(default_factory=dict)
    unset: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    command: str | None = None
    """Shown and copied, never run."""
    effect: Effect = "none"
    edits: tuple[TextEdit, ...] = ()
    """Repairs that no key describes, such as a lost backslash."""
    confirmed: bool = True
    """False when nobody has reported that it worked and the source doesn't prove it."""
    peak_gib: float | None = None
    """The estimated peak once it is applied."""
    computed: Mapping[str, object] = field(default_factory=dict)
    """The user's other settings that follow from it, with their new values. `effect` counts them."""
    shared: bool = False
    """Whether to change a variable or anchor that other settings use too, instead of writing at the key's own use."""

    @property
    def changes_launch(self) -> bool:
        return bool(self.set or self.unset or self.env or self.edits)


@dataclass(frozen=True)
class Finding:
    id: str
    severity: Severity
    category: Category
    title: str
    cause: str
    keys: tuple[str, ...] = ()
    file: str | None = None
    line: int | None = None
    message: str | None = None
    """The error as logged, without colours, prefixes or wrapping."""
    recognized: bool = True
    fixes: tuple[Fix, ...] = ()
    sources: tuple[str, ...] = ()
    """Links, or the trainer's file and function with the releases where the rule holds."""


def worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: ("error", "warning", "info").index(finding.severity)))


def has_error(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def worst_effect(effects: Iterable[Effect]) -> Effect:
    return max(effects, key=MILDEST_FIRST.index, default="none")
