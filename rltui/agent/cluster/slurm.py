"""Submits, follows and cancels a Slurm job with Slurm's own commands."""

from __future__ import annotations

import glob
import os
import re
import shlex
import subprocess
import time
from contextlib import suppress
from typing import Any, Sequence

from rltui.agent.cluster.slurm_output import STARTS, STARTS_VARIABLE
from rltui.agent.dispatch import RefusalError
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import RunFolder

COMMAND_SECONDS = 60
GRACE_POLL_SECONDS = 1
CLOCK_SKEW_SECONDS = 5
MOST_TASKS_NAMED = 10
TIME_FORMAT = "%Y-%m-%dT%H:%M:%S"
WAITING = {"PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD", "SPECIAL_EXIT"}
OVER = {
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
}
TRANSIENT = {"BOOT_FAIL", "NODE_FAIL", "PREEMPTED"}


def submit(folder: RunFolder, run: Record) -> Record:
    own = {**run["variables"], STARTS_VARIABLE: folder.path(STARTS)}
    environment = {"PYTHONUNBUFFERED": "1", **os.environ, **own, "PWD": run["cwd"]}
    environment.pop("SBATCH_WAIT", None)
    open(folder.path(STARTS), "a").close()
    _make_output_folders(run["slurm"]["outputs"])
    options = _exporting(list(run["sbatch_options"]), run["slurm"]["export"], ["PYTHONUNBUFFERED", *own])
    argv = ["sbatch", "--parsable", *options, folder.path(run["stage"], run["command"][0]), *run["args"]]
    answer = _ask(argv, cwd=run["cwd"], env=environment)
    match = re.search(r"^(\d+)(?:;(\S+))?$", answer, re.MULTILINE)
    if not match:
        raise RefusalError("sbatch submitted no job. Leave out options such as --test-only.")
    return queued(match[1], match[2])


def _make_output_folders(outputs: Sequence[str]) -> None:
    """Before Slurm 23.02 a job whose output has no folder fails as it starts, with nowhere to say why."""
    for folder in {os.path.dirname(path) for path in outputs}:
        if "%" not in folder:
            with suppress(OSError):  # It may be one that only the compute nodes have.
                os.makedirs(folder, exist_ok=True)


def _exporting(options: list[str], export: str | None, names: Sequence[str]) -> list[str]:
    """Where --export keeps the environment from the job, these variables are let through by name."""
    listed = (export or "ALL").split(",")
    if "ALL" in map(str.upper, listed):
        return options
    kept = [entry for entry in listed if entry.upper() not in ("NONE", "NIL") and entry.partition("=")[0] not in names]
    end = [*options, ":"].index(":")  # What follows is for another part of a heterogeneous job.
    return [*options[:end], f"--export={','.join([*kept, *names])}", *options[end:]]


def appends_output(job: Record, open_mode: str | None) -> bool:
    if open_mode:
        return open_mode.lower().startswith("a")
    with suppress(RefusalError):
        settings = _ask(["scontrol", *_cluster_option(job), "show", "config"])
        return re.search(r"^JobFileAppend *= *(?:1|[Yy]es)", settings, re.MULTILINE) is not None
    return False


def queued(job_id: str, cluster: str | None) -> Record:
    return {"kind": "slurm", "id": job_id, "cluster": cluster, "state": "PENDING", "phase": "pending"}


def submitted_from(session: int, since: float) -> list[Record]:
    """This user's jobs whose sbatch ran in that session, oldest first. The time tells a reused session id."""
    columns = "--Format=ArrayJobID:30,AllocSID:30,SubmitTime:30"
    try:
        answer = _ask(["squeue", "--noheader", "--all", "--states=all", f"--user={os.getuid()}", columns])
    except RefusalError:
        return []
    earliest = time.strftime(TIME_FORMAT, time.localtime(since - CLOCK_SKEW_SECONDS))
    rows = re.findall(rf"^(\d+) +{session} +(\d\S+) *$", answer, re.MULTILINE)
    return [queued(job, None) for job in sorted({job for job, submitted in rows if submitted >= earliest}, key=int)]


def cancel(job: Record, grace_seconds: float | None = None) -> str:
    """Plain scancel leaves a job only the site's KillWait, so a grace period comes before it."""
    scancel = ["scancel", *_cluster_option(job), job["id"]]
    deadline = time.monotonic() + (grace_seconds or 0)
    if grace_seconds and refreshed(job)["phase"] == "running":
        # srun answers SIGTERM by killing its tasks, so where there are steps only they are signalled.
        steps = _ask(["squeue", *_cluster_option(job), "--noheader", "--steps", f"--jobs={job['id']}", "--format=%i"])
        _ask([*scancel, "--signal=TERM", *([] if re.search(r"\.\d+$", steps, re.MULTILINE) else ["--full"])])
        while time.monotonic() < deadline and refreshed(job)["phase"] == "running":
            time.sleep(GRACE_POLL_SECONDS)
    _ask(scancel)
    return f"Slurm job {job['id']}"


def refreshed(job: Record) -> Record:
    """The job as Slurm now has it. If Slurm doesn't answer it is unchanged, with a `problem`."""
    try:
        found = _from_controller(job) or _from_accounting(job)
    except RefusalError as error:
        return {**job, "problem": str(error)}
    if not found:
        reason = "Slurm no longer remembers the job, and its accounting has no record of it."
        found = {"state": "UNKNOWN", "phase": "ended", "code": None, "reason": reason}
    job = {**job, **found, "problem": None}
    return {**job, "missing_folder": _missing_folder(job)} if job.get("failed") else job


