"""Starting a run from a screen: an error in its plan, or a file that changed meanwhile, needs a second yes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.content import Content

from rltui.findings import Finding, has_error
from rltui.runs.run import Run
from rltui.ui import saving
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
    from rltui.runs.start.changed_files import FilesChangedError
    from rltui.runs.start.sending import SaveFirstError

    while True:
        try:
            run = await _started(screen, workbench, start)
            break
        except FilesChangedError as change:
            if not await _accepts(screen, workbench, change.what, change.diff):
                return
        except SaveFirstError as refusal:
            text = saving.with_diff(str(refusal).replace(" (--write)", ""), workbench.diff())
            sheet = Sheet("Save first?", text, {"s": "save and run"}, wide=True)
            if not (await screen.ask(sheet) and await saving.save(screen, workbench)):
                return
    if run:
        await monitor(screen, run)


async def _started(screen: MainScreen, workbench: Workbench, start: Callable[[bool], Run]) -> Run | None:
    from rltui.runs.start.changed_files import refuse_changed_files
    from rltui.runs.start.starting import look_again

    def check() -> None:
        refuse_changed_files(workbench)
        look_again(workbench, workbench.facts.relaunch_of, only_quick=True)

    await screen.wait_for("Checking the files", check)
    force = has_error(workbench.plan.findings)
    if force and not await _insists(screen, workbench.plan.findings):
        return None
    run = await screen.wait_for("Checking and starting the job", partial(start, force))
    if run.state != "refused":
        return run
    # A slow check found what the screen didn't know yet.
    insists = await _insists(screen, run.findings)
    return await screen.wait_for("Starting the job", partial(start, True)) if insists else None


async def _accepts(screen: MainScreen, workbench: Workbench, what: str, diff: str) -> bool:
    """Whether to go on with the files as they are now. Both answers plan them again."""
    answers = {"y": "run with the change", "l": "load it and look"}
    answer = await screen.ask(Sheet("The files changed", saving.with_diff(f"{what}.", diff), answers, wide=True))
    lost = await screen.wait_for("Reloading", workbench.reload) if answer else []
    if lost:
        screen.status.say(" ".join(("Nothing was started.", *lost)), "warning")
    return answer == "y" and not lost


async def monitor(screen: MainScreen, run: Run) -> None:
    from rltui.runs.watch.targets import watch_run

    screen.rltui.open_monitor(await screen.wait_for("Opening the log", partial(watch_run, run)))
