"""Starts a run anew, having said what that would lose."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from rltui.agent.storage.records import Record
from rltui.findings import Fix, InputError
from rltui.planning.values import format_value
from rltui.planning.workbench import Workbench
from rltui.runs.history.changes import changed_settings
from rltui.runs.history.listing import look_at
from rltui.runs.history.reopening import workbench_of
from rltui.runs.history.run_handle import KnownRun
from rltui.runs.options import RunOptions
from rltui.runs.relaunch.resume_advice import Advice, resume_advice
from rltui.runs.run import Run
from rltui.runs.script.deletions import deletions_of
from rltui.runs.start.changed_files import changes_since, listed
from rltui.runs.start.recording import plan_record
from rltui.runs.start.retry_record import rehearse_rerun
from rltui.runs.start.starting import start_run
from rltui.runs.stop import leftover_lines, stop_run

__all__ = ["Advice", "advise", "diff_since", "relaunch", "reopen"]


def reopen(run: Run) -> Workbench:
    with _reaching(run) as known:
        return workbench_of(known)


def diff_since(run: Run, workbench: Workbench) -> str:
    with _reaching(run) as known:
        return changes_since(known, known.records(), workbench)[0]


def advise(run: Run, workbench: Workbench) -> Advice:
    """Ask after applying any fix to `workbench`, since a fix can change the GPU count."""
    with _reaching(run) as known:
        if successor := known.ask("control.folder_claims.live_relaunch"):
            return Advice(
                (f"It was already relaunched as {successor}, which is still going.",), relaunched_as=successor
            )
        records, status, run = known.records(), known.status(), look_at(known)
        checkpoint = known.ask("safeguards.checkpoints.latest_checkpoint")
        diff, changed = changes_since(known, records, workbench)
        advice = resume_advice(workbench.plan, run.steps, checkpoint, records["plan"]["world_size"])
        advice = _keeping(checkpoint, advice, workbench) if checkpoint else advice
    if run.target == "ray" and run.steps and not checkpoint:
        advice = Advice(("Its checkpoints are on the cluster, out of sight from here.",))
    others = [f"{listed(changed)} changed since that run."] if changed else []
    if not diff:  # Then a variable, or a file that isn't shown, is behind any difference.
        others += _changed_settings(records["plan"], workbench)
    return replace(advice, lines=(*advice.lines, *_cautions(run, status), *others), diff=diff)


def relaunch(run: Run, workbench: Workbench, *, force: bool = False) -> Run:
    """A new run with the old one's target and options. Whatever is left of the old one is ended first."""

    def end_the_old_one() -> None:
        if not (stopped := stop_run(run)).complete:
            raise InputError(f"Run {run.id} could not be stopped, so nothing was started. {stopped.lines[-1]}")

    with _reaching(run) as known:
        record = known.records()["run"]
        known.ask("control.folder_claims.refuse_relaunched")
    sbatch_options = tuple(record["sbatch_options"])
    options = RunOptions(record["ray"], record["target"] == "slurm", sbatch_options, force, record["retries"])
    return start_run(workbench, options, relaunch_of=run.id, make_way=end_the_old_one)


def _changed_settings(recorded: Record, workbench: Workbench) -> list[str]:
    changes = changed_settings(recorded, plan_record(workbench, {}))
    named = [f"{change.name} {format_value(change.before)} → {format_value(change.after)}" for change in changes]
    return [f"It differs from that run: {listed(named)}."] if named else []


def _keeping(checkpoint: Record, advice: Advice, workbench: Workbench) -> Advice:
    """A script that clears its folder first would delete the checkpoint, so those commands are skipped for once."""
    plan, need = workbench.plan, workbench.plan.needs.checkpoints
    if need is None:
        return advice
    deletions = deletions_of(plan.launch, rehearse_rerun(plan))
    where = {"folder": checkpoint["folder"], "step_glob": need.step_glob, "marker": need.complete_marker}
    found = workbench.host.call(
        "safeguards.checkpoint_loss.harmful", deletions=[deletion.stored() for deletion in deletions], **where
    )
    if not found:
        return advice
    warning = f"As it is, {deletions[found[0]].place} would delete the checkpoint of step {checkpoint['step']}."
    skips = {deletions[at].skipped_in(plan.launch) for at in found}
    if not advice.resumes or None in skips:
        return Advice((warning, *([] if advice.resumes else advice.lines)), None if advice.resumes else advice.fix)
    fix = advice.fix or Fix(f"Resume from step {checkpoint['step']}")
    fix = replace(fix, text=f"{fix.text}, skipping that command", edits=(*fix.edits, *filter(None, skips)))
    return replace(
        advice, lines=(advice.lines[0].replace("It resumes", "It can resume"), *advice.lines[1:], warning), fix=fix
    )


def _cautions(run: Run, status: Record) -> Iterator[str]:
    if run.is_active:
        yield "It is still running, and will be stopped first."
    elif status.get("leftovers"):
        yield from leftover_lines(run)
    if run.retried_as:
        yield f"It was already retried as {run.retried_as}, which will be stopped if it still runs."


@contextmanager
def _reaching(run: Run) -> Iterator[KnownRun]:
    try:
        yield KnownRun(run.id, run.host)
    except ConnectionError as error:
        raise InputError(str(error)) from None
