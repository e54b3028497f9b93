"""What bare `rltui` shows: recent runs, the launch scripts in this folder, and examples to start from."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget

from rltui import __version__
from rltui.facts.nearby import copy_example, example_names, launch_scripts
from rltui.runs.history.listing import list_runs
from rltui.runs.run import Run
from rltui.ui.background import off_thread
from rltui.ui.dialogs.prompt import Prompt
from rltui.ui.drawing.runs import run_row
from rltui.ui.runs import RunsScreen, open_run
from rltui.ui.screen import MainScreen, flow
from rltui.ui.text import BOLD, MUTED, clipped_left, line
from rltui.ui.widgets.rows import ListRow, RowList

if TYPE_CHECKING:
    from rltui.planning.workbench import Workbench

RECENT_RUNS = 5

Entry = tuple[str, str]
"""`run`, `script` or `example`, and which one."""


def _workbench(path: str | Path) -> Workbench:
    from rltui.planning.request import PlanRequest
    from rltui.planning.workbench import Workbench

    return Workbench(PlanRequest(os.path.expanduser(path)))


def _entry(name: str, note: str) -> Callable[[int], Content]:
    return lambda width: line(clipped_left(line(name.ljust(16)), width), (note, MUTED))


class HomeScreen(MainScreen):
    IS_A_LIST = True
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "open", tooltip="Plan the script or example, or monitor the run"),
        Binding("o", "plan_file", "other file", tooltip="Plan a file that isn't listed"),
        Binding("t", "tail_file", "tail a log", tooltip="Open a log"),
        Binding("r", "runs", "all runs", tooltip="List all runs"),
        Binding("q", "leave", "quit", tooltip="Quit; jobs keep running"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._folder = Path.cwd()
        self._runs: dict[str, Run] = {}
        self._scripts: list[Path] = []
        self._list: RowList[Entry] = RowList("Open", id="home", classes="box")
        self._first: Entry | None = None

    def body(self) -> Iterable[Widget]:
        yield from (self._list, self.status)

    def on_mount(self) -> None:
        title = line(("rltui", BOLD), (f" {__version__}   ", MUTED), "plan, run and diagnose RL post-training")
        self.header.show(lambda width, _: [title])

    @flow
    async def on_screen_resume(self) -> None:
        self._scripts = await off_thread(partial(launch_scripts, self._folder))
        self._draw()
        self._runs = {run.id: run for run in (await off_thread(list_runs))[:RECENT_RUNS]}
        self._draw()

    def _draw(self) -> None:
        sections: dict[str, list[ListRow[Entry]]] = {
            "Recent runs": [ListRow(("run", run.id), partial(run_row, run)) for run in self._runs.values()],
            "Launch scripts in this folder": [
                ListRow(("script", str(path)), _entry(str(path.relative_to(self._folder)), ""))
                for path in self._scripts
            ],
            "Start from an example": [
                ListRow(("example", name), _entry(name, f"copies it to ./{name}-example")) for name in example_names()
            ],
        }
        rows: list[ListRow[Entry] | str] = []
        for heading, found in sections.items():
            rows += ["", heading, *found] if found else []
        untouched = self._list.current == self._first
        self._first = next((row.value for row in rows if isinstance(row, ListRow)), None)
        self._list.show(rows[1:], select=self._first if untouched else None)

    def on_row_list_chosen(self) -> None:
        self.action_open()

    @flow
    async def action_open(self) -> None:
        match self._list.current:
            case ("run", run_id):
                await open_run(self, self._runs[run_id])
            case ("script", path):
                await self._plan(path)
            case ("example", name):
                await self._plan(copy_example(name, self._folder))

    async def _plan(self, path: str | Path) -> None:
        self.rltui.open_plan(await self.wait_for("Opening the launch", partial(_workbench, path)))

    @flow
    async def action_plan_file(self) -> None:
        if path := await self.ask(Prompt("Plan", "A launch script, a YAML or a log:")):
            await self._plan(path.strip())

    @flow
    async def action_tail_file(self) -> None:
        from rltui.runs.watch.targets import watch_sources

        if source := await self.ask(Prompt("Tail", "A log file, a folder, HOST:PATH or a run's id:")):
            sources = [os.path.expanduser(source.strip())]
            self.rltui.open_monitor(await self.wait_for("Opening the log", partial(watch_sources, sources)))

    def action_runs(self) -> None:
        self.app.push_screen(RunsScreen())
