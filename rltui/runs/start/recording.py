"""The two records that a run starts with: run.json for the agent, and plan.json for later readers."""

from __future__ import annotations

import glob
import posixpath
import re
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import PurePosixPath

from rltui.agent.safeguards.input_digests import digest
from rltui.agent.secrecy.known_secrets import mask_secrets, masked_values
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import ERROR_LOG, LOG, REDIRECTED_LOG, SUBMITTED_LOG
from rltui.facts.gathering import output_folders
from rltui.launchfile import saving
from rltui.launchfile.disk import decode, encode
from rltui.launchfile.launch import Launch
from rltui.launchfile.launchers import invocation
from rltui.launchfile.read import reading
from rltui.planning.memory_inputs import setup_record
from rltui.planning.plan import Plan
from rltui.planning.resuming import resumes_by_itself
from rltui.planning.workbench import Workbench
from rltui.runs.options import RunOptions, dashboard_url
from rltui.runs.script.exit_hiding import may_hide_failure
from rltui.runs.script.wildcards import as_pattern
from rltui.runs.start.ray_submission import ray_client
from rltui.runs.start.slurm_submission import slurm_record
from rltui.runs.storable import storable
from rltui.store.settings import load_settings
from rltui.trainers.config import Unknown

PASTED_NAME = "pasted.sh"
_COMMENT = re.compile(r"^\s*#.*", re.MULTILINE)
_QUIET_SBATCH = re.compile(r"--parsable\b|(\$\(|`)\s*sbatch\s|\bsbatch\s.*([|>]|\s-Q\b|--quiet\b)")


def run_record(workbench: Workbench, options: RunOptions) -> Record:
    plan, settings = workbench.plan, load_settings()
    launch = plan.launch
    code = _COMMENT.sub("", "\n".join(launch.files.values()))
    submits = _submits(code) if options.target == "process" else None
    outlives_script = submits == "slurm" or (submits == "ray" and "--no-wait" in code and "job logs" not in code)
    redirect = launch.output_file or ""
    # What the script redirects on a cluster's node is out of this machine's sight, except under Slurm.
    follows_output = redirect not in ("", "/dev/null") and not launch.output_is_copy and options.target != "ray"
    output = as_pattern(redirect, launch.cwd) if follows_output else None
    logs = {
        LOG: True,
        SUBMITTED_LOG: outlives_script,
        REDIRECTED_LOG: output,
        ERROR_LOG: options.slurm or submits == "slurm",
    }
    return {
        "name": plan.needs.experiment or posixpath.splitext(posixpath.basename(launch.path))[0].strip("<>"),
        "target": options.target,
        "ray": options.ray and dashboard_url(options.ray),
        "sbatch_options": options.sbatch_options,
        "cwd": workbench.request.workdir,
        "variables": dict(launch.variables),
        "ray_client": ray_client(launch, workbench.facts.interpreter),
        "slurm": slurm_record(launch, options),
        "program": _program(launch),
        "logs": [name for name, wanted in logs.items() if wanted],
        "output": output,
        "may_append": ">>" in code or re.search(r"tee\s+(-a|--append)", code) is not None,
        "may_hide_failure": may_hide_failure(code),
        "submits": submits,
        "submits_quietly": submits == "slurm" and _QUIET_SBATCH.search(code) is not None,
        "outlives_script": outlives_script,
        "gpu_uuids": [gpu.uuid for gpu in plan.hardware.gpus if gpu.uuid],
        "checkpoints": _checkpoints(plan),
        "outputs": _outputs(plan, options),
        "forced": options.force,
        "retries": options.retries,
        "attempt": 0,
        "notify_command": settings.notify_command,
        "stall_seconds": settings.stall_minutes * 60,
    }


