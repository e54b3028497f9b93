"""Lets a later reader of a run's log recognize the secrets that the job had, without storing them."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Iterable, Sequence

from rltui.agent.machine import processes
from rltui.agent.secrecy import known_secrets
from rltui.agent.secrecy.sealing import machine_salt
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import PLAN, RunFolder

FINGERPRINTS = "fingerprints.json"
LONGEST_SCRIPT_BYTES = 2**20

_read_processes: set[tuple[float, ...]] = set()
_read_variables: set[str] = set()


def record_fingerprints(folder: RunFolder, run: Record) -> None:
    """Of the secrets in this environment, in the run's record, and in those of its files that are on this machine."""
    known_secrets.learn_values(os.environ, run)
    staged = [os.path.join(root, name) for root, _, names in os.walk(folder.path("stage")) for name in names]
    for path in filter(os.path.isfile, (*staged, *folder.read(PLAN).get("files", ()), *run.get("temporary", ()))):
        with suppress(OSError), open(path, errors="replace") as file:
            known_secrets.learn_text(file.read(LONGEST_SCRIPT_BYTES))
    _add_to_record(folder)


def record_job_secrets(folder: RunFolder, job: Iterable[Sequence[float]]) -> None:
    before = known_secrets.knowledge_mark()
    learn_job_secrets(job)
    if known_secrets.knowledge_mark() is not before:
        with suppress(OSError):
            _add_to_record(folder)


def learn_job_secrets(job: Iterable[Sequence[float]]) -> None:
    """Only the job's own processes, given by pid and start time, know what `KEY=$(vault read ...)` came to."""
    for pid, born in job:
        if (pid, born) not in _read_processes and processes.is_alive(int(pid), born):
            _read_processes.add((pid, born))
            entries = set(processes.environment_of(int(pid))) - _read_variables
            _read_variables.update(entries)
            known_secrets.learn_values(dict(entry.partition("=")[::2] for entry in entries))


def read_fingerprints(data: bytes) -> None:
    """The file may lie beside any log, so it may be anything."""
    with suppress(ValueError, TypeError, KeyError):
        rows = json.loads(data)["fingerprints"]
        known_secrets.learn_fingerprints(
            [
                known_secrets.Fingerprint(str(salt), int(size), int(hint), str(digest))
                for salt, size, hint, digest in rows
            ]
        )


def _add_to_record(folder: RunFolder) -> None:
    if values := known_secrets.known_secrets():
        salt, earlier = machine_salt(), folder.read(FINGERPRINTS).get("fingerprints", [])
        new = (
            known_secrets.fingerprint_of(text, salt) for value in values for text in known_secrets.spellings_of(value)
        )
        folder.write(FINGERPRINTS, {"fingerprints": sorted({*map(tuple, earlier), *new})})