def _missing_folder(job: Record) -> str | None:
    """Of the output of a job that Slurm could not start."""
    if job.get("reason") != "JobLaunchFailure" and "RaisedSignal:53" not in (job.get("reason") or ""):
        return None
    folders = (os.path.dirname(job[name]) for name in ("stdout", "stderr"))
    return next((_unescaped(folder) for folder in folders if not glob.glob(folder)), None)


def _from_controller(job: Record) -> Record:
    try:
        answer = _ask(["scontrol", *_cluster_option(job), "show", "job", job["id"]])
    except RefusalError as error:
        if "Invalid job id" in str(error):  # Forgotten, five minutes after its end by default.
            return {}
        raise
    return parse_jobs(answer)


def parse_jobs(answer: str) -> Record:
    tasks = [parse_job(text) for text in re.split(r"^(?=JobId=)", answer, flags=re.M) if text.strip()]
    failed = sorted((task for task in tasks if task.get("failed") and task["task"].isdecimal()), key=_task_number)
    if len(tasks) < 2 or not failed:
        return _speaking_for_all(tasks)
    numbers = ", ".join(task["task"] for task in failed[:MOST_TASKS_NAMED]) + " and more" * bool(
        failed[MOST_TASKS_NAMED:]
    )
    errors = shlex.quote(_unescaped(failed[0]["stderr"]))
    note = f"Failed tasks of the array: {numbers}. The run's log may be another task's. See: rltui tail {errors}"
    return {**_speaking_for_all(tasks), "notes": [note]}


def _task_number(task: Record) -> int:
    return int(task["task"])


def _unescaped(pattern: str) -> str:
    return re.sub(r"\[(.)\]", r"\1", pattern)


def parse_job(text: str) -> Record:
    def field(name: str, value: str = r"\S*") -> str:
        match = re.search(rf"(?:^|\s){name}=({value})", text)
        return match[1] if match and match[1] not in ("None", "(null)") else ""

    # sbatch's patterns, of which scontrol fills in only some.
    known = {"j": field("JobId"), "x": field("JobName", ".*"), "u": field("UserId").partition("(")[0], "%": "%"}

    def pattern(name: str) -> str:
        path = glob.escape(os.path.join(field("WorkDir", ".*"), field(name, ".*")))
        return re.sub(
            r"%(\d*)(.)", lambda m: glob.escape(known[m[2]].zfill(int(m[1] or 0))) if m[2] in known else "*", path
        )

    return {
        **_outcome(field("JobState"), field("ExitCode"), field("EndTime")),
        # A cancelled job keeps the reason that it was waiting for.
        "reason": (field("JobState") != "CANCELLED" and field("Reason", r".*?(?= Dependency=|\n)")) or None,
        "where": field("NodeList") or None,
        "time_limit": field("TimeLimit"),
        "restarts": int(field("Restarts") or 0),
        "stdout": pattern("StdOut"),
        "stderr": pattern("StdErr"),
        "task": field("ArrayTaskId"),
    }


def _from_accounting(job: Record) -> Record:
    columns = "--format=State,ExitCode,End,Timelimit,NodeList"
    try:
        answer = _ask(["sacct", *_cluster_option(job), "-j", job["id"], "-X", "-n", "-P", columns])
    except RefusalError as error:
        if "disabled" in str(error) or "not on the PATH" in str(error):
            return {}
        raise
    return parse_accounting(answer)


def parse_accounting(text: str) -> Record:
    rows = [line.split("|") for line in text.splitlines() if line.count("|") == 4]
    return _speaking_for_all(
        [
            {**_outcome(state.partition(" ")[0], code, end), "reason": None, "time_limit": limit, "where": nodes}
            for state, code, end, limit, nodes in rows
        ]
    )


def _outcome(state: str, exit_code: str, end: str) -> Record:
    if state not in OVER:
        return {"state": state, "phase": "pending" if state in WAITING else "running"}
    code, _, number = exit_code.partition(":")
    # Slurm reports an out-of-memory kill as "signal" 125.
    by_signal = -int(number) if 0 < int(number or 0) < 65 else 0
    outcome: Record = {"state": state, "phase": "ended", "code": int(code or 0) or by_signal}
    if state != "COMPLETED" and not outcome["code"]:
        outcome["code"] = None
    with suppress(ValueError):
        outcome["time"] = time.mktime(time.strptime(end, TIME_FORMAT))
    return {**outcome, "failed": state not in ("COMPLETED", "CANCELLED"), "cancelled": state == "CANCELLED"}


def _speaking_for_all(tasks: Sequence[Record]) -> Record:
    """An array is running while any task is, and has failed if any has."""
    order = ("running", "pending", "ended")
    return min(tasks, key=lambda task: (order.index(task["phase"]), not task.get("failed")), default={})


def _cluster_option(job: Record) -> list[str]:
    return [f"--clusters={job['cluster']}"] if job.get("cluster") else []


def _ask(argv: Sequence[str], **options: Any) -> str:
    options.setdefault("env", {**os.environ, "SLURM_TIME_FORMAT": "standard"})
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=COMMAND_SECONDS, check=False, **options
        )
    except FileNotFoundError:
        raise RefusalError(
            f"{argv[0]} is not on the PATH. Run this on a login node, or name one with --host."
        ) from None
    except subprocess.TimeoutExpired:
        raise RefusalError(f"{argv[0]} gave no answer in {COMMAND_SECONDS} s. Check with squeue.") from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        said = [re.sub(rf"^{argv[0]}: (error: )?", "", line) for line in lines if line.strip()]
        raise RefusalError(f"{argv[0]} failed: {'; '.join(said[-3:]) or f'exit code {done.returncode}'}")
    return os.fsdecode(done.stdout)
