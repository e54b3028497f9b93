"""The files that a launch puts outside its run's folder. They go when the last run that uses them ends."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Mapping

from rltui.agent.dispatch import RefusalError
from rltui.agent.safeguards.input_digests import digest, digest_of
from rltui.agent.storage.other_runs import alone, unfinished_runs
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import RUN, RunFolder

RELEASED = "released"


def write_new(path: str, data: bytes, mode: int = 0o600) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        file.write(data)


def place(folder: RunFolder, run: Record, sent: Mapping[str, bytes]) -> None:
    """Call it `alone`. It notes in `run` what is to be removed. No file that is there is ever replaced."""
    shared, shared_folders = _held_by_others(folder) if sent else (set(), set())
    run["temporary"], run["made_folders"] = [], []
    for path, data in sent.items():
        present = digest_of(path)
        if present not in (None, digest(data)):
            raise RefusalError(f"{path} has just changed. Nothing was started.")
        if present is None or path in shared:
            parents = map(str, PurePosixPath(path).parents)
            run["made_folders"] += [each for each in parents if each in shared_folders or not os.path.exists(each)]
            run["temporary"].append(path)
        if present is None:
            write_new(path, data, 0o700 if data.startswith(b"#!") or path.endswith(".sh") else 0o600)
    if run.get("sent_to") and run["temporary"]:
        names = ", ".join(os.path.relpath(path, run["cwd"]) for path in run["temporary"])
        run["notes"] = [f"Sent to {run['sent_to']} for the length of the run: {names}."]


def clean_up(folder: RunFolder, run: Record) -> None:
    """For a run that has ended with no successor."""
    if run.get("stage_has_secret"):
        shutil.rmtree(folder.path("stage"), ignore_errors=True)
    if not run.get("temporary"):
        return
    with alone():
        with suppress(OSError), open(folder.path(RELEASED), "a"):
            pass
        shared, _ = _held_by_others(folder)
        for path in set(run["temporary"]) - shared:
            as_sent = run.get("inputs", {}).get(path)
            if as_sent in (None, digest_of(path)):  # One that somebody has edited is theirs now.
                with suppress(OSError):
                    os.unlink(path)
        for made in sorted(run.get("made_folders", ()), reverse=True):
            with suppress(OSError):
                os.rmdir(made)


def _held_by_others(folder: RunFolder) -> tuple[set[str], set[str]]:
    """Their files, and the folders made for them. The attempt that a retry follows has handed its own over."""
    others = [(other, run) for other, run in unfinished_runs() if other.id != folder.id]
    handed_over = {run["relaunch_of"] for run in (folder.read(RUN), *(run for _, run in others)) if run.get("attempt")}
    runs = [run for other, run in others if other.id not in handed_over and not os.path.exists(other.path(RELEASED))]
    files = {path for run in runs for path in run.get("temporary", ())}
    return files, {path for run in runs for path in run.get("made_folders", ())}
