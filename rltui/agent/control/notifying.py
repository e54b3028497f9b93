"""Runs the user's own command when a run fails, finishes or stalls."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from contextlib import suppress
from typing import IO

from rltui.agent.secrecy.known_secrets import mask_secrets
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import LOG, RunFolder

PATIENCE_SECONDS = 60
LAST_OUTPUT_SECONDS = 2


def notify(folder: RunFolder, run: Record, event: str, message: str) -> str | None:
    """What went wrong with the command, if anything did."""
    if not run["notify_command"]:
        return None
    name, message = mask_secrets(run["name"]), mask_secrets(message)
    details = {"EVENT": event, "RUN": folder.id, "NAME": name, "MESSAGE": message, "LOG": folder.path(LOG)}
    environment = {**os.environ, **{f"RLTUI_{name}": text for name, text in details.items()}}
    # The command may hold a webhook's secret, so the shell gets it from the environment, not as an argument.
    environment["RLTUI_NOTIFY"] = run["notify_command"]
    try:
        command = subprocess.Popen(
            ["bash", "-c", 'eval "$RLTUI_NOTIFY"'],
            cwd=run["cwd"] if os.path.isdir(run["cwd"]) else "/",
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        return f"could not be started: {error.strerror}"
    copying = threading.Thread(target=_copy_masked, args=(command.stdout,), daemon=True)
    copying.start()
    try:
        problem = f"exited with code {command.returncode}" if command.wait(PATIENCE_SECONDS) else None
    except subprocess.TimeoutExpired:
        os.killpg(command.pid, signal.SIGKILL)
        command.wait()
        problem = f"took over {PATIENCE_SECONDS} s"
    copying.join(LAST_OUTPUT_SECONDS)  # What it sent to the background may hold the pipe for much longer.
    return problem


def _copy_masked(output: IO[bytes]) -> None:
    """To the supervisor's log. A failing `curl` prints the address that it was given."""
    with output:
        for line in output:
            with suppress(OSError):
                os.write(2, os.fsencode(mask_secrets(os.fsdecode(line))))
