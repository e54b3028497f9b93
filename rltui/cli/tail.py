"""`rltui tail`."""

from __future__ import annotations

import argparse
import getpass
from contextlib import suppress

from rltui.cli.leaving import leave
from rltui.cli.output import note, show, show_json, wants_screen
from rltui.findings import InputError, has_error
from rltui.runs.watch.targets import Observation, Watch, watch_sources


def execute(arguments: argparse.Namespace) -> int:
    if arguments.report and arguments.follow:
        raise InputError("--report is written once, at the end of the log. Leave out --follow.")
    watch = watch_sources(
        arguments.sources, arguments.config, arguments.ray, follow=arguments.follow, gpus=arguments.gpus
    )
    if wants_screen(arguments):
        from rltui.ui.start import show_monitor

        return leave(show_monitor(watch))
    with watch:
        if arguments.follow:
            from rltui.cli.following import print_events

            seen = print_events(watch, as_json=arguments.json)
            for text in seen.run.notes if seen.run else ():
                note(text)
        else:
            seen = watch.finish()
            _print(watch, seen, arguments)
        return int(seen.state == "failed" or has_error(watch.investigation.snapshot().findings))


def _print(watch: Watch, seen: Observation, arguments: argparse.Namespace) -> None:
    snapshot, state, notes = watch.investigation.snapshot(), seen.state, seen.run.notes if seen.run else ()
    if arguments.json:
        from rltui.report.as_json import dumps, tail_json

        show_json(dumps(tail_json(snapshot, state, notes)))
    elif arguments.report:
        from rltui.report.bug_report import bug_report

        workbench, user = None, ""
        with suppress(InputError, KeyError, OSError):  # The log alone still makes a report.
            user = getpass.getuser()
            workbench = watch.workbench()
        plan, installed = (workbench.plan, workbench.facts.versions) if workbench else (None, {})
        show([bug_report(snapshot, state, watch.investigation.view, plan, installed, user)])
    else:
        from rltui.report.run_text import tail_lines

        show(tail_lines(snapshot, state, notes))
