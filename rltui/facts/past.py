"""What earlier runs, and published runs on well-known datasets, say about this one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from json import loads
from pathlib import Path
from typing import Any

from rltui.agent.storage.records import Record
from rltui.findings import InputError
from rltui.hosts.host import Host
from rltui.store.peaks import Measurement, measurements
from rltui.workload.roles import RealLengths

# Models that think before they answer write many times more than the table's runs did.
_REASONS_AT_LENGTH = re.compile(r"r1|qwq|qwen3|think|reason|deepscaler|nemotron|gpt-oss|magistral", re.IGNORECASE)
# What may follow a dataset's name: a split's file, as the trainers' scripts or the hub name it, or an extension.
_AFTER_THE_NAME = re.compile(r"(/main)?/(train|test)(-[\d*]+(-of-\d+)?)?\.\w+$|(_train)?\.(parquet|jsonl?)$|/+$")


@dataclass(frozen=True)
class PastQuestion:
    trainer: str
    model: str


@dataclass(frozen=True)
class Past:
    question: PastQuestion
    runs: tuple[Measurement, ...]
    """Of this trainer and model, newest first. `planning.earlier_runs` decides what each shows about a launch."""
    memo: dict[tuple[object, ...], Any] = field(default_factory=dict, compare=False)
    """What was worked out about them, kept from one edit to the next."""


def recall(question: PastQuestion, host: Host) -> Past:
    readers = {host.name: partial(_plan_of, host)} if host.name else {}
    return Past(question, tuple(measurements(question.trainer, question.model, readers)))


def _plan_of(host: Host, run_id: str) -> Record:
    try:
        return dict(host.call("control.status.description", run_id=run_id)["plan"])
    except InputError:  # Its folder was deleted.
        return {}


def typical_lengths(data: Sequence[str], model: str) -> RealLengths | None:
    """From the table, when every file's path names a well-known dataset. A mixture gets the longest of each."""
    entries = [_dataset_at(path) for path in data]
    known = list(filter(None, entries))
    if not known or len(known) < len(entries):
        return None
    names = ("prompt_mean", "prompt_max", *(() if _REASONS_AT_LENGTH.search(model) else ("response_mean",)))
    longest = {name: max(entry[name] for entry in known) for name in names if all(name in entry for entry in known)}
    source = "typical of " + " and ".join(dict.fromkeys(entry["name"] for entry in known))
    return RealLengths(source, **longest, typical=True)


def _dataset_at(path: str) -> dict[str, Any] | None:
    """Only the last name counts, and only whole: `gsm8k_tools` and `math/own.parquet` are other data."""
    name = _AFTER_THE_NAME.sub("", path, count=1).rpartition("/")[2]
    return next((entry for entry in _datasets() if re.fullmatch(entry["pattern"], name, re.IGNORECASE)), None)


@cache
def _datasets() -> list[dict[str, Any]]:
    entries: list[dict[str, Any]] = loads(Path(__file__).with_name("dataset_lengths.json").read_bytes())["datasets"]
    return entries
