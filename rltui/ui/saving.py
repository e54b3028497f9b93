"""Saving a launch file, with a way out of every refusal that keeps both sides' changes."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import PurePosixPath

from textual.content import Content

from rltui.planning.saving import ChangedMeanwhileError
from rltui.planning.workbench import Workbench
from rltui.ui.dialogs.prompt import Prompt
from rltui.ui.dialogs.sheet import Sheet
from rltui.ui.drawing.diff import diff_lines
from rltui.ui.screen import MainScreen
from rltui.ui.text import BLANK, paragraphs


def with_diff(text: str, diff: str) -> Callable[[int], list[Content]]:
    return lambda width: [*paragraphs(text, width), *([BLANK] if text and diff else []), *diff_lines(diff, width)]


async def save(screen: MainScreen, workbench: Workbench) -> bool:
    """False if the user backed out; the edits are then still held."""
    if not workbench.can_save:
        return await save_as(screen, workbench)
    try:
        written = await screen.wait_for("Saving", workbench.save)
    except ChangedMeanwhileError as refusal:
        return await _resolve(screen, workbench, str(refusal))
    names = ", ".join(PurePosixPath(path).name for path in written)
    said = f"Saved {names}." if written else "There is nothing to save."
    screen.status.say(" ".join((said, *workbench.outside_files)), "warning" if workbench.outside_files else "info")
    return True


async def save_as(screen: MainScreen, workbench: Workbench) -> bool:
    path = PurePosixPath(workbench.launch.path)
    suggestion = f"{path.stem}-edited{path.suffix}" if workbench.can_save else "train.sh"
    if await screen.ask(Prompt("Save as", "The name of a new file on this machine:", workbench.save_as, suggestion)):
        screen.status.say(f"Saved {workbench.launch.path}.")
        return True
    return False


async def _resolve(screen: MainScreen, workbench: Workbench, refusal: str) -> bool:
    text = f"{refusal} Your edits, below, are still held."
    answers = {"r": "reload and redo my edits", "a": "save as"}
    answer = await screen.ask(Sheet("The file changed", with_diff(text, workbench.diff()), answers, wide=True))
    if answer == "a":
        return await save_as(screen, workbench)
    if answer != "r":
        return False
    lost = await screen.wait_for("Reloading", workbench.reload)
    review = with_diff("\n".join((*lost, "Your edits, made again on the file as it is now:")), workbench.diff())
    return bool(await screen.ask(Sheet("Save", review, {"enter": "save"}, wide=True))) and await save(screen, workbench)


async def may_drop(screen: MainScreen, workbench: Workbench) -> bool:
    if not workbench.dirty:
        return True
    answers = {"s": "save", "x": "discard"}
    sheet = Sheet("Unsaved edits", with_diff("Save these before leaving?", workbench.diff()), answers, wide=True)
    answer = await screen.ask(sheet)
    return answer == "x" or (answer == "s" and await save(screen, workbench))


async def ready_to_run(screen: MainScreen, workbench: Workbench) -> bool:
    """A run keeps its own copy of the script, so edits that aren't saved still apply to it."""
    if not (workbench.dirty and workbench.can_save):
        return True
    answers = {"enter": "save and run", "w": "run without saving"}
    answer = await screen.ask(Sheet("Run with these edits?", with_diff("", workbench.diff()), answers, wide=True))
    return answer == "w" or (answer == "enter" and await save(screen, workbench))
