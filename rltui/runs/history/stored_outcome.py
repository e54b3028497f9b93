"""What a run's log showed, in a form that can be stored."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass

from rltui.agent.storage.records import Record
from rltui.findings import Finding, Fix, TextEdit
from rltui.runs.run import State
from rltui.runs.storable import storable


@dataclass(frozen=True)
class Verdict:
    state: State = "unknown"
    steps: int | None = None
    total_steps: int | None = None
    root_cause: Finding | None = None
    findings: tuple[Finding, ...] = ()

    def stored(self) -> object:
        return storable(asdict(self))

    @classmethod
    def restored(cls, stored: Record) -> Verdict:
        root_cause = stored["root_cause"] and _finding(stored["root_cause"])
        return cls(**{**stored, "root_cause": root_cause, "findings": restored_findings(stored["findings"])})


def restored_findings(stored: Iterable[Record]) -> tuple[Finding, ...]:
    return tuple(map(_finding, stored))


def _finding(stored: Record) -> Finding:
    return Finding(**_with_tuples(stored, fixes=map(_fix, stored["fixes"])))


def _fix(stored: Record) -> Fix:
    return Fix(**_with_tuples(stored, edits=(TextEdit(**edit) for edit in stored["edits"])))


def _with_tuples(stored: Record, **rebuilt: Iterable[object]) -> Record:
    sequences = {**{key: value for key, value in stored.items() if isinstance(value, list)}, **rebuilt}
    return {**stored, **{key: tuple(value) for key, value in sequences.items()}}
