"""Whether a relaunch would resume, and what it would lose."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass, replace

from rltui.agent.storage.records import Record
from rltui.findings import Fix
from rltui.planning.plan import Plan
from rltui.planning.resuming import checkpoint_path, resume_fix, resumes_by_itself
from rltui.workload.needs import CheckpointNeed


@dataclass(frozen=True)
class Advice:
    lines: tuple[str, ...]
    fix: Fix | None = None
    """Settings to apply before relaunching, so that it resumes or cleanly starts afresh."""
    resumes: bool = False
    diff: str = ""
    """From the files that the run had to those that would run now."""
    relaunched_as: str | None = None
    """A live run that has taken this one's place already."""


def resume_advice(plan: Plan, steps: int | None, checkpoint: Record, world_size: int | None) -> Advice:
    """`checkpoint` and `world_size` are the old run's; `plan` is what would be launched now."""
    need, title = plan.needs.checkpoints, plan.trainer.title if plan.trainer else None
    if need is None:
        lead = f"rltui doesn't know where {title or 'this command'} keeps checkpoints"
        return Advice((f"{lead}, so up to {_steps(steps)} may be lost." if steps else f"{lead}.",))
    if need.resumes == "never" and not need.resume_code:
        return _afresh(f"{title} can't resume", steps)
    if not checkpoint:
        saving = Fix("Save checkpoints from now on", set=need.start_saving) if need.start_saving else None
        if need.saves is False:
            return _afresh(f"It saves no checkpoints ({need.save_key})", steps, saving if steps else None)
        if need.folder is None and steps:
            return Advice((f"Its checkpoint folder can't be told from here, so up to {_steps(steps)} may be lost.",))
        return _afresh("No whole checkpoint was found", steps)
    now = plan.batch.world_size
    if need.same_gpu_count and world_size and now and now != world_size:
        fresh = Fix("Start afresh", set=need.start_afresh, effect="experiment") if need.start_afresh else None
        return _afresh(f"The checkpoint was saved on {world_size} GPUs and can't be loaded on {now}", steps, fresh)
    return _resuming(plan, need, steps, checkpoint)


def _resuming(plan: Plan, need: CheckpointNeed, steps: int | None, checkpoint: Record) -> Advice:
    step, folder = checkpoint["step"], checkpoint["folder"]
    nearby = folder.removeprefix(plan.launch.cwd.rstrip("/") + "/")
    settings: dict[str, object] = {}
    lines = []
    if need.folder is None:
        if need.folder_key is None:
            return _afresh("Its checkpoint folder changes with each launch", steps)
        settings[need.folder_key] = nearby
        lines.append(f"{need.folder_key} changes with each launch, so it must be pinned to {nearby}.")
    elif posixpath.normpath(plan.launch.resolve(need.folder)) != posixpath.normpath(folder):
        return _afresh(f"The checkpoint of step {step} is in {nearby}, and the launch now names another folder", steps)
    if cut_off := checkpoint["cut_off"]:
        half_written = f"{checkpoint_path(cut_off, folder, nearby)} is half written"
        if need.resumes == "automatically" and not need.resume_with:
            return Advice((f"{half_written}, and it would try to load that. Remove it to resume from step {step}.",))
        lines.append(f"{half_written}, so it doesn't count.")
    path = checkpoint_path(checkpoint["path"], folder, nearby)
    if need.resume_code:
        script = posixpath.basename(need.resume_code.file)
        lines.append(f"{script} never asks to resume, and would ignore {path}.")
    telling = resume_fix(need, path, step)
    if cut_off or not resumes_by_itself(need, plan.config.values):
        settings.update(telling.set)
    settings = {key: value for key, value in settings.items() if plan.config.values.get(key) != value}
    lost = None if steps is None else max(0, steps - step)
    loss = "" if lost is None else f", which loses {_steps(lost)}" if lost else ", which loses nothing"
    fix = replace(telling, set=settings) if settings or telling.edits else None
    return Advice((f"It {'can resume' if fix else 'resumes'} from step {step}{loss}.", *lines), fix, resumes=True)


def _afresh(why: str, steps: int | None, fix: Fix | None = None) -> Advice:
    if not steps and fix is None:
        return Advice(("It had logged no step, so nothing is lost.",))
    loss = f", losing {_steps(steps)}" if steps else ""
    return Advice((f"{why}, so it starts from step 0{loss}.",), fix)


def _steps(count: int) -> str:
    return f"{count:,} step{'' if count == 1 else 's'}"
