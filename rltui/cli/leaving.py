"""What is left on the terminal, and the exit code, when a screen closes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rltui.cli.output import show

if TYPE_CHECKING:
    from rltui.ui.outcome import Outcome


def leave(outcome: Outcome) -> int:
    if outcome.run:
        from rltui.report.run_text import run_lines

        show(run_lines(outcome.run))
    return int(outcome.has_error)
