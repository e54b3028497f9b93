"""Reaches a Ray cluster through `ray_jobs`, run in whichever Python on this machine has Ray."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from rltui.agent.detaching import agent_command
from rltui.agent.dispatch import RefusalError
from rltui.agent.records import Record

UPLOAD_SECONDS = 900
ANSWER_SECONDS = 60


def queued(job_id: str, address: str, client: Record | None = None) -> Record:
    """`client` may name a `python` that has Ray, and `variables` that hold the token."""
    return {
        "kind": "ray",
        "id": job_id,
        "where": address,
        "client": client or {},
        "state": "PENDING",
        "phase": "pending",
    }


def submit(run_id: str, run: Record) -> Record:
    job = queued(f"rltui-{run_id}", run["ray"], run["ray_client"])
    submission = {**run["ray_submission"], "working_dir": run["cwd"], "name": run["name"]}
    _ask("submit", job, UPLOAD_SECONDS, **submission)
    return job


def cancel(job: Record) -> None:
    _ask("stop", job, ANSWER_SECONDS)


def look_up(address: str, job_id: str | None) -> Record:
    """The named job, or else the cluster's latest."""
    found: Record = _ask("find", queued(job_id or "", address), ANSWER_SECONDS)
    return queued(found["id"], address)


def start_following(job: Record, record: str, log: str | None) -> subprocess.Popen[bytes]:
    """Keeps `record` and `log` up to date until the job ends or the returned process's input is closed."""
    process = _start("follow", job, subprocess.DEVNULL)
    with suppress(OSError):
        assert process.stdin
        process.stdin.write(json.dumps({"job": job, "record": record, "log": log}).encode() + b"\n")
        process.stdin.flush()
    return process


def _ask(action: str, job: Record, seconds: float, **arguments: Any) -> Any:
    with _start(action, job, subprocess.PIPE) as process:
        try:
            output, _ = process.communicate(json.dumps({"job": job, **arguments}).encode() + b"\n", seconds)
        except subprocess.TimeoutExpired:
            raise RefusalError(f"Ray at {job['where']} gave no answer in {seconds} s. Check the address.") from None
        finally:  # After Ctrl-C too, or it would go on to submit a job that no run knows of.
            process.kill()
    answer = json.loads(output or b'{"problem": "Ray\'s client did not start. Check that ray[default] is installed."}')
    if "problem" in answer:
        raise RefusalError(answer["problem"])
    return answer


def _start(action: str, job: Record, output: int) -> subprocess.Popen[bytes]:
    environment = {**os.environ, **job["client"].get("variables", {})}
    # Ray lets these variables override the address it is given.
    environment.update(RAY_ADDRESS=job["where"], RAY_API_SERVER_ADDRESS=job["where"])
    if environment.get("RAY_AUTH_TOKEN") or environment.get("RAY_AUTH_TOKEN_PATH"):
        environment.setdefault("RAY_AUTH_MODE", "token")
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
