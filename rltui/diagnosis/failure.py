"""Everything known about one logged error: all that its finding is made from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from rltui.diagnosis.matching.rule import Rule
from rltui.diagnosis.recovered import Recovered
from rltui.logs.errors import Frame
from rltui.logs.metrics import Metrics
from rltui.workload.estimate import PhaseName


@dataclass(frozen=True)
class Failure:
    exception: str
    """Empty for a bare line."""
    message: str
    frames: tuple[Frame, ...]
    """Outermost first, through every Ray task."""
    chained: tuple[str, ...]
    """The messages of the other exceptions in its chain or group."""
    phase: PhaseName | None
    cut_off: bool
    rule: Rule | None
    captures: Mapping[str, str]
    file: str
    line: int
    """Of the log."""
    step: int | None
    """The last step logged before it."""
    actor: str | None
    ranks: tuple[int, ...]
    count: int
    trainer: str | None
    recovered: Recovered
    settings: Mapping[str, object]
    """What `recovered` states, by key."""
    metrics: Metrics

    @property
    def own_frame(self) -> Frame | None:
        """The deepest frame outside installed packages and Python itself."""
        return next((frame for frame in reversed(self.frames) if not frame.in_library), None)
