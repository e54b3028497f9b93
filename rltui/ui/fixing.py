"""From a fix on a card to a changed launch file and a new run."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial

from textual.content import Content

from rltui.findings import Finding, Fix, InputError
from rltui.planning.consequences import Consequences
from rltui.planning.values import format_value
from rltui.planning.workbench import Workbench
from rltui.report.edit_text import edit_sentences
from rltui.report.finding_text import fix_notes
from rltui.runs.history.listing import find_run
from rltui.runs.history.reopening import one_offs
from rltui.runs.relaunch.relaunching import Advice, advise, diff_since, relaunch
from rltui.runs.run import Run
from rltui.ui import saving
from rltui.ui.dialogs.sheet import Sheet
from rltui.ui.drawing.diff import diff_lines
from rltui.ui.launching import launch, monitor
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
    # Saving would also write the run's own unsaved edits, which this diff doesn't show.
    saves = workbench.can_save and not one_offs(workbench)
    answers = {"enter": "apply and save" if saves else "apply"}
    answers |= {"R": "apply and relaunch"} if run else {}
    answer = await screen.ask(Sheet("Fix", saving.with_diff(_described(fix), diff), answers, wide=True))
    if answer == "R" and run:
        await fix_and_relaunch(screen, workbench, fix, run)
    elif answer:
        workbench.apply(fix)
        if run and not saves:
            screen.status.say("Applied. R relaunches with it.")
        elif await saving.save(screen, workbench) and run:
            screen.status.say("Applied and saved. R relaunches.")


def _summary(fix: Fix | None, unsaved: str, advice: Advice, keeps_unsaved: bool, width: int) -> list[Content]:
    rows = [line(("Checkpoint", HEADING)), *(row for text in advice.lines for row in wrapped(text, width, "· "))]
    if advice.fix:
        rows += wrapped(line(advice.fix.text, (" (for this run only)", MUTED)), width, "· ")
    if fix:
        rows += [BLANK, line(("Fix", HEADING)), *paragraphs(_described(fix), width)]
    if advice.diff and advice.diff.splitlines()[2:] != unsaved.splitlines()[2:]:
        rows += [BLANK, line(("Changed since that run", HEADING)), *diff_lines(advice.diff, width)]
    if unsaved:
        heading = "For this run only, not saved" if keeps_unsaved else "To save"
        return [*rows, BLANK, line((heading, HEADING)), *diff_lines(unsaved, width)]
    return rows if advice.diff else [*rows, BLANK, *paragraphs("The launch file is as that run had it.", width, MUTED)]


async def fix_and_relaunch(screen: MainScreen, workbench: Workbench, fix: Fix | None, run: Run) -> None:
    """Nothing is kept of the fix unless the user agrees, having seen what relaunching would lose."""
    said: list[str] = []
    if await screen.wait_for("Checking the files", workbench.changed_on_disk):
        said = await screen.wait_for("Reloading", workbench.reload)
        fix = None if fix and fix.edits else fix  # Its offsets are those of the old text.
    drift = await screen.wait_for(
        "Checking the files", partial(diff_since, run, workbench)
    )  # The fix is no part of it.
    if fix:
        workbench.apply(fix)
        unsaid = {key: moved for key, moved in workbench.consequences.computed.items() if key not in fix.computed}
        said += edit_sentences(Consequences(unsaid), {}, most=len(unsaid))
    answer = None
    try:
        advice = await screen.wait_for("Looking for a checkpoint", partial(advise, run, workbench))
        if advice.relaunched_as:
            await _offer_to_watch(screen, advice.lines[0], advice.relaunched_as)
            return
        kept = " ".join(as_overrides(each) for each in one_offs(workbench) if each.set or each.env)
        advice = replace(advice, lines=(*advice.lines, *said, *([f"It keeps, unsaved: {kept}"] if kept else [])))
        advice = replace(advice, diff=drift)
        can_save = workbench.dirty and workbench.can_save
        saves = can_save and not one_offs(workbench)
        answers = {"enter": "save and relaunch" if saves else "relaunch", "R": ""}
        answers |= {"w": "don't save"} if saves else {"s": "save too"} if can_save else {}
        answers |= {"u": "without the fix"} if fix else {}
        answers |= {"a": "as it is"} if advice.fix else {}
        summary = partial(_summary, fix, workbench.diff(), advice, not saves)
        answer = await screen.ask(Sheet("Relaunch", summary, answers, wide=True))
    finally:
        if fix and answer in (None, "u"):
            workbench.undo()
    wants_saving = answer == "s" or (saves and answer != "w")
    if answer == "u":
        await fix_and_relaunch(screen, workbench, None, run)
    elif answer and (not wants_saving or await saving.save(screen, workbench)):
        await _relaunch(screen, workbench, None if answer == "a" else advice.fix, run)


async def _offer_to_watch(screen: MainScreen, text: str, run_id: str) -> None:
    if await screen.ask(Sheet("Relaunch", text, {"enter": "watch it"})):
        await monitor(screen, await screen.wait_for("Finding the run", partial(find_run, run_id)))


async def _relaunch(screen: MainScreen, workbench: Workbench, resuming: Fix | None, run: Run) -> None:
    if resuming:
        workbench.apply(resuming)
    applied = workbench.launch
    try:
        await launch(screen, workbench, lambda force: relaunch(run, workbench, force=force))
    finally:
        if resuming and workbench.launch is applied:
            workbench.undo()
