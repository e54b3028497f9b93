"""Talks to Ray's Jobs API. It is a process of its own, because Ray is large and may be in another Python."""

from __future__ import annotations

import json
import os
import re
import sys
import threading
import time
from contextlib import suppress
from typing import Any, Callable

from rltui.agent.cluster.ray_access import UnreachableError, accepted_headers
from rltui.agent.cluster.ray_cluster import describe_cluster
from rltui.agent.cluster.ray_credentials import HANDED_ON
from rltui.agent.cluster.ray_log import LogCopy
from rltui.agent.cluster.ray_upload import Upload, missed_in
from rltui.agent.dispatch import RefusalError
from rltui.agent.storage.records import Record, write_record

POLL_SECONDS = 1.0
CLUSTER_SECONDS = 10.0
SETTLING_POLLS = 15
STOP_POLL_SECONDS = 0.2
RAYS_STOP_WAIT_SECONDS = 3
PHASES = {"PENDING": "pending", "RUNNING": "running"}


def main(action: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    request = json.loads(sys.stdin.readline())
    actions: dict[str, Callable[..., Record]] = {"submit": submit, "stop": stop, "find": find, "follow": follow}
    try:
        answer = actions[action](**request)
    except Exception as error:  # Ray's clients raise many types, which differ between releases.
        answer = {"problem": explain(error, request["job"]), "unreachable": isinstance(error, UnreachableError)}
    answers.write(json.dumps(answer))
    answers.flush()
    os._exit(0)  # A thread may still be waiting on the log stream.


def explain(error: Exception, job: Record) -> str:
    text, address = str(error), job["where"]
    if isinstance(error, RefusalError):
        return text
    if type(error).__name__ == "AuthenticationError" or re.search(r"status code 40[13]\b", text):
        return f"Ray at {address} doesn't let this token do that. Set RAY_AUTH_TOKEN to the cluster's."
    if isinstance(error, OSError) and "onnect" in text:
        return f"Can't reach Ray at {address}. Give its dashboard's URL, usually on port 8265."
    if _is_missing(error):
        return f"Ray at {address} has no job {job['id']}. See ray job list."
    return f"Ray at {address}: {' '.join(text.split())[:300] or type(error).__name__}"


def _is_missing(error: Exception) -> bool:
    return "status code 404" in str(error) and "does not exist" in str(error)


def _client(job: Record) -> Any:
    headers = accepted_headers(job["where"], json.loads(os.environ[HANDED_ON]))
    from ray.job_submission import JobSubmissionClient

    return JobSubmissionClient(job["where"], headers=headers)


def submit(job: Record, entrypoint: str, variables: dict[str, str], name: str, **files: Any) -> Record:
    client, upload = _client(job), Upload(**files)
    os.environ["RAY_RUNTIME_ENV_IGNORE_GITIGNORE"] = "1"
    runtime_env = {"working_dir": files["root"], "excludes": upload.excludes}
    client._upload_working_dir_if_needed(runtime_env)  # Beforehand, so that the job doesn't carry the excludes.
    client.submit_job(
        entrypoint=entrypoint,
        submission_id=job["id"],
        runtime_env={"working_dir": runtime_env["working_dir"], "env_vars": variables},
        metadata={"name": name},
    )
    return {key: getattr(upload, key) for key in ("ignored", "though_ignored", "too_large", "unused_secrets")}


def stop(job: Record, seconds: float) -> Record:
    """Ray only takes note of the request, so this waits for the end. `allowed` is the time from SIGTERM to SIGKILL."""
    client = _client(job)
    details = client.get_job_info(job["id"])
    was_running = details.status.value in PHASES
    variables = (details.runtime_env or {}).get("env_vars") or {}
    allowed = str(variables.get("RAY_JOB_STOP_WAIT_TIME_S", RAYS_STOP_WAIT_SECONDS))
    deadline = time.monotonic() + seconds
    while client.get_job_status(job["id"]).value in PHASES:
        if time.monotonic() > deadline:
            raise RefusalError(f"Ray job {job['id']} was told to stop, and has not ended yet. See ray job status.")
        client.stop_job(job["id"])  # Again, since a job that is still being set up has nothing to take it.
        time.sleep(STOP_POLL_SECONDS)
    return {"was_running": was_running, "allowed": int(allowed) if allowed.isdecimal() else None}


def find(job: Record) -> Record:
    client = _client(job)
    found = [client.get_job_info(job["id"])] if job["id"] else client.list_jobs()
    submitted = [details for details in found if details.submission_id]
    if not submitted:
        raise RefusalError(f"Ray at {job['where']} has no submitted job to show. Tail its session folder instead.")
    return {"id": max(submitted, key=lambda details: details.start_time or 0).submission_id}


def follow(job: Record, record: str, log: str | None) -> Record:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    copy = LogCopy(lambda: _client(job), job["id"], log) if log else None
    if copy:
        threading.Thread(target=copy.keep_streaming, daemon=True).start()
    client, polls, described = None, 0, 0.0
    while job["phase"] != "ended":
        time.sleep(POLL_SECONDS if polls else 0)
        polls += 1
        try:
            client = client or _client(job)
            details = client.get_job_info(job["id"])
        except Exception as error:
            client = None  # The cluster may come back with another token.
            gone = {"state": "UNKNOWN", "phase": "ended", "code": None, "reason": explain(error, job)}
            job = {**job, **gone} if _is_missing(error) else {**job, "problem": explain(error, job)}
        else:
            job = {**job, **_standing(details), "problem": None}
            if job["phase"] == "ended":
                job.update(actors=[], waiting=None, problem=copy and copy.finish(details.message))
                job = _with_missed_files(job, details.message or "")
            elif polls < SETTLING_POLLS or time.monotonic() - described > CLUSTER_SECONDS:
                described = time.monotonic()
                with suppress(Exception):  # Some hosted clusters offer the Jobs API alone.
                    job.update(describe_cluster(job["where"], client._headers, details.job_id))
        while not write_record(record, job) and job["phase"] == "ended":
            time.sleep(POLL_SECONDS)
    return {}


def _with_missed_files(job: Record, last_words: str) -> Record:
    """Ray's message for a failed job ends in the last lines of its log."""
    if not job["failed"] or not (missed := missed_in(last_words, job.get("ignored", ()))):
        return job
    note = (
        f"It missed {', '.join(missed)}, which .gitignore or .rayignore kept out of the upload. Name the file in the "
        "script to send it all the same, or put it where the nodes can see it."
    )
    return {**job, "notes": [note, *job.get("notes", ())]}


def _exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def _standing(details: Any) -> Record:
    state = details.status.value
    reason = (details.message or "").partition(" last available logs")[0].partition("\n")[0].rstrip(",") or None
    if state in PHASES:
        return {"state": state, "phase": PHASES[state], "reason": reason if state == "PENDING" else None}
    code = 0 if state == "SUCCEEDED" else getattr(details, "driver_exit_code", None) or None
    return {
        "state": state,
        "phase": "ended",
        "reason": reason if state == "FAILED" else None,
        "code": code,
        "time": details.end_time and details.end_time / 1000,
        "failed": state == "FAILED",
        "cancelled": state == "STOPPED",
    }
