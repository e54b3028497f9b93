"""The launch as a log states it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Recovered:
    """What the log tells about how the job was launched."""

    command: str | None = None
    """The trainer's command as `set -x` traced it or Ray announced it."""
    overrides: tuple[str, ...] = ()
    """From Hydra's `Error executing job with overrides` line."""
    config: Mapping[str, object] = field(default_factory=dict)
    """The config that the trainer printed, by dotted key."""
    versions: Mapping[str, str] = field(default_factory=dict)
    script: str | None = None
    """A command that `plan` can open, from the most faithful statement that the log has."""