def plan_record(workbench: Workbench, copies: Mapping[str, str]) -> Record:
    plan, launch = workbench.plan, workbench.launch
    request = asdict(workbench.request)
    if request["text"] is not None:
        request["text"] = launch.files.get(launch.path, request["text"])
    models, data = plan.needs.models, plan.needs.data
    return {
        "request": request,
        "trainer": plan.trainer and plan.trainer.name,
        "files": dict(copies),
        "digests": {path: digest(saving.encoded(launch, path)) for path in launch.files},
        "one_offs": [
            {"set": storable(fix.set), "unset": fix.unset, "env": dict(fix.env), "shared": fix.shared}
            for fix in workbench.unsaved_fixes
        ],
        "unsaved": {
            change.path: {"saved_digest": digest(change.before), "text": launch.files[change.path]}
            for change in saving.changed_files(launch)
        },
        "config": masked_values({key: storable(value) for key, value in plan.config.values.items()}),
        "given": sorted(plan.config.origins),
        "versions": _versions(workbench),
        "estimate": {key: getattr(plan.memory, key) for key in ("peak_gib", "low_gib", "high_gib", "uncorrected_gib")},
        "model": models[0].path if models else None,
        "data": data[0].paths if data else (),
        "setup": setup_record(plan),
        "world_size": plan.batch.world_size,
        "total_steps": plan.needs.total_steps,
    }


def kept_copies(workbench: Workbench) -> dict[str, tuple[str, bytes]]:
    """For each of the launch's files, its name in the run's folder and what is kept there.

    What a script sources is where people keep tokens, under any name, so none of it stays on a host that lacked it.
    """
    launch, host = workbench.launch, workbench.host
    sourced = reading.reread(replace(launch, files={launch.path: launch.files[launch.path]})).files if host.name else {}
    lent = {path for path in sourced if workbench.files.locate(path)[0].name != host.name}
    paths = [path for path in launch.files if path == launch.path or path not in {*launch.generated, *lent}]
    names = (posixpath.basename(path) if posixpath.isabs(path) else PASTED_NAME for path in paths)
    return {
        path: (f"files/{number}-{name}", keepable(saving.encoded(launch, path)))
        for number, (path, name) in enumerate(zip(paths, names, strict=True))
    }


def keepable(data: bytes) -> bytes:
    """Without the secrets in it."""
    text = decode(data)
    return data if (masked := mask_secrets(text)) == text else encode(masked, like=data)


def _outputs(plan: Plan, options: RunOptions) -> list[str]:
    """On Ray, what lies in the working folder is the job's own copy."""
    folders = output_folders(plan.launch, plan.needs).values()
    is_private = options.target == "ray"
    return [path for path in folders if not (is_private and PurePosixPath(path).is_relative_to(plan.launch.cwd))]


def _versions(workbench: Workbench) -> dict[str, str]:
    """The trainer's own counts where it was read or given, and not where it was only inferred from the keys."""
    trainer, release = workbench.plan.trainer, workbench.plan.release
    versions = dict(workbench.facts.versions or {})
    if trainer and release and release.version and release.source != "inferred":
        versions.setdefault(trainer.name, release.version)
    return versions


def _submits(code: str) -> str | None:
    return "slurm" if re.search(r"\bsbatch\s", code) else "ray" if re.search(r"\bjob\s+submit\s", code) else None


def _program(launch: Launch) -> str | None:
    """A word that tells the trainer's process from the others that the script starts."""
    if started := invocation(launch.words):
        return posixpath.basename(started.target)
    scripts = (word.text for word in launch.words[:2] if word.text.endswith(".sh"))
    return posixpath.basename(next(scripts, "")) or None


def _checkpoints(plan: Plan) -> Record | None:
    need = plan.needs.checkpoints
    if need is None:
        return None
    setting = plan.config.values.get(need.folder_key or "")
    if need.folder is not None:
        pattern: str | None = glob.escape(plan.launch.resolve(need.folder))
    else:
        pattern = as_pattern(setting.text, plan.launch.cwd) if isinstance(setting, Unknown) else None
    is_pinned = need.resumes == "automatically" and not resumes_by_itself(need, plan.config.values)
    where = {"pattern": pattern, "varies": need.folder is None, "step_glob": need.step_glob}
    whole = {"marker": need.complete_marker, "whole_with": need.whole_with}
    return {**where, **whole, "resumes": "when-told" if is_pinned else need.resumes} if pattern else None
