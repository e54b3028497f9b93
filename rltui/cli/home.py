"""`rltui` with no command: recent runs, and the launch scripts in this folder."""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from rltui.cli.leaving import leave
from rltui.cli.output import show, wants_screen

RECENT = 8


def execute(arguments: argparse.Namespace) -> int:
    if wants_screen(arguments):
        from rltui.ui.start import show_home

        return leave(show_home())
    from rltui.facts.nearby import launch_scripts
    from rltui.report.run_text import runs_lines
    from rltui.runs.history.listing import list_runs

    show(runs_lines(list_runs()[:RECENT]))
    if scripts := launch_scripts(Path()):
        show(["", "Launch scripts here:", *(f"  rltui plan {shlex.quote(str(script))}" for script in scripts)])
    show(["", "`rltui demo` shows the whole loop, and `rltui --help` the commands."])
    return 0
