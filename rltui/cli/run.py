"""`rltui run`."""

from __future__ import annotations

import argparse
import shlex
import sys
from typing import TYPE_CHECKING

from rltui.cli import INTERRUPTED
from rltui.cli.editing import finish_edits
from rltui.cli.following import print_until_it_ends
from rltui.cli.leaving import leave
from rltui.cli.opening import gather, open_workbench, write
from rltui.cli.output import note, show, show_json, wants_screen
from rltui.diagnosis.skipped_rules import skipped_rules
from rltui.findings import InputError
from rltui.report.as_json import dumps, run_json
from rltui.report.edit_text import edit_lines
from rltui.report.finding_text import finding_lines
from rltui.report.run_text import run_lines
from rltui.runs.options import RunOptions
from rltui.runs.start.changed_files import FilesChangedError
from rltui.runs.start.starting import start_run
from rltui.runs.watch.wait import wait_for
from rltui.store.settings import unknown_settings

if TYPE_CHECKING:
    from rltui.planning.workbench import Workbench
    from rltui.runs.run import Run


def execute(arguments: argparse.Namespace) -> int:
    for warning in unknown_settings():
        note(warning)
    options = _options(arguments)
    workbench = open_workbench(
        arguments, scheduled=options.target != "process", sbatch=options.sbatch_options if options.slurm else None
    )
    found, besides = finish_edits(workbench, arguments)
    if found:
        note(f"Fit: {found.options[0].fix.text if found.needed and found.options else found.summary}")
    for text in edit_lines(besides):
        note(text)
    if arguments.write:
        write(workbench)
    gather(workbench)
    run = start_asking(workbench, options)
    follows = run.state != "refused" and not arguments.detach
    for text in skipped_rules() if arguments.detach else ():  # A run that is followed shows them as findings.
        note(text)
    for text in run.notes if follows or arguments.json else ():
        note(text)
    if not arguments.json:
        _show_findings(workbench, run)
    if follows:
        if wants_screen(arguments):
            return _monitor(run)
        try:
            run = wait_for(run) if arguments.json else print_until_it_ends(run)
        except KeyboardInterrupt:
            note(f"\nDetached; the job goes on. Watch it with `rltui tail {run.id}`, or `rltui stop {run.id}`.")
            return INTERRUPTED
    if arguments.json:
        show_json(dumps(run_json(run)))
    else:
        show(run_lines(run))
    return run.exit_status


def start_asking(workbench: Workbench, options: RunOptions) -> Run:
    """Reading the data can take long enough for someone to save a file."""
    while True:
        try:
            return start_run(workbench, options)
        except FilesChangedError as change:
            if not (sys.stdin.isatty() and sys.stderr.isatty()):
                raise
            note(f"{change.what}:\n{change.diff}Run with the change? [y/N]")
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise InputError("Nothing was started.") from None
        if lost := workbench.reload():
            raise InputError(" ".join((*lost, "Nothing was started.")))


def _options(arguments: argparse.Namespace) -> RunOptions:
    try:
        sbatch = tuple(word for text in arguments.sbatch for word in shlex.split(text))
    except ValueError:
        raise InputError("--sbatch has an unclosed quote.") from None
    return RunOptions(arguments.ray, arguments.slurm, sbatch, arguments.force, arguments.retry)


def _show_findings(workbench: Workbench, run: Run) -> None:
    for finding in workbench.plan.findings:
        if finding.severity != "info":
            show([*finding_lines(finding), ""])
    if run.state == "refused":
        show(["Nothing was started. Fix it with `rltui plan` or --fit, or launch anyway with --force."])


def _monitor(run: Run) -> int:
    from rltui.runs.watch.targets import watch_run
    from rltui.ui.start import show_monitor

    outcome = show_monitor(watch_run(run))
    code = leave(outcome)
    return outcome.run.exit_status if outcome.run else code
