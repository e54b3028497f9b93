"""What earlier runs measured: their peak GPU memory and their real lengths."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from rltui.agent.records import read_record, write_record
from rltui.store.folders import state_folder
from rltui.workload.estimate import MeasuredPeak
from rltui.workload.roles import RealLengths

PEAKS_USED = 5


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


def record_measurement(measurement: Measurement) -> None:
    # One file a run, so that two monitors never write over each other's.
    write_record(str(_folder() / f"{measurement.run_id}.json"), asdict(measurement))


def measured_peaks(trainer: str, model: str, gpu: str) -> tuple[MeasuredPeak, ...]:
    """The latest few, newest first."""
    return tuple(past.peak for past in _history(trainer, model) if past.peak and past.gpu == gpu)[:PEAKS_USED]


def real_lengths(trainer: str, model: str, data: Sequence[str]) -> RealLengths | None:
    """From the latest run of this model on this data."""
    return next((past.lengths for past in _history(trainer, model) if past.lengths and past.data == tuple(data)), None)


def _folder() -> Path:
    return state_folder() / "peaks"


def _history(trainer: str, model: str) -> list[Measurement]:
    alike = (past for past in _all() if (past.trainer, past.model) == (trainer, model))
    return sorted(alike, key=lambda past: past.ended, reverse=True)


def _all() -> Iterator[Measurement]:
    for path in _folder().glob("*.json"):
        record = read_record(str(path))
        with suppress(KeyError, TypeError):
            record["data"] = tuple(record["data"])
            record["peak"] = record["peak"] and MeasuredPeak(**record["peak"])
            record["lengths"] = record["lengths"] and RealLengths(**record["lengths"])
            yield Measurement(**record)
