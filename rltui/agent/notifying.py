"""Runs the user's own command when a run fails, finishes or stalls."""

from __future__ import annotations

import os
import signal
import subprocess
from contextlib import suppress

from rltui.agent.records import Record
from rltui.agent.runfolder import LOG, RunFolder

PATIENCE_SECONDS = 60


def notify(folder: RunFolder, run: Record, event: str, message: str) -> None:
    if not run["notify_command"]:
        return
    details = {"EVENT": event, "RUN": folder.id, "NAME": run["name"], "MESSAGE": message, "LOG": folder.path(LOG)}
    environment = {**os.environ, **{f"RLTUI_{name}": text for name, text in details.items()}}
    # The command may hold a webhook's secret, so the shell gets it from the environment, not as an argument.
    environment["RLTUI_NOTIFY"] = run["notify_command"]
    with suppress(OSError), subprocess.Popen(
        ["bash", "-c", 'eval "$RLTUI_NOTIFY"'],
        cwd=run["cwd"] if os.path.isdir(run["cwd"]) else "/",
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=2,
        start_new_session=True,
    ) as command:
        try:
            command.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(command.pid, signal.SIGKILL)
