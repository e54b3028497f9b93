"""Lists runs, and finds one by its id."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import LOG
from rltui.diagnosis.investigation import Investigation
from rltui.diagnosis.snapshot import Snapshot
from rltui.findings import InputError
from rltui.hosts.host import HostUnreachableError
from rltui.logs.opening import Sources, open_logs
from rltui.planning.request import PlanRequest
from rltui.runs.history.build_run import assemble_run, job_status, verdict_from
from rltui.runs.history.run_handle import KnownRun, known_runs
from rltui.runs.history.stored_outcome import Verdict
from rltui.runs.run import Run

if TYPE_CHECKING:
    from rltui.planning.workbench import Workbench
from rltui.store.run_notes import forget_run

HOSTS_AT_ONCE = 8
SHORTEST_ID = 4
GLANCE_BYTES = 1 << 22


def list_runs() -> list[Run]:
    """Newest first. It never asks for a password: a run on a host that can't be reached is `unknown`."""
    runs: dict[str, Run] = {}
    # Looking at a remote run can reveal that it was retried as another.
    while unseen := [known for known in known_runs() if known.id not in runs]:
        with ThreadPoolExecutor(HOSTS_AT_ONCE) as pool:
            hosts = {known.host_name for known in unseen}
            for found in pool.map(_look_at_each, ([one for one in unseen if one.host_name == host] for host in hosts)):
                runs.update(found)
    return sorted(runs.values(), key=lambda run: (run.started or 0, run.id), reverse=True)


def find_run(text: str) -> Run:
    """By its id, by the start or end of its id, or `latest`. This may ask for a password."""
    known = match_run(text)
    if known is None:
        raise InputError("There are no runs yet." if text == "latest" else f"No run is called {text}. See rltui runs.")
    with suppress(InputError):
        known.host(may_prompt=True)
    return look_at(known)


def match_run(text: str) -> KnownRun | None:
    runs = known_runs()
    if text == "latest":
        return next(iter(runs), None)
    if len(text) < SHORTEST_ID:
        return None
    matches = [known for known in runs if known.id.startswith(text) or known.id.endswith(text)]
    if len(matches) > 1:
        raise InputError(f"{text} could be any of {len(matches)} runs. Give more of the id; see rltui runs.")
    return next(iter(matches), None)


def look_at(known: KnownRun) -> Run:
    """Reads the log of a run that has ended, once."""
    if known.summary["refused"]:
        return assemble_run(known, {"phase": "refused"}, Verdict())
    concluded = _remembered_verdict(known)
    if concluded and known.host_name:
        return assemble_run(known, known.note["status"], concluded)
    try:
        status = known.status()
        if status.get("gone"):
            forget_run(known.id)
        if status["phase"] != "ended":
            return assemble_run(known, status, _progress(known, status))
        if concluded and known.note["status"]["sizes"] == status["sizes"]:
            return assemble_run(known, status, concluded)
        return conclude(known, status, _scanned(known, status))
    except HostUnreachableError as error:
        return _unknown(known, error)


def glance_at(known: KnownRun) -> Run:
    """For a run just started. One that has ended already is still looked at properly."""
    status = known.status()
    return look_at(known) if status["phase"] in ("ended", "refused") else assemble_run(known, status, Verdict())


def investigate(known: KnownRun, status: Record, config: PlanRequest | None = None) -> Investigation:
    summary, host = known.summary, known.host()
    paths = [posixpath.join(summary["folder"], name) for name in summary["logs"] or [LOG]]
    sources = Sources([open_logs(path, host, wait=True) for path in paths])
    launch = partial(open_fixable, config, known)
    return Investigation(sources, job=job_status(status), trainer=summary["trainer"], launch=launch)


def open_fixable(config: PlanRequest | None, known: KnownRun | None = None) -> Workbench | None:
    """The launch that a log's fixes apply to. The planner is loaded only once a fix is wanted."""
    from rltui.planning.workbench import Workbench
    from rltui.runs.history.reopening import workbench_of

    return Workbench(config) if config else workbench_of(known) if known else None


def conclude(known: KnownRun, status: Record, snapshot: Snapshot) -> Run:
    """`snapshot` covers the whole log of a job that has ended."""
    from rltui.runs.history.measuring import (
        record_what_was_measured,  # The memory model's types would slow every `tail`.
    )

    verdict = verdict_from(snapshot)
    run = assemble_run(known, status, verdict)
    if snapshot.trouble:
        job, notes = job_status(status), (*run.notes, f"Only its exit code is known. {snapshot.trouble}")
        return replace(run, state=job.state_without_log, root_cause=job.cluster_cause, notes=notes)
    known.remember(status={**status, "leftovers": 0}, verdict=verdict.stored())
    record_what_was_measured(run, known.summary, status["peaks"] or {}, snapshot.metrics)
    return run


def _progress(known: KnownRun, status: Record) -> Verdict:
    """From its supervisor, which has none to tell in a run's first seconds, or if an earlier release started it."""
    if progress := status.get("progress"):
        return Verdict(steps=progress["step"], total_steps=progress.get("total_steps"))
    if not 0 < sum(status.get("sizes", {}).values()) < GLANCE_BYTES:
        return Verdict()
    snapshot = _scanned(known, status)
    return Verdict(steps=snapshot.steps, total_steps=snapshot.total_steps)


def _scanned(known: KnownRun, status: Record) -> Snapshot:
    try:
        with investigate(known, status) as investigation:
            return investigation.scan()
    except InputError as error:
        return Snapshot(trouble=str(error))


def _remembered_verdict(known: KnownRun) -> Verdict | None:
    with suppress(KeyError, TypeError):  # None yet, or stored by another release.
        return Verdict.restored(known.note["verdict"])
    return None


def _look_at_each(runs: Iterable[KnownRun]) -> dict[str, Run]:
    found: dict[str, Run] = {}
    for known in runs:
        try:
            found[known.id] = look_at(known)
        except (InputError, OSError) as error:
            found[known.id] = _unknown(known, error)
    return found


def _unknown(known: KnownRun, error: Exception) -> Run:
    return assemble_run(known, {"phase": "unknown", "note": str(error)}, Verdict())
