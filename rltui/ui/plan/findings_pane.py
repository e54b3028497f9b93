"""The plan's findings, one of them selected and explained."""

from __future__ import annotations

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from rltui.findings import Finding
from rltui.planning.plan import Plan
from rltui.ui.drawing.findings import overview, tally
from rltui.ui.plan.summary import assumptions
from rltui.ui.text import GOOD, MUTED, at_most, line, wrapped
from rltui.ui.widgets.panel import Panel, set_titles


def _all_clear(plan: Plan, checking: bool, width: int, height: int) -> list[Content]:
    """Silence is only as good as what could be checked, so say what couldn't."""
    unchecked = (
        (plan.trainer is None, "the settings, since this is no trainer that rltui knows"),
        (plan.trainer is not None and plan.memory.verdict == "unknown", "whether it fits in memory"),
        (bool(plan.launch.unknowns), "what depends on unknown variables"),
    )
    gaps = " or ".join(text for applies, text in unchecked if applies)
    if checking:
        rows = [line(("Nothing wrong so far; still checking.", MUTED))]
    else:
        rows = wrapped(f"Nothing wrong found{f', without knowing {gaps}' if gaps else ''}.", width, ("✓ ", GOOD))
    if plan.assumptions:
        rows += [line(("Assuming:", MUTED)), *(row.stylize(MUTED) for row in assumptions(plan, width))]
    return at_most(rows, height, width)


class FindingsPane(Panel, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)", show=False),
        Binding("up,k", "move(-1)", show=False),
        Binding("enter", "screen.explain", show=False),
    ]

    def __init__(self) -> None:
        super().__init__("Findings", id="findings", classes="box")
        self._findings: tuple[Finding, ...] = ()
        self._index = 0

    @property
    def current(self) -> Finding | None:
        return self._findings[self._index] if self._findings else None

    def show_plan(self, plan: Plan, checking: bool) -> None:
        """A finding that the user moved to stays selected, until one appears that is worse or as bad."""
        before, known = self.current, {finding.id for finding in self._findings}
        self._findings = plan.findings
        wanted = before.id if before and self._index else None
        stops = (
            index for index, finding in enumerate(plan.findings) if finding.id == wanted or finding.id not in known
        )
        kept = any(finding.id == wanted for finding in plan.findings)
        self.action_select(next(stops, 0) if kept else 0)
        if not plan.findings:
            self.show(lambda width, height: _all_clear(plan, checking, width, height))
        count = len(plan.assumptions)
        set_titles(self, note=(f"{count} assumption{'s' * (count > 1)}: a" if count else "", MUTED))

    def action_select(self, index: int) -> None:
        findings, self._index = self._findings, index
        position = f" {index + 1} of {len(findings)}  " if len(findings) > 1 else ""
        set_titles(self, line("Findings", position, tally(findings) if position else ""))
        if findings:
            self.show(lambda width, height: overview(findings, index, width, height))
        self.refresh_bindings()

    def action_move(self, count: int) -> None:
        if self._findings:
            self.action_select((self._index + count) % len(self._findings))

    def on_mouse_scroll_down(self) -> None:
        self.action_move(int(self._index < len(self._findings) - 1))

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-int(self._index > 0))
