"""Decides whether a failed run may be started again with nobody watching."""

from __future__ import annotations

import os

from rltui.agent.cluster import slurm
from rltui.agent.job.judge_client import Postmortem
from rltui.agent.safeguards.checkpoint_loss import place_that_deletes, place_that_may_delete
from rltui.agent.safeguards.checkpoints import latest_checkpoint
from rltui.agent.safeguards.input_digests import changed_inputs
from rltui.agent.storage.records import Record

FIRST_PAUSE_SECONDS = 2
LONGEST_PAUSE_SECONDS = 300
PRESUMED_PROGRESS_SECONDS = 15 * 60
"""A job whose steps can't be read from its log may have been training all that time."""


def pause_before_retry(run: Record) -> float:
    return float(min(LONGEST_PAUSE_SECONDS, FIRST_PAUSE_SECONDS * 4 ** run["attempt"]))


def objection_to_retry(run_id: str, run: Record, ending: Postmortem, cluster: Record, seconds: float) -> str | None:
    if run["attempt"] >= run["retries"]:
        return f"--retry {run['retries']} is used up"
    # Slurm's verdict outranks the errors that its signal caused.
    ended_by_slurm = cluster.get("kind") == "slurm" and cluster["state"] not in ("FAILED", "COMPLETED")
    if not (cluster["state"] in slurm.TRANSIENT if ended_by_slurm else ending.transient):
        return "the fault is not one that passes by itself"
    checkpoint = latest_checkpoint(run_id)
    progressed = seconds > PRESUMED_PROGRESS_SECONDS if ending.step is None else ending.step > 0
    if progressed and (objection := _objection_to_resuming(run, checkpoint)):
        return objection
    return _objection_to_deleting(run, checkpoint) or objection_to_files(run)


def objection_to_files(run: Record) -> str | None:
    names = changed_inputs(run)
    return names and f"{names} changed since the first attempt, so it would run something else"


def _objection_to_resuming(run: Record, checkpoint: Record) -> str | None:
    saving = run["checkpoints"]
    if not checkpoint:
        return "it has no checkpoint, so it would start from step 0"
    if saving["varies"] or run.get("avoids_its_folder"):
        return "its checkpoint folder changes with each launch, so it would start from step 0"
    if saving["resumes"] != "automatically":
        unused = os.path.relpath(checkpoint["path"], run["cwd"])
        return f"it doesn't resume by itself, so it would not go on from {unused}"
    if checkpoint["cut_off"]:
        return f"it would resume from {os.path.relpath(checkpoint['cut_off'], run['cwd'])}, which is half written"
    return None


def _objection_to_deleting(run: Record, checkpoint: Record) -> str | None:
    deletions = run.get("deletions", ())
    if checkpoint and (place := place_that_deletes(deletions, checkpoint["folder"], run["checkpoints"])):
        return f"{place} would delete its checkpoint of step {checkpoint['step']}"
    unlocated = [deletion for deletion in deletions if deletion["for_later_training"] or not run["checkpoints"]]
    place = place_that_may_delete(unlocated, run["started"])
    return place and f"{place} may delete what it saved"
