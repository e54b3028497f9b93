"""Stops a run, and says what became of its processes and GPUs."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass

from rltui.agent.control.processes_to_end import leftovers_line
from rltui.agent.machine.sampling import IDLE_GPU_BYTES
from rltui.agent.machine.shared_servers import ANOTHER_RUN
from rltui.agent.storage.records import Record
from rltui.facts.gpus import gpu_from
from rltui.findings import InputError
from rltui.hosts.host import HostUnreachableError
from rltui.runs.history.listing import look_at
from rltui.runs.history.run_handle import KnownRun
from rltui.runs.run import Run
from rltui.workload.hardware import GIB

CONFIRMATION_SECONDS = 45


@dataclass(frozen=True)
class StopReport:
    run: Run
    lines: tuple[str, ...]
    complete: bool
    """Whether nothing of the job is left."""


def leftover_lines(run: Run) -> list[str]:
    """Names what stopping a run that is over would end, and what it would spare. Empty if it would end nothing."""
    try:
        known = _last_attempt(run)
        if known.summary["refused"] or known.status()["phase"] != "ended":
            return []
        found = known.ask("control.processes_to_end.leftovers")
    except HostUnreachableError as error:
        raise InputError(f"{error} Run {run.id} may still be running.") from None
    return [leftovers_line(found["job"]), *map(_spared_line, found["spared"])] if found["job"] else []


def stop_run(run: Run, *, grace_seconds: float | None = None) -> StopReport:
    """Also ends what a run that is over left behind, and follows a run to its retry."""
    try:
        known = _last_attempt(run)
        if known.summary["refused"]:
            return StopReport(run, (f"Run {run.id} was never started.",), complete=True)
        outcome = known.ask("control.stopping.stop", grace_seconds=grace_seconds)
        deadline = time.monotonic() + CONFIRMATION_SECONDS
        unstoppable = outcome["problems"] or outcome["survivors"]
        while not unstoppable and known.status()["phase"] != "ended" and time.monotonic() < deadline:
            time.sleep(0.2)
    except HostUnreachableError as error:
        raise InputError(f"{error} Run {run.id} may still be running.") from None
    after = look_at(known)
    if after.retried_as:  # The retry won the race.
        return stop_run(after, grace_seconds=grace_seconds)
    return StopReport(after, tuple(_lines(after, outcome)), complete=not (unstoppable or after.is_active))


def _last_attempt(run: Run) -> KnownRun:
    known = KnownRun(run.id, run.host)
    while successor := known.status().get("retried_as"):
        known = KnownRun(successor, run.host)
    return known


def _spared_line(server: Record) -> str:
    pid = "" if server["reason"] == ANOTHER_RUN else f" (pid {server['pid']})"
    return f"{server['name']}{pid} is left running: {server['reason']}."


def _lines(run: Run, outcome: Record) -> Iterator[str]:
    for job in outcome["cancelled"]:
        yield f"Cancelled {job}."
    if count := outcome["signalled"] - len(outcome["survivors"]):
        forced = f", {outcome['killed']} of them by SIGKILL" if outcome["killed"] else ""
        yield f"Ended {count} process{'' if count == 1 else 'es'}{forced}."
    for process in outcome["survivors"]:
        yield f"{process['name']} (pid {process['pid']}) is still there: stuck in a driver, or another user's."
    yield from outcome["problems"]
    if not any(outcome[key] for key in ("cancelled", "signalled", "problems")):
        yield f"Run {run.id} had nothing {'of its own ' if outcome['spared'] else ''}left running."
    elif run.is_active:
        yield f"Run {run.id} has not ended yet. See rltui runs."
    yield from map(_spared_line, outcome["spared"])
    yield from _memory_still_held(outcome["gpus"])


def _memory_still_held(readings: list[Record]) -> Iterator[str]:
    gpus = [gpu for gpu in map(gpu_from, readings) if gpu.used_bytes is not None]
    held = [gpu for gpu in gpus if gpu.processes or (gpu.used_bytes or 0) > IDLE_GPU_BYTES]
    for gpu in held:
        holders = [f"pid {one.pid}" + (f" ({one.name}, {one.user})" if one.name else "") for one in gpu.processes]
        by = ", ".join(holders) or "no process that can be seen from here"
        yield f"GPU {gpu.index} still holds {(gpu.used_bytes or 0) / GIB:.1f} GiB, for {by}."
    if gpus and not held:
        yield "Its GPU memory is free."
