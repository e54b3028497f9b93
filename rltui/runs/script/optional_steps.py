"""The steps after training that a script lets fail, as in `python upload.py || echo skipped`."""

from __future__ import annotations

import posixpath
import re

from rltui.launchfile.launchers import PYTHON
from rltui.runs.script.possible_commands import PossibleCommand, Rehearsal

_HAS_A_FALLBACK = re.compile(r"(?:\\\n|[<>]&|&>|\|(?!\|)|[^\n;|&#])*\|\|")
_IS_A_CONDITION = re.compile(r"\b(?:el)?if\s+(?:!\s+)?\Z")


def optional_programs(rehearsal: Rehearsal) -> list[str]:
    """Each as the path of a traceback's outermost frame ends. None is also run where it has to succeed."""
    optional: set[str] = set()
    needed: set[str] = set()
    for position, command in enumerate(rehearsal.commands):
        is_later = command.after_trainer and position > rehearsal.last_training
        if command.is_trainer:  # It may be behind a launcher.
            needed.update(f"/{posixpath.basename(word.text)}" for word in command.words)
        if command.is_trainer or command.after_trainer:
            (optional if is_later and _may_fail(command) else needed).update(_frame_names(command))
    return sorted(optional - needed)


def _may_fail(command: PossibleCommand) -> bool:
    text, site = command.site.source.text, command.site
    return bool(_HAS_A_FALLBACK.match(text, site.end) or _IS_A_CONDITION.search(text, 0, site.start))


def _frame_names(command: PossibleCommand) -> list[str]:
    texts = [word.text for word in command.words]
    start = next((at for at, text in enumerate(texts) if PYTHON.fullmatch(text)), None)
    if start is None:  # Such as `wandb sync`, which is Python too.
        return [f"/{command.name}"]
    for option, following in zip(texts[start + 1 :], [*texts[start + 2 :], ""], strict=False):
        if option == "-c":
            return ["<string>"]
        if option == "-m":
            return [f"/{following.replace('.', '/')}{ending}" for ending in (".py", "/__main__.py")]
        if option.endswith(".py"):
            return [f"/{posixpath.basename(option)}"]
    return ["<stdin>"]
