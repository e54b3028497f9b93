"""`rltui runs`."""

from __future__ import annotations

import argparse

from rltui.cli.output import note, show, show_json, wants_screen
from rltui.diagnosis.skipped_rules import skipped_rules
from rltui.report.as_json import dumps, runs_json
from rltui.report.run_text import runs_lines
from rltui.runs.history.listing import list_runs


def execute(arguments: argparse.Namespace) -> int:
    if wants_screen(arguments):
        from rltui.ui.start import show_runs

        show_runs()
        return 0
    for text in skipped_rules():
        note(text)
    if arguments.json:
        show_json(dumps(runs_json(list_runs())))
    else:
        show(runs_lines(list_runs()))
    return 0
