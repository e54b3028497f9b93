"""From a fix on a card to a changed launch file and a new run."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from textual.content import Content

from rltui.findings import Finding, Fix, InputError
from rltui.planning.values import format_value
from rltui.planning.workbench import Workbench
from rltui.report.finding_text import fix_notes
from rltui.runs.relaunch import Advice, advise, relaunch
from rltui.runs.run import Run
from rltui.ui import saving
from rltui.ui.dialogs.sheet import Sheet
from rltui.ui.drawing.diff import diff_lines
from rltui.ui.launching import launch
from rltui.ui.screen import MainScreen
from rltui.ui.text import BLANK, HEADING, MUTED, line, paragraphs, wrapped


def as_overrides(fix: Fix) -> str:
    settings = (f"{key}={format_value(value)}" for key, value in fix.set.items())
    return " ".join((*(f"{name}={value}" for name, value in fix.env.items()), *settings)) or fix.text


def _described(fix: Fix) -> str:
    return "; ".join((fix.text, *fix_notes(fix)))


def first_fix(cause: Finding | None, workbench: Workbench) -> Fix | None:
    """The best fix that is an edit, unless the launch already has one of them."""
    edits = [fix for fix in cause.fixes if fix.changes_launch] if cause else []
    diffs = {}
    for index, fix in enumerate(edits):
        with suppress(InputError):
            diffs[index] = workbench.diff(fix)
    return edits[min(diffs)] if diffs and all(diffs.values()) else None


async def offer_copy(screen: MainScreen, fix: Fix) -> None:
    text = f"{fix.text}\n\n{as_overrides(fix)}\n\nTo have rltui make the change, open this log with --config FILE."
    if await screen.ask(Sheet("No launch file to change", text, {"y": "copy"})):
        screen.copy(as_overrides(fix), "the change")


async def review(screen: MainScreen, workbench: Workbench, fix: Fix, run: Run | None) -> None:
    diff = workbench.diff(fix)
    if not diff:
        raise InputError("The launch already has this change." + (" R relaunches it." if run else ""))
    answers = {"enter": "apply and save" if workbench.can_save else "apply"}
    answers |= {"R": "apply and relaunch"} if run else {}
    answer = await screen.ask(Sheet("Fix", saving.with_diff(_described(fix), diff), answers, wide=True))
    if answer == "R" and run:
        await fix_and_relaunch(screen, workbench, fix, run)
    elif answer:
        workbench.apply(fix)
        if run and not workbench.can_save:
            screen.status.say("Applied. R relaunches with it.")
        elif await saving.save(screen, workbench) and run:
            screen.status.say("Applied and saved. R relaunches.")


def _summary(fix: Fix | None, diff: str, advice: Advice, width: int) -> list[Content]:
    rows = [line(("Checkpoint", HEADING)), *(row for text in advice.lines for row in wrapped(text, width, "· "))]
    if advice.fix:
        rows += wrapped(line(advice.fix.text, (" (for this run only)", MUTED)), width, "· ")
    if fix:
        rows += [BLANK, line(("Fix", HEADING)), *paragraphs(_described(fix), width)]
    if diff:
        return [*rows, BLANK, *diff_lines(diff, width)]
    return [*rows, BLANK, *paragraphs("The launch file is used as it is now.", width, MUTED)]


async def fix_and_relaunch(screen: MainScreen, workbench: Workbench, fix: Fix | None, run: Run) -> None:
    """Nothing is kept of the fix unless the user agrees, having seen what relaunching would lose."""
    if fix:
        workbench.apply(fix)
    answer = None
    try:
        advice = await screen.wait_for("Looking for a checkpoint", partial(advise, run, workbench))
        saves = workbench.dirty and workbench.can_save
        answers = {"enter": "save and relaunch" if saves else "relaunch", "R": ""}
        answers |= {"u": "without the fix"} if fix else {}
        answer = await screen.ask(
            Sheet("Relaunch", partial(_summary, fix, workbench.diff(), advice), answers, wide=True)
        )
    finally:
        if fix and answer in (None, "u"):
            workbench.undo()
    if answer == "u":
        await fix_and_relaunch(screen, workbench, None, run)
    elif answer and (not saves or await saving.save(screen, workbench)):
        await _relaunch(screen, workbench, advice, run)


async def _relaunch(screen: MainScreen, workbench: Workbench, advice: Advice, run: Run) -> None:
    if advice.fix:
        workbench.apply(advice.fix)
    try:
        await launch(screen, workbench, lambda force: relaunch(run, workbench, force=force))
    finally:
        if advice.fix:
            workbench.undo()
