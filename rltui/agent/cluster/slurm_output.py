"""Copies what a Slurm job's present attempt wrote, out of files that earlier jobs and attempts may have written to."""

from __future__ import annotations

import mmap
import os
import re
import shutil
from contextlib import suppress
from typing import Mapping

from rltui.agent.storage.output_copy import Mirror, newest_match, old_content
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import ERROR_LOG, REDIRECTED_LOG, RunFolder

STARTS = "slurm-starts"
"""A file of the run, with a line for each attempt: its number, and the sizes of its output and error files."""
STARTS_VARIABLE = "RLTUI_STARTS"
EARLIER_ATTEMPTS = "Its log is that of the last attempt. Earlier ones are beside it, as attempt-1-log and so on."
NOTE_THE_START = (
    '[ -n "$SLURM_ARRAY_TASK_ID" ] || (echo ${SLURM_RESTART_COUNT:-0} $(stat -Lc %s /proc/$$/fd/[12])'
    f' >>"${STARTS_VARIABLE}") 2>/dev/null; unset {STARTS_VARIABLE}'
)


def before_submission(run: Record) -> Record:
    """Where the output files end now, for a job that starts sooner than Slurm can be asked about it."""
    paths = (run.get("slurm") or {}).get("outputs", ())
    return {path: old_content(re.sub(r"[*?[]", r"[\g<0>]", path)) for path in paths if "%" not in path}


class SlurmOutput:
    """The run's logs hold one attempt. When the next begins they are set aside, and whoever reads them starts afresh.

    A batch script of rltui's says exactly where each attempt begins. For any other, and on a node that can't see the
    run's folder, it is where the files ended when the job was last seen to wait.
    """

    def __init__(self, folder: RunFolder, run: Record, since_ns: int, mirrored: Record) -> None:
        self._folder, self._run, self._since_ns, self._mirrored = folder, run, since_ns, mirrored

    def catch_up(self, job: Record, patterns: Mapping[str, str]) -> None:
        """`patterns` give the job's file for each of the run's logs."""
        starts = self._starts()
        # Slurm counts a restart as soon as it requeues the job, while the old attempt is still writing.
        has_begun = job["phase"] != "pending" and job["state"] != "COMPLETING"
        begun = [*starts, *([job.get("restarts", 0)] if has_begun else [])]
        for name, pattern in patterns.items():
            progress = self._mirrored.setdefault(name, {})
            copied = progress.get("attempt", 0 if "path" in progress else -1)
            attempt = max([copied, *begun])
            if attempt < 0:
                continue
            exact = starts[attempt][name == ERROR_LOG] if attempt in starts and name != REDIRECTED_LOG else None
            if attempt > copied or exact not in (None, progress.get("exact")):
                self._start_afresh(name, copied if 0 <= copied < attempt else None)
                progress.clear()
                progress.update(attempt=attempt, exact=exact, old=self._old(job, attempt, name, pattern, exact))
            old = progress.get("old") or {}
            since_ns = max(self._since_ns, old.get("modified_ns", -1) + 1)
            Mirror(pattern, self._folder.path(name), since_ns, progress, old).catch_up()

    def _old(self, job: Record, attempt: int, name: str, pattern: str, exact: int | None) -> Record:
        """What to skip, in the form of `old_content`."""
        if exact is not None:
            return old_content(pattern, exact)
        waited = job.get("waited", {})
        if waited.get("attempt") == attempt and name in waited["files"]:
            seen: Record = waited["files"][name]
        elif attempt:
            seen = old_content(pattern, _after_interruption(pattern, job["id"], attempt))
        elif name == REDIRECTED_LOG:
            seen = self._run["old_output"]
        else:
            seen = self._run.get("old_slurm_output", {}).get(newest_match(pattern, 0), {})
        # A file that is rewritten may begin just as it did before.
        appends = self._run["may_append"] if name == REDIRECTED_LOG else job.get("appends")
        return seen if appends or not seen else {**seen, "size": 0, "checksum": 0}

    def _starts(self) -> dict[int, tuple[int, int]]:
        with suppress(OSError), open(self._folder.path(STARTS)) as file:
            lines = re.findall(r"^(\d+) (\d+) (\d+)\n", file.read(), re.MULTILINE)
            return {int(attempt): (int(output), int(errors)) for attempt, output, errors in lines}
        return {}

    def _start_afresh(self, name: str, keep_as: int | None) -> None:
        path = self._folder.path(name)
        if self._folder.size(name):
            if keep_as is not None:
                with suppress(OSError):
                    shutil.copy(path, self._folder.path(f"attempt-{keep_as + 1}-{name}"))
            with suppress(OSError):
                os.truncate(path, 0)


def _after_interruption(pattern: str, job_id: str, count: int) -> int:
    """For a requeue that nobody saw: the end of the line in which Slurm said, for that time, that it ended the job."""
    line = re.compile(rb"\*\*\* JOB %s ON \S+ CANCELLED AT [^\n]*\n" % re.escape(job_id.encode()))
    with suppress(OSError, ValueError), open(newest_match(pattern, 0) or "", "rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return [0, *(match.end() for match in line.finditer(data))][: count + 1][-1]
    return 0
