"""Choose among the machine's GPUs, seeing how much is free and who holds the rest."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget

from rltui.facts.gpus import VISIBLE_DEVICES, device_id, freest
from rltui.planning.plan import Plan
from rltui.ui.dialogs.dialog import Dialog
from rltui.ui.drawing.findings import mark
from rltui.ui.drawing.gpus import holders, short_name, size, usage_bar
from rltui.ui.text import ACCENT, BLANK, MUTED, line, padded, paragraphs, wrapped
from rltui.ui.widgets.panel import Panel
from rltui.ui.widgets.rows import ListRow, RowList
from rltui.workload.hardware import Gpu


class GpuPicker(Dialog[list[Gpu]]):
    """An empty answer asks to plan for another machine's GPUs instead."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "tick", "tick"),
        Binding("f", "freest", "tick the freest"),
        Binding("enter", "accept", "use these", priority=True),
        Binding("o", "other", "other hardware"),
    ]
    FIXED_LINES = 8

    def __init__(self, gpus: Sequence[Gpu], plan: Plan) -> None:
        super().__init__("GPUs, most free first", wide=True)
        self._gpus = sorted(gpus, key=lambda gpu: -(gpu.free_bytes or 0))
        self._plan = plan
        self._ticked = {device_id(gpu) for gpu in plan.hardware.gpus if plan.hardware.source == "NVML"}
        self._list: RowList[Gpu] = RowList()
        self._notes = Panel()

    def body(self) -> Iterable[Widget]:
        yield from (self._list, self._notes)

    def on_mount(self) -> None:
        self._list.show([ListRow(gpu, partial(self._row, gpu)) for gpu in self._gpus])
        self._notes.show(self._advice)

    def _row(self, gpu: Gpu, width: int) -> Content:
        names = min(max(len(short_name(other)) for other in self._gpus), width // 4)
        return line(
            ("[x]", ACCENT) if device_id(gpu) in self._ticked else ("[ ]", MUTED),
            f" {gpu.index:>2} ",
            padded(line(short_name(gpu)), names + 1),
            usage_bar(gpu.used_bytes, gpu.total_bytes, width // 7),
            f" {size(None if gpu.used_bytes is None else gpu.free_bytes):>3} GiB free  ",
            holders(gpu),
        )

    def _advice(self, width: int, height: int) -> list[Content]:
        needed = self._plan.needs.gpus_per_node
        count = f"{len(self._ticked)} ticked" + (f"; the launch asks for {needed}." if needed else ".")
        rows = [BLANK, *paragraphs(count, width, MUTED)]
        export = self._plan.launch.env.get(VISIBLE_DEVICES)
        if export and export.text != self._plan.launch.variables.get(VISIBLE_DEVICES):
            where = f" on line {export.line}" if export.line else ""
            text = f"The script sets {VISIBLE_DEVICES}={export.text}{where}, which may override this choice."
            rows += wrapped(text, width, mark("warning"))
        return rows

    def _tick(self, devices: set[str]) -> None:
        self._ticked = devices
        self._list.refresh()
        self._notes.show(self._advice)

    def action_tick(self) -> None:
        if self._list.current:
            self._tick(self._ticked ^ {device_id(self._list.current)})

    def on_row_list_chosen(self) -> None:
        self.action_tick()

    def action_freest(self) -> None:
        count = self._plan.needs.gpus_per_node or len(self._ticked) or 1
        self._tick(set(map(device_id, freest(self._gpus, count))))

    def action_accept(self) -> None:
        """With none ticked, it takes the one under the cursor."""
        chosen = [gpu for gpu in self._gpus if device_id(gpu) in self._ticked] or [self._list.current or self._gpus[0]]
        self.dismiss(sorted(chosen, key=lambda gpu: gpu.index))

    def action_other(self) -> None:
        self.dismiss([])
