"""How a trainer family writes to the console."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from rltui.logs.steps import LineFormat


@dataclass(frozen=True, eq=False)
class LogFormat:
    folder: str
    signs: Mapping[str, Sequence[str]]
    """For each trainer, forks first, text that suggests its log."""
    launch: Sequence[str]
    """Text in the command that starts it."""
    formats: Sequence[LineFormat]
    series: Mapping[str, Sequence[str]]
    phases: Sequence[str]
    """The timers that add up to a step."""
    frames: Mapping[str, Sequence[str]]
    """For each phase, patterns of the frames that show it."""
    commands: Sequence[str]
    """The programs of its own that a script may start."""
    printed_config: str | None
    config_line: str | None
    """How the lines begin that print its config, and that name its config file."""
    fork_of: str | None = None
    """The trainer whose signs its logs hold too."""

    def canonical_names(self, logged: Sequence[str]) -> dict[str, str]:
        found = {name: next(iter(_among(patterns, logged)), None) for name, patterns in self.series.items()}
        return {name: own for name, own in found.items() if own}

    def phase_names(self, logged: Sequence[str]) -> list[str]:
        return [name for name in _among(self.phases, logged) if name not in self.series.get("step_time", ())]


def _among(patterns: Iterable[str], names: Sequence[str]) -> list[str]:
    return [n for pattern in patterns for n in names if n == pattern or ("*" in pattern and fnmatchcase(n, pattern))]
