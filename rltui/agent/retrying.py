"""Decides whether a failed run may be started again with nobody watching."""

from __future__ import annotations

from rltui.agent import slurm
from rltui.agent.checkpoints import latest_checkpoint
from rltui.agent.postmortem import Postmortem
from rltui.agent.records import Record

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
    progressed = seconds > PRESUMED_PROGRESS_SECONDS if ending.step is None else ending.step > 0
    if not progressed:
        return None
    saving = run["checkpoints"]
    checkpoint = latest_checkpoint(run_id)
    if not checkpoint:
        return "it has no checkpoint, so it would start from step 0"
    if saving["varies"]:
        return "its checkpoint folder changes with each launch, so it would start from step 0"
    if saving["resumes"] != "automatically":
        return "it doesn't resume by itself, so it would start from step 0"
    if checkpoint["cut_off"]:
        return f"it would resume from {checkpoint['cut_off']}, which is half written"
    return None
