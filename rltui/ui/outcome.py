"""What the user was looking at on leaving, for the command's exit code and last words."""

from __future__ import annotations

from dataclasses import dataclass

from rltui.runs.run import Run


@dataclass(frozen=True)
class Outcome:
    has_error: bool = False
    """Whether the plan, or the log, had an `error` finding."""
    run: Run | None = None
    """The run that was being monitored. It may be a relaunch of the first one, and may still be active."""
