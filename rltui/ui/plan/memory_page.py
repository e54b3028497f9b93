"""The estimate taken apart: phases, their parts, and each part's formula."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget

from rltui.ui.dialogs.dialog import Dialog
from rltui.ui.drawing.bars import bar
from rltui.ui.drawing.memory import gib, largest_first, memory_facts, peak_phase, phase_bar, verdict
from rltui.ui.text import BOLD, MUTED, SERIES, joined, line, paragraphs, spread, wrapped
from rltui.ui.widgets.panel import Panel, set_titles
from rltui.ui.widgets.rows import ListRow, RowList
from rltui.workload.estimate import MemoryEstimate, Part, Phase


def _part_row(part: Part, phase: Phase, width: int) -> Content:
    share = bar(part.gib / (phase.gib or 1), width // 4, SERIES[1], track=" ")
    return spread(line(part.name), line(share, f" {gib(part.gib):>4}"), width)


class MemoryPage(Dialog[str]):
    """Answers with the plan screen's action to go on to."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,l", "app.focus_next", "phases or parts", key_display="←→"),
        Binding("left,h", "app.focus_previous", show=False),
        Binding("L", "dismiss('lengths')", "set real lengths"),
        Binding("f", "dismiss('fit')", "fit"),
        Binding("m", "close", show=False),
    ]

    def __init__(self, memory: MemoryEstimate) -> None:
        super().__init__(joined("  ", ("Memory per GPU", verdict(memory))), wide=True)
        self._memory = memory
        self._phases: RowList[Phase] = RowList("Phases, GiB", classes="box")
        self._parts: RowList[Part] = RowList("Parts", classes="box")
        self._formula = Panel(id="formula")

    def body(self) -> Iterable[Widget]:
        facts = Panel()
        facts.show(lambda width, _: memory_facts(self._memory, width))
        yield from (Horizontal(self._phases, self._parts, id="phases"), self._formula, facts)

    def on_mount(self) -> None:
        rows = [ListRow(phase, partial(phase_bar, self._memory, phase)) for phase in self._memory.phases]
        self._phases.show(rows, select=peak_phase(self._memory))
        self.on_row_list_moved()

    def on_row_list_moved(self) -> None:
        if (phase := self._phases.current) is None:
            return
        parts = largest_first(phase)
        set_titles(self._parts, f"Parts of {phase.name}")
        part = self._parts.current if self._parts.current in parts else next(iter(parts), None)
        self._parts.show([ListRow(each, partial(_part_row, each, phase)) for each in parts], select=part)
        self._formula.show(
            lambda width, _: (
                wrapped(line((f"{part.name}, {part.gib:.2f} GiB: ", BOLD), part.formula), width)
                if part
                else paragraphs("Nothing is on the GPU.", width, MUTED)
            )
        )

    def on_row_list_chosen(self) -> None:
        self._parts.focus()
