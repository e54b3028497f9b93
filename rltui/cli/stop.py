"""`rltui stop`."""

from __future__ import annotations

import argparse
import sys

from rltui.cli.output import note, show, show_json, wants_screen
from rltui.report.as_json import dumps, run_json
from rltui.runs.history.listing import find_run
from rltui.runs.stop import leftover_lines, stop_run


def execute(arguments: argparse.Namespace) -> int:
    run = find_run(arguments.run)
    asks = not arguments.yes and wants_screen(arguments) and sys.stdin.isatty()
    leftovers = leftover_lines(run)
    show(leftovers, sys.stderr if arguments.json else sys.stdout)
    if asks and (leftovers or run.is_active or run.retried_as):
        at_step = f", at step {run.steps:,}" if run.steps else ""
        subject = f"{run.retried_as}, the retry of {run.id}" if run.retried_as else run.id + at_step
        show(["End them? [y/N]" if leftovers else f"Stop {subject}? [y/N]"])
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            note("Nothing was stopped." if leftovers else "It is still running.")
            return 0
    report = stop_run(run, grace_seconds=arguments.grace)
    if arguments.json:
        stop = {"complete": report.complete, "lines": [*leftovers[:1], *report.lines]}
        show_json(dumps({**run_json(report.run), "stop": stop}))
    else:
        show(line for line in report.lines if line not in leftovers)
    return 0 if report.complete else 1
