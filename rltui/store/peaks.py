"""What earlier runs measured, and how each was launched. A measurement lasts only as long as its run."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from rltui.agent.storage.records import Record, read_record, write_record
from rltui.agent.storage.run_folder import PLAN, RunFolder
from rltui.store.folders import state_folder
from rltui.store.run_notes import forget_deleted_runs, read_note
from rltui.workload.estimate import MeasuredPeak
from rltui.workload.roles import RealLengths

RUNS_RECALLED = 20
PlanReader = Callable[[str], Record]
"""Gives the plan.json of a run by its id, or nothing."""


@dataclass(frozen=True)
class Setup:
    """How a run was launched. The first release recorded nothing after `versions`."""

    release: str | None
    """None where it was only inferred."""
    config: Mapping[str, object]
    world_size: int | None
    versions: Mapping[str, str] = field(default_factory=dict)
    folder: str | None = None
    """What its relative paths start from."""
    rows: int | None = None
    """Of its training set."""
    workload: str | None = None
    """The digest of what it put on the GPUs."""
    others_bytes: int = 0
    """What other processes held on its GPU."""

    @classmethod
    def from_plan(cls, plan: Record) -> Setup:
        named = (plan["request"]["trainer"] or "").partition("@")[2]
        release = named or plan["versions"].get(plan["trainer"])
        known = cls(release, dict(plan["config"]), plan["world_size"], dict(plan["versions"]))
        return replace(known, **plan.get("setup", {}))


@dataclass(frozen=True)
class Measurement:
    run_id: str
    ended: float
    trainer: str
    model: str
    """The actor's `ModelNeed.path`."""
    gpu: str | None = None
    data: tuple[str, ...] = ()
    """The training set's `DataNeed.paths`."""
    peak: MeasuredPeak | None = None
    lengths: RealLengths | None = None
    steps: int | None = None
    """The last step that it trained."""
    cut_share: float | None = None
    """How many of its responses ran into their cap, if it logged that."""
    setup: Setup | None = None
    """It is read from the run's folder. A copy is stored only for a run whose host may be out of reach."""


def record_measurement(measurement: Measurement) -> None:
    # One file a run, so that two monitors never write over each other's.
    write_record(str(_folder() / f"{measurement.run_id}.json"), asdict(measurement))


def measurements(trainer: str, model: str, plan_readers: Mapping[str, PlanReader]) -> list[Measurement]:
    """The latest, newest first, of the runs that still exist and whose `setup` is known.

    `plan_readers` is for the other hosts that are connected, by name. No further one is reached.
    """
    forget_deleted_runs()
    alike = (past for past in _all() if (past.trainer, past.model) == (trainer, model))
    found: list[Measurement] = []
    for past in sorted(alike, key=lambda past: past.ended, reverse=True):
        with suppress(AttributeError, KeyError, TypeError, ValueError):  # Its run's records are gone or damaged.
            found += _with_its_run(past, plan_readers)
        if len(found) == RUNS_RECALLED:
            break
    return found


def _with_its_run(past: Measurement, plan_readers: Mapping[str, PlanReader]) -> Iterator[Measurement]:
    folder, note = RunFolder(past.run_id), read_note(past.run_id)
    if os.path.isdir(folder.root):
        past = replace(past, setup=Setup.from_plan(folder.read(PLAN)))
    elif read_plan := plan_readers.get(note.get("host", "")):
        past = replace(past, setup=Setup.from_plan(read_plan(past.run_id)))
    elif not (past.setup and note.get("host")):
        return
    if past.steps is None and past.lengths and past.lengths.response_mean:  # Only a training step logs lengths.
        past = replace(past, steps=note.get("verdict", {}).get("steps"))
    yield past


def _folder() -> Path:
    return state_folder() / "peaks"


def _all() -> Iterator[Measurement]:
    for path in _folder().glob("*.json"):
        record = read_record(str(path))
        with suppress(KeyError, TypeError, ValueError):
            record["ended"], record["data"] = float(record["ended"]), tuple(record["data"])
            record["peak"] = record["peak"] and MeasuredPeak(**record["peak"])
            record["lengths"] = record["lengths"] and RealLengths(**record["lengths"])
            record["setup"] = record.get("setup") and Setup(**record["setup"])
            yield Measurement(**record)
