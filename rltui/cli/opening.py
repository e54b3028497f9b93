"""What `plan` and `run` share: from their options to an open, edited workbench."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from rltui.cli.output import note
from rltui.findings import InputError
from rltui.hosts import split_remote_path
from rltui.planning.opening import MOST_BYTES_READ
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench

if TYPE_CHECKING:
    from rltui.planning.plan import Fit


def open_workbench(
    arguments: argparse.Namespace, *, scheduled: bool = False, sbatch: tuple[str, ...] | None = None
) -> Workbench:
    if not arguments.file:
        raise InputError("The file's name is empty. Give a launch script, a YAML file or a log.")
    holder, path = split_remote_path(arguments.file)
    if holder and arguments.host not in (None, holder):
        raise InputError(f"The file is on {holder} but --host says {arguments.host}. Give only one of them.")
    request = PlanRequest(
        path="<stdin>" if path == "-" else path,
        text=_pasted() if path == "-" else None,
        args=arguments.script_args,
        variables=dict(arguments.var),
        settings=dict(arguments.set),
        gpus=arguments.gpus,
        devices=arguments.devices,
        host=holder or arguments.host,
        on_host=holder is not None,
        workdir=arguments.workdir,
        python=arguments.python,
        trainer=arguments.trainer,
        model=arguments.model,
        prompt_tokens=arguments.prompt_tokens,
        response_tokens=arguments.response_tokens,
        scheduled=scheduled,
        sbatch=sbatch,
    )
    return Workbench(request)


def gather(workbench: Workbench) -> None:
    """With progress on the terminal for whatever can report it."""
    shown = False

    def progress(doing: str, done: float | None) -> None:
        nonlocal shown
        if done is not None and sys.stderr.isatty():
            shown = True
            print(f"\r{doing} {done:4.0%}", end="", file=sys.stderr, flush=True)

    try:
        workbench.gather(progress)
    finally:
        if shown:
            print("\r" + " " * 40 + "\r", end="", file=sys.stderr, flush=True)


def apply_fit(workbench: Workbench) -> Fit:
    gather(workbench)
    found = workbench.fit()
    if found.needed and found.options:
        workbench.apply(found.options[0].fix)
    return found


def write(workbench: Workbench) -> list[str]:
    written = workbench.save()
    for path in written:
        note(f"Saved {path}")
    for text in workbench.outside_files:
        note(text)
    return written


def _pasted() -> str:
    if sys.stdin.isatty():
        note("Paste the command, then press Ctrl-D on a new line.")
    return sys.stdin.buffer.read(MOST_BYTES_READ).decode(errors="surrogateescape")
