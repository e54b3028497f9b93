"""A run as a stream of events, for `tail --follow`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rltui.diagnosis.snapshot import Snapshot, State
from rltui.findings import Finding


@dataclass(frozen=True)
class StepEvent:
    step: int
    total_steps: int | None
    metrics: Mapping[str, float]
    canonical: Mapping[str, str]


@dataclass(frozen=True)
class FindingEvent:
    finding: Finding
    is_root_cause: bool


@dataclass(frozen=True)
class StateEvent:
    state: State


Event = StepEvent | FindingEvent | StateEvent


def events_between(before: Snapshot, now: Snapshot) -> Iterator[Event]:
    first = before.metrics.count if now.metrics.store is before.metrics.store else 0
    for number in range(first, now.metrics.count):
        step, values = now.metrics.record(number)
        yield StepEvent(step, now.total_steps, values, now.metrics.canonical)
    told = {(finding.id, finding.severity) for finding in before.findings}
    for finding in now.findings:
        if (finding.id, finding.severity) not in told:
            yield FindingEvent(finding, finding is now.root_cause)
    if now.state != before.state:
        yield StateEvent(now.state)
