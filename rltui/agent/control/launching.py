"""Makes a run's folder and starts its job."""

from __future__ import annotations

import os
import shutil
import time
from contextlib import suppress
from typing import Mapping

from rltui.agent.cluster import ray_link, slurm
from rltui.agent.cluster.slurm_output import before_submission
from rltui.agent.control.folder_claims import FolderTakenError, refuse_rivals
from rltui.agent.control.retrying import objection_to_files
from rltui.agent.detaching import start_detached
from rltui.agent.disk.folders import make_private
from rltui.agent.dispatch import RefusalError
from rltui.agent.job.secret_fingerprints import record_fingerprints
from rltui.agent.machine.sampling import idle_gpus
from rltui.agent.safeguards.input_digests import fingerprint
from rltui.agent.safeguards.sent_files import clean_up, place, write_new
from rltui.agent.secrecy.known_secrets import learn_text
from rltui.agent.storage.other_runs import alone
from rltui.agent.storage.output_copy import old_content
from rltui.agent.storage.records import Record, encode_record
from rltui.agent.storage.run_folder import (
    AGENT_LOG,
    CLUSTER,
    EXIT,
    JUDGE,
    PLAN,
    PROCESS,
    RUN,
    STATE,
    RunFolder,
    new_run_id,
)

EXIT_RECORD_BYTES = 128
COPIED_FOLDERS = ("files", "stage")


def launch(run_id: str, run: Record, plan: Record, files: Mapping[str, bytes], sent: Mapping[str, bytes]) -> bool:
    """`files` go in the run's folder, and `sent` at their own paths. False if a live run has its output folder."""
    if not run["refused"] and not os.path.isdir(run["cwd"]):
        raise RefusalError(f"There is no folder {run['cwd']} to run in. Name one with --workdir.")
    folder = _new_folder(run_id)
    wanted, run = run.get("inputs"), {**run, "inputs": {}, "temporary": []}
    try:
        for name, data in {**files, PLAN: encode_record(plan)}.items():
            write_new(folder.path(name), data)
        learn_text(*(data.decode(errors="replace") for data in sent.values()))
        run = _before_start(folder, run)
        with alone():
            if not run["refused"]:
                refuse_rivals(run)
                place(folder, run, sent)
            run = _record(folder, {**run, "inputs": fingerprint(**wanted) if wanted else {}})
        _begin(folder, run)
    except FolderTakenError:
        shutil.rmtree(folder.root, ignore_errors=True)
        return False
    except (OSError, RefusalError) as error:
        clean_up(folder, run)
        raise _abandon(folder, error) from None
    except KeyboardInterrupt:
        if run["target"] == "ray" and not folder.read(CLUSTER):  # Given up during the upload.
            clean_up(folder, run)
            shutil.rmtree(folder.root, ignore_errors=True)
        raise
    return True


def launch_again(failed: RunFolder, run: Record) -> str:
    """Files may have been edited during the pause, so they are compared now."""
    if objection := objection_to_files(run):
        raise RefusalError(objection)
    folder = _new_folder(new_run_id())
    run = {**run, "attempt": run["attempt"] + 1, "relaunch_of": failed.id}
    try:
        for name in COPIED_FOLDERS:
            if os.path.isdir(failed.path(name)):
                shutil.copytree(failed.path(name), folder.path(name))
        for name in (PLAN, JUDGE):
            if os.path.exists(failed.path(name)):
                shutil.copy(failed.path(name), folder.path(name))
        run = _before_start(folder, run)
        with alone():
            refuse_rivals(run)
            run = _record(folder, run)
        _begin(folder, run)
    except (OSError, RefusalError) as error:
        raise _abandon(folder, error) from None
    clean_up(failed, {**run, "temporary": []})
    return folder.id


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


def _before_start(folder: RunFolder, run: Record) -> Record:
    """How things stand without the job. It may be slow, so no other launch waits for it."""
    record_fingerprints(folder, run)
    if run["refused"]:
        return run
    old_output = old_content(run["output"]) if run["output"] and run["may_append"] else {}
    old = {"old_output": old_output, "old_slurm_output": before_submission(run)}
    return {**run, "idle_gpus": idle_gpus(run["gpu_uuids"]), **old}


def _record(folder: RunFolder, run: Record) -> Record:
    """From here on, other launches see this run."""
    run = {**run, "started": time.time()}
    write_new(folder.path(RUN), encode_record(run))
    return run


def _begin(folder: RunFolder, run: Record) -> None:
    if run["refused"]:
        return
    for name in (*run["logs"], AGENT_LOG):
        write_new(folder.path(name), b"")
    if run["target"] == "process":
        _start_process(folder, run)
    elif run["target"] == "slurm":
        folder.write(CLUSTER, slurm.submit(folder, run))
    else:
        folder.write(CLUSTER, ray_link.submit(folder, run))
    with suppress(OSError):  # The job is running now, whatever becomes of its supervisor.
        start_detached("supervisor", folder, "first")
    if not os.path.exists(folder.path(STATE)):
        folder.write(STATE, {})


def _start_process(folder: RunFolder, run: Record) -> None:
    os.makedirs(folder.path(run["stage"]), exist_ok=True)
    write_new(folder.path(EXIT), b" " * EXIT_RECORD_BYTES)
    problem = start_detached("keeper", folder)
    if problem:
        raise RefusalError(problem)
    if not folder.read(PROCESS) and folder.size(AGENT_LOG):
        with open(folder.path(AGENT_LOG), errors="replace") as log:
            raise RefusalError(f"The job did not start: {log.read().strip().splitlines()[-1]}")
