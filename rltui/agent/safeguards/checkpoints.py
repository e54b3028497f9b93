"""Finds the last whole checkpoint that a job could resume from."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from typing import Sequence

from rltui.agent.disk.files import list_dir, read
from rltui.agent.storage.output_copy import newest_match
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import RUN, RunFolder


def latest_step(folder: str, step_glob: str | None, marker: str | None, whole_with: Sequence[str] = ()) -> int | None:
    """Where the trainer keeps a marker, a checkpoint that it doesn't name is half written."""
    saved = saved_checkpoints(folder, step_glob)
    if marker:
        named = _marked_step(os.path.join(folder, marker))
        if not step_glob:
            return named
        saved = {step: path for step, path in saved.items() if step == named}
    newest_first = sorted(saved, reverse=True)
    return next((step for step in newest_first if all(_is_whole(saved[step], name) for name in whole_with)), None)


def latest_checkpoint(run_id: str) -> Record:
    """`{folder, step, path}` for one run, and `cut_off` if a later one is half written and no marker hides it."""
    run = RunFolder(run_id)
    saving = run.read(RUN).get("checkpoints")
    if not saving:
        return {}
    # A name with a date in it matches earlier runs' folders too.
    since_ns = os.stat(run.path(RUN)).st_mtime_ns if saving["varies"] else 0
    folder = newest_match(saving["pattern"], since_ns)
    if folder is None:
        return {}
    step = latest_step(folder, saving["step_glob"], saving["marker"], saving.get("whole_with", ()))
    if step is None:
        return {}
    saved = saved_checkpoints(folder, saving["step_glob"])
    cut_off = saved[max(saved)] if max(saved, default=0) > step and not saving["marker"] else None
    return {"folder": folder, "step": step, "path": saved.get(step, folder), "cut_off": cut_off}


def saved_checkpoints(folder: str, step_glob: str | None) -> dict[int, str]:
    inner, name = os.path.split(step_glob or "")
    pattern = re.compile(re.escape(name).replace(r"\*", r"(\d{1,12})", 1))
    matches = map(pattern.fullmatch, list_dir(os.path.join(folder, inner)))
    return {int(match[1]): os.path.join(folder, inner, match[0]) for match in matches if match and match.groups()}


def _marked_step(marker: str) -> int | None:
    with suppress(OSError):
        text = read(marker, 0, 8192)
        number = re.search(rb'"global_step": *(\d{1,12})', text) or re.search(rb"(\d{1,12})\D*$", text)
        return int(number[1]) if number else None
    return None


def _is_whole(checkpoint: str, name: str) -> bool:
    path = os.path.join(checkpoint, name)
    try:
        if name.endswith(".json"):
            json.loads(read(path))
        return os.path.isdir(path) or os.path.getsize(path) > 0
    except (OSError, ValueError):
        return False
