"""`rltui demo`."""

from __future__ import annotations

import argparse
import signal
import sys

from rltui.cli.following import print_until_it_ends
from rltui.cli.output import show, wants_screen
from rltui.demo.workspace import demo_workspace
from rltui.planning.workbench import Workbench
from rltui.report.plan_text import plan_lines
from rltui.report.run_text import run_lines
from rltui.runs.options import RunOptions
from rltui.runs.relaunch.relaunching import relaunch, reopen
from rltui.runs.run import State
from rltui.runs.start.starting import start_run

PLAN_HINT = "Demo, simulated trainer: this won't fit. Press r, then y, to run it anyway."
RUN_HINTS: dict[State, str] = {
    "running": "Demo, simulated trainer: Ray starts, then 30 steps. m charts them; q ends it.",
    "failed": "Demo, simulated trainer: R shows the first fix, and enter relaunches with it.",
    "finished": "Demo, simulated trainer: that was the whole loop. q quits.",
    "stopped": "Demo, simulated trainer: R starts it again, and q quits.",
}


def execute(arguments: argparse.Namespace) -> int:
    # Unlike a real job, the demo's goes with its terminal.
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, _end)
    with demo_workspace() as request:
        workbench = Workbench(request)
        if not wants_screen(arguments):
            return _unattended(workbench)
        from rltui.ui.start import show_plan

        show_plan(workbench, hint=PLAN_HINT, run_hints=RUN_HINTS)
    show(["That was a simulated trainer, and its runs are deleted.", "Now try: rltui plan YOUR_SCRIPT"])
    return 0


def _end(number: int, _frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # A second one would cut the tidying short.
    sys.exit(128 + number)


def _unattended(workbench: Workbench) -> int:
    workbench.gather()
    show(["== 1. rltui plan: the crash, before launch", "", *plan_lines(workbench.plan)])

    show(["", "== 2. rltui run --force: a real Ray job on CPU, with a simulated trainer and GPU", ""])
    failed = print_until_it_ends(start_run(workbench, RunOptions(force=True)))
    show(run_lines(failed))
    fix = next((fix for fix in failed.root_cause.fixes if fix.changes_launch), None) if failed.root_cause else None
    if fix is None:
        show(["The simulated trainer did not fail in the way that it should have."])
        return 1

    workbench = reopen(failed)
    show(["", f"== 3. The fix, one key in the monitor: {fix.text}", "", *workbench.diff(fix).splitlines()])
    workbench.apply(fix)
    workbench.save()

    show(["", "== 4. The relaunch", ""])
    finished = print_until_it_ends(relaunch(failed, workbench))
    show(run_lines(finished))
    return finished.exit_status
