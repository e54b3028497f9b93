"""For commands that judge runs without showing a log's findings."""

from __future__ import annotations

from rltui.diagnosis.matching.installed import load_rulebook
from rltui.logs.line import printable


def skipped_rules() -> list[str]:
    """One note for each bad file of the user's or of a plug-in."""
    return [
        printable(f"The rules in {bad.path} were skipped. Line {bad.line}: {bad.problem}")
        for bad in load_rulebook().problems
    ]
