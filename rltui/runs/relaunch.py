"""Starts a run anew, having said what that would lose."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from rltui.agent.records import Record
from rltui.findings import InputError, has_error
from rltui.planning.workbench import Workbench
from rltui.runs.known import KnownRun
from rltui.runs.listing import look_at
from rltui.runs.options import RunOptions
from rltui.runs.reopening import workbench_of
from rltui.runs.resuming import Advice, resume_advice
from rltui.runs.run import Run
from rltui.runs.start import start_run
from rltui.runs.stop import stop_run

__all__ = ["Advice", "advise", "relaunch", "reopen"]


def reopen(run: Run) -> Workbench:
    with _reaching(run) as known:
        return workbench_of(known)


def advise(run: Run, workbench: Workbench) -> Advice:
    """Ask after applying any fix to `workbench`, since a fix can change the GPU count."""
    with _reaching(run) as known:
        plan, status, run = known.records()["plan"], known.status(), look_at(known)
        checkpoint = known.ask("checkpoints.latest_checkpoint")
    advice = resume_advice(workbench.plan, run.steps, checkpoint, plan["world_size"])
    if run.target == "ray" and run.steps and not checkpoint:
        advice = Advice(("Its checkpoints are on the cluster, out of sight from here.",))
    return replace(advice, lines=(*advice.lines, *_cautions(run, status)))


def relaunch(run: Run, workbench: Workbench, *, force: bool = False) -> Run:
    """A new run with the old one's target and options. Whatever is left of the old one is ended first."""
    with _reaching(run) as known:
        record = known.records()["run"]
        workbench.gather()
        will_start = force or not has_error(workbench.plan.findings)
        if will_start and not (stopped := stop_run(run)).complete:
            raise InputError(f"Run {run.id} could not be stopped, so nothing was started. {stopped.lines[-1]}")
    sbatch_options = tuple(record["sbatch_options"])
    options = RunOptions(record["ray"], record["target"] == "slurm", sbatch_options, force, record["retries"])
    return start_run(workbench, options, relaunch_of=run.id)


def _cautions(run: Run, status: Record) -> Iterator[str]:
    if run.is_active:
        yield "It is still running, and will be stopped first."
    elif status.get("leftovers"):
        yield "The processes that it left running will be ended first."
    if run.retried_as:
        yield f"It was already retried as {run.retried_as}, which will be stopped if it still runs."


@contextmanager
def _reaching(run: Run) -> Iterator[KnownRun]:
    try:
        yield KnownRun(run.id, run.host)
    except ConnectionError as error:
        raise InputError(str(error)) from None
