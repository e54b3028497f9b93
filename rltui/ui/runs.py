"""The list of runs."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from rltui.diagnosis.skipped_rules import skipped_rules
from rltui.runs.history.listing import list_runs
from rltui.runs.relaunch.relaunching import reopen
from rltui.runs.run import Run
from rltui.ui.background import off_thread
from rltui.ui.dialogs.sheet import Sheet
from rltui.ui.drawing.runs import run_details, run_row
from rltui.ui.launching import monitor
from rltui.ui.screen import MainScreen, flow
from rltui.ui.stopping import stop
from rltui.ui.text import BOLD, MUTED, joined
from rltui.ui.widgets.panel import UNLIMITED, Panel, set_titles
from rltui.ui.widgets.rows import ListRow, RowList

REFRESH_SECONDS = 5.0


async def plan_again(screen: MainScreen, run: Run) -> None:
    screen.rltui.open_plan(await screen.wait_for("Opening the launch", partial(reopen, run)), after=run)


async def open_run(screen: MainScreen, run: Run) -> None:
    """A refused run has no log; its plan says why it was refused."""
    await (plan_again if run.state == "refused" else monitor)(screen, run)


class RunsScreen(MainScreen):
    IS_A_LIST = True
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "open", tooltip="Open the run in the monitor; a refused one, as a plan"),
        Binding("s", "stop", "stop", tooltip="Stop the run; it asks first"),
        Binding("p", "plan", "plan", tooltip="Open the run's launch in the plan screen"),
        Binding("d", "details", "details", tooltip="Show all details, and every change since the run before"),
        Binding("y", "copy", "copy id", tooltip="Copy the run's id"),
        Binding("q", "leave", "quit", tooltip="Leave; jobs keep running"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._runs: dict[str, Run] = {}
        self._list: RowList[str] = RowList("Runs, newest first", empty="Reading the runs…", id="runs", classes="box")
        self._details = Panel("Run", id="run", classes="box")

    @property
    def _run(self) -> Run | None:
        return self._runs.get(self._list.current or "")

    def body(self) -> Iterable[Widget]:
        yield from (self._list, self._details, self.status)

    def on_mount(self) -> None:
        self._draw()
        self.run_worker(self._keep_fresh())

    def on_screen_resume(self) -> None:
        if self._runs:
            self.run_worker(self._read())

    async def _keep_fresh(self) -> None:
        await self._read()
        if skipped := await off_thread(skipped_rules):
            self.status.say(" ".join(skipped), "warning")
        while True:
            await asyncio.sleep(REFRESH_SECONDS)
            if self.is_active:
                await self._read()

    async def _read(self) -> None:
        with self.showing_refusals():
            self._runs = {run.id: run for run in await off_thread(list_runs)}
        self._list.empty = "No runs yet. Start one with rltui run FILE."
        self._draw()

    def _draw(self) -> None:
        active = sum(run.is_active for run in self._runs.values())
        counts = f"{len(self._runs)} in all, {active} active" if self._runs else ""
        self.header.show(lambda width, _: [joined("   ", (("rltui runs", BOLD), (counts, MUTED)))])
        self._list.show([ListRow(run.id, partial(run_row, run)) for run in self._runs.values()])
        self.on_row_list_moved()

    def on_row_list_moved(self) -> None:
        run = self._run
        set_titles(self._details, run.id if run else "Run")
        self._details.show(lambda width, height: run_details(run, width, height) if run else ())
        self.refresh_bindings()

    def on_row_list_chosen(self) -> None:
        self.action_open()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "stop":
            return (run := self._run) is not None and (run.is_active or run.state == "unknown" or run.leftovers > 0)
        return self._run is not None or action not in ("open", "plan", "details", "copy")

    @flow
    async def action_open(self) -> None:
        if self._run:
            await open_run(self, self._run)

    @flow
    async def action_stop(self) -> None:
        if self._run:
            await stop(self, self._run)
            await self._read()

    @flow
    async def action_plan(self) -> None:
        if self._run:
            await plan_again(self, self._run)

    def action_details(self) -> None:
        if run := self._run:
            self.app.push_screen(Sheet(run.id, lambda width: run_details(run, width, UNLIMITED), wide=True))

    def action_copy(self) -> None:
        if self._run:
            self.copy(self._run.id, self._run.id)
