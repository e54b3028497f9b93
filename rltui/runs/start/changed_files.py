"""How a launch's files differ from those that were planned, or that an earlier run had."""

from __future__ import annotations

import difflib
import posixpath
from collections.abc import Iterator
from contextlib import suppress

from rltui.agent.safeguards.input_digests import digest
from rltui.agent.storage.records import Record
from rltui.findings import InputError
from rltui.launchfile import saving
from rltui.launchfile.disk import decode
from rltui.planning.workbench import Workbench
from rltui.runs.history.run_handle import KnownRun
from rltui.runs.start.recording import keepable

MOST_NAMED = 5


class FilesChangedError(InputError):
    """What would run is no longer what was planned. Nothing was started."""

    def __init__(self, names: list[str], diff: str) -> None:
        self.what = f"{listed(names)} changed since the plan was made"
        super().__init__(f"{self.what}, so nothing was started. Launch again to plan with the change.")
        self.diff = diff


def refuse_changed_files(workbench: Workbench) -> None:
    if changed := workbench.changed_on_disk():
        names = [shown_path(workbench, file.path) for file in changed]
        diffs = (_diff(name, file.planned, file.now) for name, file in zip(names, changed, strict=True))
        raise FilesChangedError(names, "".join(diffs))


def changes_since(known: KnownRun, records: Record, workbench: Workbench) -> tuple[str, list[str]]:
    """From what the run ran to what `workbench` would: a diff, and the other files that differ."""
    launch, plan = workbench.launch, records["plan"]
    diffs, others = (
        [],
        known.host().call("safeguards.input_digests.changed", inputs=dict(_not_shown(records, workbench))),
    )
    for path in [path for path in {**plan["files"], **plan.get("digests", {})} if path in launch.files]:
        now = saving.encoded(launch, path)
        if path in launch.generated or plan.get("digests", {}).get(path) == digest(now):
            continue
        before = _copy(known, records, path)
        if before is not None and before not in (now, keepable(now)):
            diffs.append(_diff(shown_path(workbench, path), decode(keepable(before)), decode(keepable(now))))
        elif "digests" in plan:  # It isn't kept, or only a secret in it changed.
            others.append(path)
    return "".join(diffs), [shown_path(workbench, path) for path in others]


def shown_path(workbench: Workbench, path: str) -> str:
    return path.removeprefix(workbench.files.workdir.rstrip("/") + "/")


def listed(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more


def _not_shown(records: Record, workbench: Workbench) -> Iterator[tuple[str, str | None]]:
    run, shown = records["run"], records["plan"]["files"].keys() | records["plan"].get("digests", {}).keys()
    for path, recorded in run.get("inputs", {}).items():
        if path not in run.get("temporary", ()) and not (path in shown and path in workbench.launch.files):
            yield path, recorded


def _copy(known: KnownRun, records: Record, path: str) -> bytes | None:
    with suppress(KeyError, FileNotFoundError):
        return known.host().read(posixpath.join(records["folder"], records["plan"]["files"][path]))
    return None


def _diff(name: str, before: str | None, after: str | None) -> str:
    old, new = (name if text is not None else "(no file)" for text in (before, after))
    lines = difflib.unified_diff((before or "").splitlines(), (after or "").splitlines(), old, new, n=2, lineterm="")
    return "".join(f"{line}\n" for line in lines)
