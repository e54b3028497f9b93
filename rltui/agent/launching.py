"""Makes a run's folder and starts its job."""

from __future__ import annotations

import os
import shutil
import time
from contextlib import suppress
from typing import Iterable, Mapping

from rltui.agent import ray_link, slurm
from rltui.agent.detaching import start_detached
from rltui.agent.dispatch import RefusalError
from rltui.agent.folders import make_private
from rltui.agent.mirror import old_content
from rltui.agent.records import Record, encode_record
from rltui.agent.runfolder import AGENT_LOG, CLUSTER, EXIT, PLAN, PROCESS, RUN, STATE, RunFolder, new_run_id
from rltui.agent.sampling import idle_gpus

EXIT_RECORD_BYTES = 128
COPIED_FOLDERS = ("files", "stage")


def launch(run_id: str, run: Record, files: Mapping[str, bytes], sent: Mapping[str, bytes]) -> None:
    """`files` go in the run's folder; `sent` are new files that the job opens by their absolute paths."""
    if not run["refused"] and not os.path.isdir(run["cwd"]):
        raise RefusalError(f"There is no folder {run['cwd']} to run in. Name one with --workdir.")
    folder = _new_folder(run_id)
    try:
        for path, data in [*((folder.path(name), data) for name, data in files.items()), *sent.items()]:
            _write_new(path, data)
        _begin(folder, run)
    except (OSError, RefusalError) as error:
        remove_files(sent)
        raise _abandon(folder, error) from None
    except KeyboardInterrupt:
        if run["target"] == "ray" and not folder.read(CLUSTER):  # Given up during the upload.
            remove_files(sent)
            shutil.rmtree(folder.root, ignore_errors=True)
        raise


def launch_again(failed: RunFolder, run: Record) -> str:
    folder = _new_folder(new_run_id())
    try:
        for name in COPIED_FOLDERS:
            if os.path.isdir(failed.path(name)):
                shutil.copytree(failed.path(name), folder.path(name))
        shutil.copy(failed.path(PLAN), folder.path(PLAN))
        _begin(folder, {**run, "attempt": run["attempt"] + 1, "relaunch_of": failed.id})
    except (OSError, RefusalError) as error:
        raise _abandon(folder, error) from None
    return folder.id


def remove_files(paths: Iterable[str]) -> None:
    for path in paths:
        with suppress(OSError):
            os.unlink(path)


def _new_folder(run_id: str) -> RunFolder:
    folder = RunFolder(run_id)
    try:
        make_private(os.path.dirname(folder.root))
        os.mkdir(folder.root, 0o700)
    except OSError as error:
        raise RefusalError(_cannot_write(error, folder)) from None
    return folder


def _abandon(folder: RunFolder, error: Exception) -> RefusalError:
    shutil.rmtree(folder.root, ignore_errors=True)
    return RefusalError(_cannot_write(error, folder) if isinstance(error, OSError) else str(error))


def _cannot_write(error: OSError, folder: RunFolder) -> str:
    return f"Can't write {error.filename or folder.root}: {error.strerror}. Nothing was started."


def _write_new(path: str, data: bytes) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(data)


def _begin(folder: RunFolder, run: Record) -> None:
    run = {**run, "started": time.time()}
    if run["refused"]:
        _write_new(folder.path(RUN), encode_record(run))
        return
    run["idle_gpus"] = idle_gpus(run["gpu_uuids"])
    run["old_output"] = old_content(run["output"]) if run["output"] and run["may_append"] else {}
    _write_new(folder.path(RUN), encode_record(run))
    for name in (*run["logs"], AGENT_LOG):
        _write_new(folder.path(name), b"")
    if run["target"] == "process":
        _start_process(folder, run)
    elif run["target"] == "slurm":
        folder.write(CLUSTER, slurm.submit(folder.path(run["stage"], run["command"][0]), run))
    else:
        folder.write(CLUSTER, ray_link.submit(folder.id, run))
    with suppress(OSError):  # The job is running now, whatever becomes of its supervisor.
        start_detached("supervisor", folder, "first")
    if not os.path.exists(folder.path(STATE)):
        folder.write(STATE, {})


def _start_process(folder: RunFolder, run: Record) -> None:
    os.makedirs(folder.path(run["stage"]), exist_ok=True)
    _write_new(folder.path(EXIT), b" " * EXIT_RECORD_BYTES)
    problem = start_detached("keeper", folder)
    if problem:
        raise RefusalError(problem)
    if not folder.read(PROCESS) and folder.size(AGENT_LOG):
        with open(folder.path(AGENT_LOG), errors="replace") as log:
            raise RefusalError(f"The job did not start: {log.read().strip().splitlines()[-1]}")
