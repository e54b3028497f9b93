"""A rough reading of how a log ends, for when nobody is attached. The run's record supplies the patterns."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import Iterable, NamedTuple

from rltui.agent.records import Record
from rltui.agent.runfolder import RunFolder
from rltui.agent.submissions import COLOUR

READ_BYTES = 4 * 2**20
GLANCE_BYTES = 2**17
LAST_WORDS_LINES = 20
SUMMARY_LINES = 300
LONGEST_LINE = 2000
_PREFIXES = re.compile(r"(?:\([^()]*pid=[^()]*\) ?|\[rank\d+\]: ?)*")
_EXCEPTION = re.compile(r"(?:\w+\.)*\w*(?:Error|Exception)(?:\(\w+\))?(?::|$)")
# These only wrap or follow another error, which says what happened.
_WRAPPER = re.compile(r"RayTaskError|ChildFailedError|CalledProcessError|ActorDiedError|RayActorError")


class Postmortem(NamedTuple):
    step: int | None
    """The last one logged."""
    transient: bool
    """Whether the first error after that step is one that passes by itself."""
    raised: bool
    """Whether an exception is among the log's last words, which tells a crash that `| tee` hid."""


def read_ending(folder: RunFolder, run: Record) -> Postmortem:
    steps = _compiled(run["patterns"]["steps"])
    step, aftermath, raised = None, [], False
    for name in run["logs"]:
        last_step, rest = _after_last_step(_last_lines(folder.path(name)), steps)
        step = step if last_step is None else last_step
        aftermath += rest
        raised = raised or _ends_in_exception(rest)
    return Postmortem(step, bool(run["retries"]) and _begins_transiently(aftermath, run["patterns"]), raised)


def _ends_in_exception(lines: list[str]) -> bool:
    # A launcher's summary of its workers can run to many lines after the error.
    if any(_EXCEPTION.match(line) and _WRAPPER.search(line) for line in lines[-SUMMARY_LINES:]):
        return True
    raised = ignored = False
    for index, line in enumerate(lines[-SUMMARY_LINES:], start=max(0, len(lines) - SUMMARY_LINES)):
        if line.startswith("Exception ignored"):  # Python says this of clean-up code as it exits.
            ignored = True
        elif _EXCEPTION.match(line):
            raised, ignored = raised or (not ignored and index >= len(lines) - LAST_WORDS_LINES), False
    return raised


def _begins_transiently(lines: list[str], patterns: Record) -> bool:
    transient, permanent = _compiled(patterns["transient"]), _compiled(patterns["permanent"])
    for line, following in zip(lines, [*lines[1:], ""]):
        # torch puts NCCL's own reason on the next line of its message.
        reason = following if "NCCL" in line and following.startswith("nccl") else ""
        if _matches(transient, line + reason):
            return True
        if _matches(permanent, line) or (_EXCEPTION.match(line) and not _WRAPPER.search(line)):
            break
    return False


def recent_step(folder: RunFolder, run: Record) -> int | None:
    patterns = _compiled(run["patterns"]["steps"])
    found = (_after_last_step(_last_lines(folder.path(name), GLANCE_BYTES), patterns)[0] for name in run["logs"])
    return max((step for step in found if step is not None), default=None)


def _after_last_step(lines: list[str], patterns: list[re.Pattern[str]]) -> tuple[int | None, list[str]]:
    """A progress bar is redrawn as the program dies, so this goes back to where that step first appears."""
    step, start = None, 0
    for index in reversed(range(len(lines))):
        match = next(filter(None, (pattern.search(lines[index]) for pattern in patterns)), None)
        if match and step not in (None, int(match[1])):
            break
        if match:
            step, start = int(match[1]), index + 1
    return step, lines[start:]


def _last_lines(path: str, size: int = READ_BYTES) -> list[str]:
    with suppress(OSError), open(path, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - size))
        lines = COLOUR.sub("", file.read().decode(errors="replace")).splitlines()
        return [_PREFIXES.sub("", line[:LONGEST_LINE], count=1) for line in lines if line]
    return []


def _compiled(patterns: Iterable[str]) -> list[re.Pattern[str]]:
    compiled = []
    for pattern in patterns:
        with suppress(re.error):  # Syntax that this machine's older Python lacks.
            compiled.append(re.compile(pattern))
    return compiled


def _matches(patterns: Iterable[re.Pattern[str]], line: str) -> bool:
    return any(pattern.search(line) for pattern in patterns)
