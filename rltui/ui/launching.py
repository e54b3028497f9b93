"""Starting a run from a screen: an error in its plan needs a second yes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.content import Content

from rltui.findings import Finding, has_error
from rltui.runs.run import Run
from rltui.ui.dialogs.sheet import Sheet
from rltui.ui.drawing.findings import mark
from rltui.ui.screen import MainScreen
from rltui.ui.text import BLANK, BOLD, MUTED, paragraphs, wrapped

if TYPE_CHECKING:
    from rltui.planning.workbench import Workbench


def _errors(findings: Sequence[Finding], width: int) -> list[Content]:
    rows = paragraphs("rltui expects this job to fail.", width)
    for finding in findings:
        if finding.severity == "error":
            title = wrapped((finding.title, BOLD), width, mark("error"))
            rows += [BLANK, *title, *paragraphs(finding.cause, width, MUTED, indent=2)]
    return rows


async def _insists(screen: MainScreen, findings: Sequence[Finding]) -> bool:
    return bool(await screen.ask(Sheet("Run anyway?", partial(_errors, findings), {"y": "run anyway"})))


async def launch(screen: MainScreen, workbench: Workbench, start: Callable[[bool], Run]) -> None:
    """`start` is told whether to force. The monitor then takes this screen's place."""
    force = has_error(workbench.plan.findings)
    if force and not await _insists(screen, workbench.plan.findings):
        return
    run = await screen.wait_for("Checking and starting the job", partial(start, force))
    if run.state == "refused":  # A slow check found what the screen didn't know yet.
        if not await _insists(screen, run.findings):
            return
        run = await screen.wait_for("Starting the job", partial(start, True))
    await monitor(screen, run)


async def monitor(screen: MainScreen, run: Run) -> None:
    from rltui.runs.watch import watch_run

    screen.rltui.open_monitor(await screen.wait_for("Opening the log", partial(watch_run, run)))
