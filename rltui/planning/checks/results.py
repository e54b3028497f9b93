"""What costs a night without crashing: results that are never saved, can't be resumed, or can't be seen."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from rltui.agent.safeguards.dated_folders import without_dates
from rltui.facts.gathering import checkpoint_folder, output_folders
from rltui.findings import Finding, Fix
from rltui.planning.resuming import checkpoint_path, resume_fix
from rltui.planning.values import format_value
from rltui.workload.hardware import GIB

if TYPE_CHECKING:
    from rltui.facts.known import SavedStep
    from rltui.planning.checks.subject import Subject

_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")


def _setting(settings: Mapping[str, object]) -> tuple[Fix, ...]:
    text = ", ".join(f"{key}={format_value(value)}" for key, value in settings.items())
    return (Fix(f"Set {text}", set=settings),) if settings else ()


def _saving_to(subject: Subject) -> tuple[str, tuple[str, ...]] | None:
    """The folder that checkpoints are written to, and the key that names it."""
    need, folder = subject.needs.checkpoints, checkpoint_folder(subject.job.launch, subject.needs)
    return (folder, (need.folder_key,) if need.folder_key else ()) if need and need.saves and folder else None


def a_checkpoint_is_saved(subject: Subject) -> Iterator[Finding]:
    need = subject.needs.checkpoints
    if need and need.saves is False:
        value = subject.job.config.values.get(need.save_key)
        shown = "not set" if value is None else format_value(value)
        yield Finding(
            "no-checkpoint",
            "warning",
            "checkpoint",
            "No checkpoint is saved during the run",
            f"{need.save_key} is {shown}, so a crash loses all the training so far.",
            keys=(need.save_key,),
            fixes=_setting(need.start_saving),
        )


def checkpoints_outlive_the_node(subject: Subject) -> Iterator[Finding]:
    if (saving := _saving_to(subject)) is None:
        return
    folder, keys = saving
    disk, many_nodes = subject.facts.disks.get(folder), (subject.needs.nodes or 1) > 1
    temporary = _is_temporary(folder)
    scheduled = subject.job.launch.allocation is not None or subject.facts.choices.scheduled
    # A job that itself lives in a temporary folder is a trial, and its owner knows.
    is_trial = _is_temporary(subject.job.launch.cwd)
    if (temporary and (scheduled or many_nodes) and not is_trial) or (many_nodes and disk and disk.node_local):
        why = "Each node writes its own shards there" if many_nodes else "It may be wiped when the job ends"
        yield Finding(
            "checkpoints-node-local",
            "warning",
            "checkpoint",
            "Checkpoints go to a folder that is local to the node",
            f"{folder} is not on a shared file system. {why}, so resuming may find nothing whole.",
            keys=keys,
            fixes=(Fix("Save to a folder that every node mounts"),),
        )


def _is_temporary(folder: str) -> bool:
    return f"{PurePosixPath(folder)}/".startswith(tuple(f"{root}/" for root in _TEMPORARY))


def the_disk_takes_them(subject: Subject) -> Iterator[Finding]:
    if (saving := _saving_to(subject)) is None or (disk := subject.facts.disks.get(saving[0])) is None:
        return
    folder, keys = saving
    if not disk.writable:
        cause = f"You may not write to {folder}, so the run ends at its first save."
        yield Finding("checkpoints-unwritable", "warning", "disk", "Checkpoints can't be written", cause, keys=keys)
        return
    size, free = subject.memory.checkpoint_gib, disk.free_bytes / GIB
    kept = subject.needs.checkpoints.kept if subject.needs.checkpoints else None
    # The oldest is deleted only after the next is written. With no limit, say so when even three don't fit.
    at_once = kept + 1 if kept else 3
    if size and size * at_once > free:
        yield Finding(
            "checkpoints-fill-disk",
            "warning",
            "disk",
            f"The disk has room for {int(free // size)} checkpoints of about {size:,.0f} GiB",
            f"{free:,.0f} GiB is free at {folder}, and " + (f"{kept} are kept." if kept else "all are kept."),
            keys=keys,
            fixes=(Fix("Save to a larger disk, or keep fewer"),),
        )


def _saved_at_start(subject: Subject) -> SavedStep | None:
    """The checkpoint that the trainer will find: none, if the script clears the folder or moves it away first."""
    launch, need = subject.job.launch, subject.needs.checkpoints
    folder = checkpoint_folder(launch, subject.needs)
    if not (need and folder) or (saved := subject.facts.saved_steps.get(folder)) is None:
        return None
    checkpoint = PurePosixPath(saved.path)
    holders = [path.parts for path in (checkpoint, *checkpoint.parents)]
    commands = (command.replace(f" {launch.cwd}/", " ./") for command in launch.earlier)  # It may have spaces in it.
    for removed in (launch.resolve(path) for command in commands for path in _removed_folders(command)):
        pattern = PurePosixPath(removed).parts
        if any(len(parts) == len(pattern) and all(map(fnmatchcase, parts, pattern)) for parts in holders):
            return None
    return saved


def _removed_folders(command: str) -> list[str]:
    name, *words = command.removeprefix("sudo ").split() or [""]
    operands = [word for word in words if not word.startswith("-")]
    if name.rpartition("/")[2] == "rm" and any(re.fullmatch(r"-\w*[rR]\w*|--recursive", word) for word in words):
        return operands
    if name == "find" and set(words[1:]) - {"-mindepth", "1"} == {"-delete"}:
        return words[:1]
    return operands[:-1] if name == "mv" and "-t" not in words else []


def resuming_is_meant(subject: Subject) -> Iterator[Finding]:
    need, folder = subject.needs.checkpoints, checkpoint_folder(subject.job.launch, subject.needs)
    saved = _saved_at_start(subject)
    if need and need.resumes == "automatically" and saved:
        afresh = (Fix(f"Start afresh: {fix.text[4:]}", set=fix.set) for fix in _setting(need.start_afresh))
        yield Finding(
            "resumes-silently",
            "warning",
            "checkpoint",
            f"This run will resume from a checkpoint at step {saved.step:,}",
            f"{folder} holds one already. If it is another experiment's, name a new folder: starting afresh in this "
            "one writes over it.",
            keys=(need.folder_key,) if need.folder_key else (),
            fixes=tuple(afresh),
        )


def a_checkpoint_is_not_passed_over(subject: Subject) -> Iterator[Finding]:
    need, folder = subject.needs.checkpoints, checkpoint_folder(subject.job.launch, subject.needs)
    if need and folder and need.folder and need.resume_code and (saved := _saved_at_start(subject)):
        code, step, path = need.resume_code, saved.step, checkpoint_path(saved.path, folder, need.folder)
        yield Finding(
            "checkpoint-not-resumed",
            "warning",
            "checkpoint",
            f"This run starts from step 0, though there is a checkpoint at step {step:,}",
            f"{PurePosixPath(code.file).name} never asks to resume, so it ignores {path} and will write over it.",
            keys=(need.folder_key,) if need.folder_key else (),
            file=code.file,
            line=subject.job.launch.files[code.file].count("\n", 0, code.offset) + 1,
            fixes=(resume_fix(need, path, step), Fix("Or name a new folder, to keep both")),
        )


def no_live_run_writes_there(subject: Subject) -> Iterator[Finding]:
    folders, writers = output_folders(subject.job.launch, subject.needs), subject.facts.writers
    taken = {key: folder for key, folder in folders.items() if writers.get(folder)}
    if not taken:
        return
    folder = next(iter(taken.values()))
    run_id, values = writers[folder], {**subject.job.config.values, **subject.needs.outputs}
    # A run's id is unique and doesn't change, so the new name is free and stays the same from one edit to the next.
    beside = {
        key: without_dates(name).rstrip("/") + f"-after-{run_id}"
        for key in taken
        if isinstance(name := values.get(key), str)
    }
    yield Finding(
        "output-folder-in-use",
        "error",
        "checkpoint",
        f"Run {run_id} is writing to the same folder",
        f"It is still going, and saves to {folder}. The two would write over each other's results.",
        keys=tuple(filter(None, taken)),
        fixes=(*_setting(beside), Fix("Or stop that run first", command=f"rltui stop {run_id}")),
    )


def metrics_reach_the_log(subject: Subject) -> Iterator[Finding]:
    settings = subject.needs.log_to_console
    if settings:
        yield Finding(
            "metrics-not-in-log",
            "warning",
            "config",
            "Metrics are not printed, so the monitor would be blind",
            "They go only to a tracker such as wandb: no charts, steps or health checks here.",
            keys=tuple(settings),
            fixes=_setting(settings),
        )


CHECKS = (
    a_checkpoint_is_saved,
    checkpoints_outlive_the_node,
    the_disk_takes_them,
    no_live_run_writes_there,
    resuming_is_meant,
    a_checkpoint_is_not_passed_over,
    metrics_reach_the_log,
)
