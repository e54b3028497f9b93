"""Finds the last whole checkpoint that a job could resume from."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from rltui.agent.files import list_dir, read
from rltui.agent.mirror import newest_match
from rltui.agent.records import Record
from rltui.agent.runfolder import RUN, RunFolder


def latest_step(folder: str, step_glob: str | None, marker: str | None) -> int | None:
    """Where the trainer keeps a marker, a checkpoint that it doesn't name is half written."""
    if marker:
        with suppress(OSError, ValueError):
            return int(read(os.path.join(folder, marker), 0, 32))
        return None
    inner, name = os.path.split(step_glob or "")
    pattern = re.compile(re.escape(name).replace(r"\*", r"(\d{1,12})", 1))
    matches = map(pattern.fullmatch, list_dir(os.path.join(folder, inner)))
    return max((int(match[1]) for match in matches if match and match.groups()), default=None)


def latest_checkpoint(run_id: str) -> Record:
    """`{folder, step}` for one run, or nothing."""
    run = RunFolder(run_id)
    saving = run.read(RUN).get("checkpoints")
    if not saving:
        return {}
    # A name with a date in it matches earlier runs' folders too.
    since_ns = os.stat(run.path(RUN)).st_mtime_ns if saving["varies"] else 0
    folder = newest_match(saving["pattern"], since_ns)
    step = latest_step(folder, saving["step_glob"], saving["marker"]) if folder else None
    return {} if step is None else {"folder": folder, "step": step}
