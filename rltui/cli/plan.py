"""`rltui plan`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.cli.editing import finish_edits
from rltui.cli.leaving import leave
from rltui.cli.opening import gather, open_workbench, write
from rltui.cli.output import note, show, show_json, wants_screen
from rltui.findings import InputError, has_error

if TYPE_CHECKING:
    from rltui.planning.consequences import Consequences
    from rltui.planning.plan import Fit
    from rltui.planning.workbench import Workbench


def execute(arguments: argparse.Namespace) -> int:
    if arguments.example:
        arguments.file = _example(arguments)
    if arguments.file is None:
        return _without_a_file(arguments)
    workbench = open_workbench(arguments)
    if cause := workbench.launch.unread:
        raise InputError(f"{cause}. Plan the command that it builds, or start it unchecked with `rltui run`.")
    if workbench.facts.trainer is None:
        raise InputError(_why_no_trainer(workbench, arguments.file))
    found, besides = finish_edits(workbench, arguments)
    if wants_screen(arguments) and not arguments.write:
        from rltui.ui.start import show_plan

        return leave(show_plan(workbench))
    diff = workbench.diff()
    written = write(workbench) if arguments.write else []
    gather(workbench)
    (_print_json if arguments.json else _print_text)(workbench, found, besides, diff, written)
    return int(has_error(workbench.plan.findings))


def _print_json(workbench: Workbench, found: Fit | None, besides: Consequences, diff: str, written: list[str]) -> None:
    from rltui.report.as_json import dumps, fit_json, plan_json
    from rltui.report.edit_text import edit_json

    changes = {"fit": fit_json(found) if found else None, "diff": diff or None, "written": written}
    show_json(dumps({**plan_json(workbench.plan), **changes, **edit_json(besides)}))


def _print_text(workbench: Workbench, found: Fit | None, besides: Consequences, diff: str, written: list[str]) -> None:
    from rltui.report.edit_text import edit_lines
    from rltui.report.plan_text import fit_lines, plan_lines

    if found:
        show([*fit_lines(found), ""])
    if diff:
        hint = [] if written or not workbench.can_save else ["Not saved: add --write."]
        show([*diff.splitlines(), *hint, ""])
    if lines := list(edit_lines(besides)):
        show([*lines, ""])
    show(plan_lines(workbench.plan))


def _example(arguments: argparse.Namespace) -> str:
    from rltui.facts.nearby import copy_example

    if arguments.file:
        raise InputError("Give a file or --example, not both.")
    script = copy_example(arguments.example, Path())
    note(f"The example is in {script}")
    arguments.workdir = arguments.workdir or str(script.parent)
    return str(script)


def _why_no_trainer(workbench: Workbench, file: str) -> str:
    from rltui.facts.identifying import IDENTITY

    faults = [f"{each.what} could not be read: {each.why}." for each in workbench.facts.failures.get(IDENTITY, ())]
    if faults:
        return " ".join([f"No trainer could plan {file}.", *faults, "Mend that, or use `rltui run`."])
    return f"{file} launches no trainer that rltui knows. Pass --trainer, or use `rltui run`."


def _without_a_file(arguments: argparse.Namespace) -> int:
    from rltui.facts.nearby import example_names

    if not wants_screen(arguments):
        raise InputError(f"Give a launch file, - for a pasted command, or --example {'|'.join(example_names())}.")
    from rltui.ui.start import show_home

    return leave(show_home())
