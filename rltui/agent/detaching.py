"""Starts the agent's own programs, so that no terminal or connection can take them down."""

from __future__ import annotations

import os
import subprocess
import sys
from typing import Any, Sequence

from rltui.agent.storage.run_folder import AGENT_LOG, RunFolder

# The package goes first on the path for one import only, so that it can't shadow the interpreter's own libraries.
_BOOT = (
    "import importlib, sys; _, root, module, *arguments = sys.argv; sys.path[0] = root; import rltui.agent; "
    "sys.path.append(sys.path.pop(0)); importlib.import_module('rltui.agent.' + module).main(*arguments)"
)


def agent_command(module: str, *arguments: str, python: str = sys.executable) -> Sequence[str]:
    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    return [python, "-c", _BOOT, root, module, *arguments]


def start_detached(module: str, folder: RunFolder, *arguments: str, **options: Any) -> str:
    """Returns once the program calls `announce`, with the problem that it announced, if any."""
    with open(folder.path(AGENT_LOG), "ab") as log:
        started = subprocess.run(
            agent_command(module, folder.id, *arguments),
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
            check=False,
            **options,
        )
    return os.fsdecode(started.stdout)


def leave_parent() -> None:
    """The second fork: the program is now nobody's child, and can never acquire a terminal."""
    if os.fork():
        os._exit(0)


def announce(problem: str = "") -> None:
    os.write(1, os.fsencode(problem))
    os.dup2(2, 1)
