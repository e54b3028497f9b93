"""`rltui stop`."""

from __future__ import annotations

import argparse
import sys

from rltui.cli.output import note, show, show_json, wants_screen
from rltui.report.as_json import dumps, run_json
from rltui.runs.listing import find_run
from rltui.runs.stop import stop_run


def execute(arguments: argparse.Namespace) -> int:
    run = find_run(arguments.run)
    if run.is_active and not arguments.yes and wants_screen(arguments) and sys.stdin.isatty():
        show([f"Stop {run.id}" + (f", at step {run.steps:,}" if run.steps else "") + "? [y/N]"])
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            note("It is still running.")
            return 0
    report = stop_run(run)
    if arguments.json:
        show_json(dumps({**run_json(report.run), "stop": {"complete": report.complete, "lines": report.lines}}))
    else:
        show(report.lines)
    return 0 if report.complete else 1
