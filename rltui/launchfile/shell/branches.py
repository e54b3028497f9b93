"""Decides the branches that only running could, and says what was assumed."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rltui.launchfile.launchers import either_name
from rltui.launchfile.shell import syntax
from rltui.launchfile.shell.state import Reading, Status
from rltui.launchfile.shell.text import Site

_LAUNCHES = r"python[\d.]*\s+(?!-c)|torchrun|accelerate|deepspeed|job\s+submit|uv\s+run"
_CHANGE = re.compile(r"(?:^|[\s;&|({])(?:\w+(?:\[\w*\])?\+?=|(?:source|set|shift|unset|cd|eval|bash|\.)\s)")
_USUAL_ARM = re.compile(r"\b(?:gpu|cuda|nvidia|linux|x86_64)", re.IGNORECASE)


def quoted(site: Site) -> str:
    text = re.sub(r"\s*(?:\d?>|&>)\s*(?:/dev/null|&\d)", "", " ".join(site.written[:200].replace("\\\n", " ").split()))
    text = text.rstrip("; ")
    return f"`{text[:57]}...`" if len(text) > 60 else f"`{text}`"


def holds_launch(reading: Reading, branch: syntax.Command | None) -> bool:
    launch = rf"\b(?:{_LAUNCHES}{either_name(reading.commands)})"
    return branch is not None and bool(re.search(launch, branch.site.written))


def gives_up(
    reading: Reading, branch: syntax.Command | None, functions: dict[str, syntax.Command], depth: int = 0
) -> bool:
    """Whether it ends in `exit`, itself or through a function such as `die`, without launching anything."""
    if branch is None or depth > 4 or holds_launch(reading, branch):
        return False
    if isinstance(branch, syntax.Block):
        return bool(branch.commands) and gives_up(reading, branch.commands[-1], functions, depth + 1)
    if isinstance(branch, syntax.Redirected):
        return gives_up(reading, branch.command, functions, depth + 1)
    if not isinstance(branch, syntax.Simple) or not branch.words:
        return False
    name = branch.words[0].site.written
    return name == "exit" or gives_up(reading, functions.get(name), functions, depth + 1)


def decide(
    reading: Reading,
    functions: dict[str, syntax.Command],
    status: Status,
    if_true: syntax.Command | None,
    if_false: syntax.Command | None,
    is_shown: bool = False,
) -> bool:
    """Whether to take a condition as met. `is_shown` forces the assumption on to the screen."""
    if status.doubt is None:
        return status.ok
    reading.doubts += 1
    if gives_up(reading, if_true, functions) != gives_up(reading, if_false, functions):
        return gives_up(reading, if_false, functions)
    holds = status.ok
    if reading.seeks_launch and holds_launch(reading, if_true) != holds_launch(reading, if_false):
        holds = holds_launch(reading, if_true)
    matters = any(
        branch and (holds_launch(reading, branch) or _CHANGE.search(branch.site.written))
        for branch in (if_true, if_false)
    )
    if holds != status.ok or (status.is_probe and (matters or is_shown)):
        verb = ("is true", "is false") if status.doubt.written.startswith(("[", "(", "test")) else ("succeeds", "fails")
        reading.assume(status.doubt, f"assumed {quoted(status.doubt)} {verb[not holds]}", status.unknowns)
    return holds


def likeliest_arm(
    reading: Reading, arms: Sequence[syntax.CaseArm], functions: dict[str, syntax.Command]
) -> syntax.CaseArm | None:
    """The arm of a `case` to take when its subject is unknown."""

    def merit(arm: syntax.CaseArm) -> tuple[bool, bool, bool]:
        patterns = " ".join(pattern.site.written for pattern in arm.patterns)
        is_sought = reading.seeks_launch and holds_launch(reading, arm.body)
        return is_sought, bool(_USUAL_ARM.search(patterns)), patterns == "*"

    return max((arm for arm in arms if not gives_up(reading, arm.body, functions)), key=merit, default=None)
