"""Whether a script's exit code can be 0 though its trainer crashed."""

from __future__ import annotations

import re

from rltui.launchfile.launchers import either_name
from rltui.trainers.launch_data import trainer_programs

_PIPE = re.compile(r"(?<!\|)\|(?!\|)")
_HANDS_OVER = re.compile(r"\b(?:sbatch|bash|job\s+submit)\s|\.sh\b")
"""To a script that isn't seen here."""
_CARRIES_ON = re.compile(r"\|\||(?<![&>|])&(?![&>])|\bset\s+\+\w*[eo]")
_STOPS_AT_ERRORS = re.compile(r"\bset\s+(?:-\w+\s+)*(?:-\w*e|-o\s+errexit)")
_PROGRAMS = r"python[\d.]*|torchrun|accelerate|deepspeed|srun|ray|uv"


def may_hide_failure(code: str) -> bool:
    """`code` is without comments. When in doubt it may, which only means that its log is looked at harder."""
    if _CARRIES_ON.search(code) or _HANDS_OVER.search(code) or (_PIPE.search(code) and "pipefail" not in code):
        return True
    statements = [part for part in re.split(r"[;\n]", code.replace("\\\n", " ")) if part.strip()]
    program = re.compile(rf"\b(?:{_PROGRAMS}{either_name(trainer_programs().commands)})\s")
    return not _STOPS_AT_ERRORS.search(code) and any(map(program.search, statements[:-1]))
