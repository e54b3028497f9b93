"""Opens a run as a plan again."""

from __future__ import annotations

from dataclasses import fields

from rltui.findings import Fix, TextEdit
from rltui.launchfile import saving
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.runs.known import KnownRun
from rltui.runs.recording import digest


def workbench_of(known: KnownRun) -> Workbench:
    """The user's own file as it is now. If that is as it was, the edits that the run had unsaved are made again."""
    plan = known.records()["plan"]
    names = {field.name for field in fields(PlanRequest)}
    request = {name: value for name, value in plan["request"].items() if name in names}
    # The GPUs that were picked are among the variables already.
    request.update(args=tuple(request["args"]), devices=None, host=known.host_name)
    workbench = Workbench(PlanRequest(**request))
    launch = workbench.launch
    edits = tuple(
        TextEdit(path, 0, len(launch.files[path]), unsaved["text"])
        for path, unsaved in plan["unsaved"].items()
        if path in launch.files and digest(saving.encoded(launch, path)) == unsaved["saved_digest"]
    )
    if edits:
        workbench.apply(Fix("The run's unsaved edits", edits=edits))
    return workbench
