"""Reaches a Ray cluster through `ray_jobs`, run in whichever Python on this machine has Ray."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from typing import Any, Mapping, Sequence

from rltui.agent.cluster.ray_access import UnreachableError
from rltui.agent.cluster.ray_credentials import HANDED_ON, Credentials, own_credentials
from rltui.agent.cluster.ray_start import STOP_WAIT, inherited_variables, job_start, secret_files
from rltui.agent.detaching import agent_command
from rltui.agent.dispatch import RefusalError
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import RunFolder

UPLOAD_SECONDS = 900
ANSWER_SECONDS = 60


def queued(job_id: str, address: str, client: Record | None = None) -> Record:
    """`client` may name a `python` that has Ray, and where the token is: see `own_credentials`."""
    return {
        "kind": "ray",
        "id": job_id,
        "where": address,
        "client": client or {},
        "state": "PENDING",
        "phase": "pending",
    }


def submit(folder: RunFolder, run: Record) -> Record:
    job, submission = queued(f"rltui-{folder.id}", run["ray"], run["ray_client"]), run["ray_submission"]
    files = {"root": run["cwd"], "used": submission["used"], "inputs": submission["inputs"]}
    upload = _ask("submit", job, UPLOAD_SECONDS, **job_start(folder, run), **files, name=run["name"])
    return {**job, "ignored": upload["ignored"], "notes": _what_was_sent(run, upload)}


def _what_was_sent(run: Record, upload: Record) -> list[str]:
    """As one note, since each takes a row of the monitor."""
    sent = {
        "from your environment": sorted(inherited_variables(run).keys() - run["variables"].keys()),
        "until the job ends": secret_files(run),
        "though ignored": upload["though_ignored"],
    }
    kept = {
        "ignored, and too large": upload["too_large"],
        "not sourced, and may hold secrets": upload["unused_secrets"],
    }
    lists = {"Sent to Ray": _listed(sent), "Not sent": _listed(kept)}
    note = " ".join(f"{heading}: {names}." for heading, names in lists.items() if names)
    return [note] if note else []


def _listed(groups: Mapping[str, Sequence[str]]) -> str:
    return "; ".join(f"{', '.join(names)} ({why})" for why, names in groups.items() if names)


def cancel(job: Record, grace_seconds: float | None = None, credentials: Sequence[Credentials] = ()) -> str | None:
    """Returns once the job is over, with a name for it; with None if it was over already."""
    patience = ANSWER_SECONDS + (grace_seconds or 0)
    answer = _ask("stop", job, patience + ANSWER_SECONDS, credentials, seconds=patience)
    name, allowed = f"Ray job {job['id']}", answer["allowed"]
    if grace_seconds and allowed is not None and allowed < grace_seconds:
        name += f", which Ray gave only {allowed} s: that is fixed at submission, by {STOP_WAIT}"
    return name if answer["was_running"] else None


def look_up(address: str, job_id: str | None) -> Record:
    """The named job, or else the cluster's latest."""
    found: Record = _ask("find", queued(job_id or "", address), ANSWER_SECONDS)
    return queued(found["id"], address)


def start_following(
    job: Record, record: str, log: str | None, credentials: Sequence[Credentials] = ()
) -> subprocess.Popen[bytes]:
    """Keeps `record` and `log` up to date until the job ends or the returned process's input is closed."""
    process = _start("follow", job, credentials, subprocess.DEVNULL)
    with suppress(OSError):
        assert process.stdin
        process.stdin.write(json.dumps({"job": job, "record": record, "log": log}).encode() + b"\n")
        process.stdin.flush()
    return process


def _ask(action: str, job: Record, limit: float, credentials: Sequence[Credentials] = (), **arguments: Any) -> Any:
    with _start(action, job, credentials, subprocess.PIPE) as process:
        try:
            output, _ = process.communicate(json.dumps({"job": job, **arguments}).encode() + b"\n", limit)
        except subprocess.TimeoutExpired:
            raise RefusalError(f"Ray at {job['where']} gave no answer in {limit:g} s. Check the address.") from None
        finally:  # After Ctrl-C too, or it would go on to submit a job that no run knows of.
            process.kill()
    answer = json.loads(output or b'{"problem": "Ray\'s client did not start. Check that ray[default] is installed."}')
    if "problem" in answer:
        raise (UnreachableError if answer.get("unreachable") else RefusalError)(answer["problem"])
    return answer


def _start(action: str, job: Record, credentials: Sequence[Credentials], output: int) -> subprocess.Popen[bytes]:
    environment = {**os.environ, HANDED_ON: json.dumps([*own_credentials(job["client"]), *credentials])}
    # Ray lets these variables override the address it is given.
    environment.update(RAY_ADDRESS=job["where"], RAY_API_SERVER_ADDRESS=job["where"])
    # The token is `ray_access`'s business, and Ray's own handling of it must stay out of the way.
    environment["RAY_AUTH_MODE"] = "disabled"
    environment.pop("RAY_ENABLE_K8S_TOKEN_AUTH", None)
    return subprocess.Popen(
        agent_command("ray_jobs", action, python=_python_with_ray(job["client"].get("python"))),
        cwd="/",
        env=environment,
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _python_with_ray(trainers: str | None) -> str:
    if find_spec("ray"):
        return sys.executable
    beside_ray = os.path.join(os.path.dirname(shutil.which("ray") or "/"), "python")
    for python in filter(None, (trainers, beside_ray)):
        with suppress(OSError):
            if subprocess.run([python, "-c", "import ray"], cwd="/", capture_output=True, check=False).returncode == 0:
                return python
    raise RefusalError("No Python on this machine has Ray. Name the trainer's with --python.")
