"""Stopping a run, after asking."""

from __future__ import annotations

from functools import partial

from rltui.runs.run import Run
from rltui.runs.stop import leftover_lines, stop_run
from rltui.ui.dialogs.sheet import Sheet
from rltui.ui.screen import MainScreen


async def stop(screen: MainScreen, run: Run) -> None:
    where = f" on {run.host}" if run.host else ""
    leftovers = [] if run.is_active else await screen.wait_for("Looking at what it left", partial(leftover_lines, run))
    if run.leftovers and not leftovers:
        screen.status.say("It has nothing left running.")
        return
    text = "\n".join(leftovers) or f"This ends the job of {run.id}{where}. Steps since its last checkpoint are lost."
    if not await screen.ask(Sheet(f"Stop {run.name}?", text, {"y": "stop it"})):
        return
    report = await screen.wait_for("Stopping the job", partial(stop_run, run))
    if report.complete and len(report.lines) <= 1:
        screen.status.say(" ".join(report.lines) or "Stopped.")
    else:
        await screen.ask(Sheet("Stopped" if report.complete else "Not wholly stopped", "\n".join(report.lines)))
