"""Starts a planned launch."""

from __future__ import annotations

import posixpath
import re
from dataclasses import asdict

from rltui.agent.records import Record, encode_record
from rltui.agent.runfolder import PLAN, new_run_id
from rltui.findings import InputError, has_error
from rltui.launchfile import saving
from rltui.planning.workbench import Workbench
from rltui.runs.changes import changes_since_last_run
from rltui.runs.known import KnownRun
from rltui.runs.listing import glance_at
from rltui.runs.options import RunOptions
from rltui.runs.ray_submission import ray_submission
from rltui.runs.recording import plan_record, run_record
from rltui.runs.run import Run
from rltui.runs.sending import prepare_shipment
from rltui.runs.staging import stage_for_slurm, stage_script
from rltui.runs.storable import storable
from rltui.store.run_notes import write_note

__all__ = ["RunOptions", "start_run"]

PASTED_NAME = "pasted.sh"
_SBATCH_WAITS = re.compile(rb"^#SBATCH[^#\n]*\s(?:--wait|-W)(?:\s|$)", re.MULTILINE)


def start_run(workbench: Workbench, options: RunOptions, *, relaunch_of: str | None = None) -> Run:
    """Runs the launch as it stands, saved or not. With an error finding and no `force`, the run is `refused`."""
    launch, host = workbench.launch, workbench.host
    if launch.kind == "yaml":
        raise InputError(
            f"{posixpath.basename(launch.path)} holds settings but no command. Run the script that uses it."
        )
    workbench.gather()
    run_id, findings = new_run_id(), workbench.plan.findings
    refused = has_error(findings) and not options.force
    copies = {path: f"files/{number}-{_file_name(path)}" for number, path in enumerate(launch.files)}
    plan = plan_record(workbench, copies)
    plan["changes"] = changes_since_last_run(plan, relaunch_of)
    plan["refused_for"] = [storable(asdict(finding)) for finding in findings] if refused else None
    run = {**run_record(workbench, options), "refused": refused, "relaunch_of": relaunch_of}
    files = {PLAN: encode_record(plan), **{copy: saving.encoded(launch, path) for path, copy in copies.items()}}
    try:
        sent = {} if refused else _add_command(workbench, run_id, run, files)
        host.call("launching.launch", run_id=run_id, run=run, files=files, sent=sent)
        return glance_at(KnownRun(run_id, host.name))
    except ConnectionError as error:
        write_note(run_id, {"host": host.name})
        raise InputError(f"{error} Run {run_id} may have started: see rltui runs before starting it again.") from None
    except OSError as error:
        raise InputError(f"Can't read {error.filename}: {error.strerror}. Nothing was started.") from None


def _add_command(workbench: Workbench, run_id: str, run: Record, files: dict[str, bytes]) -> dict[str, bytes]:
    """Completes `run` and `files`, and returns the files to put where the job will look for them."""
    launch = workbench.launch
    configs = {
        path: saving.encoded(launch, path)
        for path in launch.files
        if path != launch.path and path not in launch.generated
    }
    shipment = prepare_shipment(workbench.host, run_id, saving.runnable(launch), launch.args, configs)
    path = launch.path if launch.kind == "script" else posixpath.join(run["cwd"], PASTED_NAME)
    if run["target"] == "slurm":
        if {"--wait", "-W"} & set(run["sbatch_options"]) or _SBATCH_WAITS.search(shipment.script):
            raise InputError("rltui does the waiting itself. Leave out sbatch's --wait.")
        staged = stage_for_slurm(shipment.script, path)
    else:
        staged = stage_script(shipment.script, path, run["cwd"], shipment.args, folder_moves=run["target"] == "ray")
    files[staged.path] = staged.data
    run.update(stage=staged.folder, command=staged.command, args=shipment.args, temporary=shipment.temporary)
    if run["target"] == "ray":
        run["ray_submission"] = ray_submission(launch, staged, workbench.host.environment())
    return dict(shipment.files)


def _file_name(path: str) -> str:
    return posixpath.basename(path) if posixpath.isabs(path) else PASTED_NAME
