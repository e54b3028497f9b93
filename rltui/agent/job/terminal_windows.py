"""Finds the trainer that a script started inside tmux or screen, among the windows that are the user's own.

The server, not the script, is the parent of both. So a window counts only if it opened while the script ran, and runs
a program that the script's own tmux or screen command names.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import lru_cache
from typing import Iterable

from rltui.agent.disk.files import list_dir
from rltui.agent.machine import processes
from rltui.agent.machine.processes import SECOND, Process, Table
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import RunFolder

OPENING_SECONDS = 0.3
"""screen opens the window after its command has returned."""
START_UP_SECONDS = 60
_SHELL = re.compile(r"-?(?:ba|da|z|k|fi|t?c)?sh")
_TERMINAL_COMMAND = re.compile(r"""^[^#\n]*?\b(?:tmux|screen)\s(?:"[^"]*"|'[^']*'|[^\n])*""", re.MULTILINE)
_HELPER = re.compile(r"serv|board|jupyter|mlflow|monitor|watch", re.IGNORECASE)


def may_hand_over(folder: RunFolder) -> bool:
    return bool(_terminal_commands(folder.root))


def trainers_in(windows: Iterable[Process], folder: RunFolder, run: Record, started: Record, table: Table) -> set[int]:
    """With the commands that wrap them, and their children. `started` is the keeper's record."""
    began, ended = started["job"][1], started.get("script_ended")
    is_running = processes.is_alive(*started["job"])
    if began is None or (ended is None and not is_running):
        return set()
    last = began + START_UP_SECONDS * SECOND if ended is None else ended + OPENING_SECONDS * SECOND
    opened = sorted((one for one in windows if began <= one.born <= last), key=lambda one: (one.born, one.pid))
    found = [(one, trainer) for one in opened if (trainer := _trainer(one, folder, run, table))]
    # Over a script's long life, the user may well have opened a window and started the same program by hand.
    if ended is None or ended - began > START_UP_SECONDS * SECOND:
        found = found[:1]
    return {pid for _, trainer in found for pid in trainer}


def _trainer(window: Process, folder: RunFolder, run: Record, table: Table) -> set[int]:
    commands, tops = _terminal_commands(folder.root), set()
    for pid in processes.with_descendants([window.pid], table):
        target = _target(processes.command_line(pid))
        if target and re.search(rf"(?<![\w.-]){re.escape(target)}(?![\w.-])", commands) and _trains(target, run):
            top = table[pid]
            while top.pid != window.pid and not _is_interactive(table[top.parent]):
                top = table[top.parent]
            if top.born <= window.born + START_UP_SECONDS * SECOND:
                tops.add(top.pid)
    return processes.with_descendants(tops, table)


def _trains(target: str, run: Record) -> bool:
    program = run.get("program")
    return target == program or (not _HELPER.search(target) and (program is None or "train" in target))


def _target(words: list[str]) -> str | None:
    """The script or module that a Python or a shell runs."""
    name = os.path.basename(words[0]) if words else ""
    if not (name.startswith("python") or _SHELL.fullmatch(name)):
        return None
    for before, word in zip(words, words[1:]):
        if not word.startswith("-"):
            is_program = before == "-m" or (before != "-c" and word.endswith((".py", ".sh")))
            return os.path.basename(word) if is_program else None
    return None


def _is_interactive(process: Process) -> bool:
    name, *arguments = processes.command_line(process.pid) or [""]
    return bool(_SHELL.fullmatch(os.path.basename(name))) and all(word[:1] in ("", "-") for word in arguments)


@lru_cache(maxsize=64)
def _terminal_commands(root: str) -> str:
    """The script's tmux and screen commands, and the assignments of the variables in them."""
    text = ""
    for name in list_dir(os.path.join(root, "files")):
        with suppress(OSError), open(os.path.join(root, "files", name), errors="replace") as file:
            text += file.read().replace("\\\n", " ") + "\n"
    commands = "\n".join(_TERMINAL_COMMAND.findall(text))
    for name in set(re.findall(r"\$\{?(\w+)", commands)):
        commands += "\n" + "\n".join(re.findall(rf"""\b{name}\+?=(?:"[^"]*"|'[^']*'|\([^)]*\)|\S*)""", text))
    return commands
