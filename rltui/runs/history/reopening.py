"""Opens a run as a plan again."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import fields, replace

from rltui.agent.safeguards.input_digests import digest
from rltui.agent.secrecy.sealing import is_still_sealed
from rltui.agent.storage.records import Record
from rltui.findings import Fix, InputError, TextEdit
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.runs.history.run_handle import KnownRun

ONE_OFFS = "The run's unsaved edits"


def workbench_of(known: KnownRun) -> Workbench:
    """The user's own files as they are now, with the edits that the run had unsaved made again, and unsaved still."""
    records = known.records()
    run, plan = records["run"], records["plan"]
    if is_still_sealed([plan["request"], plan["unsaved"], plan.get("inherited")]):
        raise InputError(f"The secrets of run {known.id} can't be read any more. Start its script with rltui run.")
    names = {field.name for field in fields(PlanRequest)}
    request = {name: value for name, value in plan["request"].items() if name in names}
    # The GPUs that were picked are among the variables already.
    request.update(args=tuple(request["args"]), devices=None, host=known.host_name)
    request.update(sbatch=tuple(run["sbatch_options"]) if run["target"] == "slurm" else None)
    present = known.host().environment() if plan.get("inherited") else {}
    lacking = {name: value for name, value in plan.get("inherited", {}).items() if present.get(name) != value}
    request.update(variables={**lacking, **request["variables"]})
    workbench = Workbench(PlanRequest(**request))
    workbench.learn(lambda facts: replace(facts, relaunch_of=known.id))
    if plan["unsaved"]:
        _redo_one_offs(workbench, plan)
    return workbench


def one_offs(workbench: Workbench) -> list[Fix]:
    """Those of its unsaved edits that came with the run."""
    return [fix for fix in workbench.unsaved_fixes if fix.text == ONE_OFFS] if workbench.dirty else []


def _redo_one_offs(workbench: Workbench, plan: Record) -> None:
    """Settings are set again, whatever else has changed. Other edits are kept as the text of a file that hasn't."""
    for edit in plan.get("one_offs", ()):
        with suppress(InputError):  # The relaunch shows how the files differ from the run's.
            workbench.apply(Fix(ONE_OFFS, edit["set"], tuple(edit["unset"]), edit["env"], shared=edit["shared"]))
    launch = workbench.launch
    edits = tuple(
        TextEdit(path, 0, len(launch.files[path]), unsaved["text"])
        for path, unsaved in plan["unsaved"].items()
        if launch.files.get(path) not in (None, unsaved["text"])
        and digest(launch.opening.disk.known.get(path)) == unsaved["saved_digest"]
    )
    if edits:
        workbench.apply(Fix(ONE_OFFS, edits=edits))
