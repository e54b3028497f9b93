"""Starts a planned launch."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from dataclasses import asdict, replace

from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import JUDGE, new_run_id
from rltui.diagnosis.packing import packed_judge
from rltui.findings import InputError, has_error
from rltui.planning.workbench import Workbench
from rltui.runs.history.changes import changes_since_last_run
from rltui.runs.history.listing import glance_at
from rltui.runs.history.run_handle import KnownRun
from rltui.runs.options import RunOptions
from rltui.runs.run import Run
from rltui.runs.script.inherited_variables import shaping_variables
from rltui.runs.script.optional_steps import optional_programs
from rltui.runs.script.possible_commands import Rehearsal, rehearse
from rltui.runs.start.changed_files import refuse_changed_files
from rltui.runs.start.ray_submission import ray_submission
from rltui.runs.start.recording import PASTED_NAME, keepable, kept_copies, plan_record, run_record
from rltui.runs.start.retry_record import retry_record
from rltui.runs.start.secrets_in_variables import with_secrets_in_variables
from rltui.runs.start.sending import prepare_shipment
from rltui.runs.start.slurm_submission import stage_for_slurm
from rltui.runs.start.staging import stage_script
from rltui.runs.storable import storable
from rltui.store.run_notes import write_note

__all__ = ["RunOptions", "look_again", "start_run"]


def look_again(workbench: Workbench, relaunch_of: str | None = None, *, only_quick: bool = False) -> None:
    """Runs start and end while a plan is open, so what it knows of them is not relied on."""
    workbench.learn(lambda facts: replace(facts, writers={}, saved_steps={}, relaunch_of=relaunch_of))
    workbench.gather(only_quick=only_quick)


def start_run(
    workbench: Workbench,
    options: RunOptions,
    *,
    relaunch_of: str | None = None,
    make_way: Callable[[], None] = lambda: None,
) -> Run:
    """Runs the launch as it stands, saved or not. With an error finding and no `force`, the run is `refused`.

    `make_way` is called once nothing is known to stand against the launch.
    """
    if (launch := workbench.launch).kind in ("yaml", "toml"):
        raise InputError(
            f"{posixpath.basename(launch.path)} holds settings but no command. Run the script that uses it."
        )
    workbench.gather()
    for _ in range(2):  # If another launch takes the folder in the same instant, the second plan says so.
        look_again(workbench, relaunch_of)
        if started := _start(workbench, options, relaunch_of, make_way):
            return started
    raise InputError("Another run is writing to the same output folder. Name a new one. Nothing was started.")


def _start(
    workbench: Workbench, options: RunOptions, relaunch_of: str | None, make_way: Callable[[], None]
) -> Run | None:
    refuse_changed_files(workbench)
    run_id, findings, host = new_run_id(), workbench.plan.findings, workbench.host
    refused = has_error(findings) and not options.force
    copies = kept_copies(workbench)
    plan = plan_record(workbench, {path: name for path, (name, _) in copies.items()})
    rehearsal = rehearse(workbench.launch)
    plan["inherited"] = shaping_variables(rehearsal, workbench.facts.environment)
    plan["changes"] = changes_since_last_run(plan, relaunch_of)
    plan["refused_for"] = [storable(asdict(finding)) for finding in findings] if refused else None
    run = {**run_record(workbench, options), "refused": refused, "relaunch_of": relaunch_of}
    files = dict(copies.values())
    try:
        sent = {} if refused else _add_command(workbench, rehearsal, run_id, run, files)
        if not refused:
            make_way()
        is_started = host.call("control.launching.launch", run_id=run_id, run=run, plan=plan, files=files, sent=sent)
        return glance_at(KnownRun(run_id, host.name)) if is_started else None
    except ConnectionError as error:
        write_note(run_id, {"host": host.name})
        raise InputError(f"{error} Run {run_id} may have started: see rltui runs before starting it again.") from None
    except OSError as error:
        raise InputError(f"Can't read {error.filename}: {error.strerror}. Nothing was started.") from None


def _add_command(
    workbench: Workbench, rehearsal: Rehearsal, run_id: str, run: Record, files: dict[str, bytes]
) -> dict[str, bytes]:
    """Completes `run` and `files`, and returns the files to put where the job will look for them."""
    launch = workbench.launch
    path = launch.path if launch.kind == "script" else posixpath.join(run["cwd"], PASTED_NAME)
    shipment = prepare_shipment(workbench, rehearsal, run_id, path)
    if run["target"] == "process":  # A cluster would show the variables to others.
        script, lent = with_secrets_in_variables(launch, shipment)
        shipment, run["variables"] = replace(shipment, script=script), {**run["variables"], **lent}
    if run["target"] == "slurm":
        staged = stage_for_slurm(launch, shipment.script, path, run["cwd"], shipment.args, run["sbatch_options"])
    else:
        staged = stage_script(shipment.script, path, run["cwd"], shipment.args, folder_moves=run["target"] == "ray")
    files[staged.path] = staged.data
    run["optional_programs"] = optional_programs(rehearsal)
    files[JUDGE] = packed_judge(workbench.plan.trainer.name if workbench.plan.trainer else None)
    run.update(stage=staged.folder, command=staged.command, args=shipment.args, sent_to=workbench.host.name)
    run.update(
        retry_record(workbench, rehearsal, shipment), stage_has_secret=keepable(shipment.script) != shipment.script
    )
    if run["target"] == "ray":
        run["ray_submission"] = ray_submission(workbench, staged, shipment.files)
    return dict(shipment.files)
