"""How a launch can be made to go on from a checkpoint."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping

from rltui.findings import Fix, TextEdit
from rltui.workload.needs import CheckpointNeed

CHECKPOINT = "{checkpoint}"


def resumes_by_itself(need: CheckpointNeed, values: Mapping[str, object]) -> bool:
    """From the latest checkpoint, which one that is told a certain checkpoint doesn't."""
    told = (values.get(key) for key, value in need.resume_with.items() if value == CHECKPOINT)
    return need.resumes == "automatically" and not any(isinstance(value, str) for value in told)


def checkpoint_path(path: str, folder: str, written_as: str) -> str:
    """A path inside `folder`, with that folder spelled as the launch spells it."""
    inside = posixpath.relpath(path, folder)
    return written_as if inside == "." else posixpath.join(written_as, inside)


def resume_fix(need: CheckpointNeed, path: str, step: int) -> Fix:
    code = need.resume_code
    settings = {
        key: value.replace(CHECKPOINT, path) if isinstance(value, str) else value
        for key, value in need.resume_with.items()
    }
    edits = (TextEdit(code.file, code.offset, code.offset, code.text),) if code else ()
    return Fix(f"Resume from step {step}", set=settings, edits=edits)
