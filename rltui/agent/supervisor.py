"""Watches one run while nobody is attached. It holds nothing that the job needs, and another can take over from it."""

from __future__ import annotations

import fcntl
import os
import time

from rltui.agent.cluster.job_follower import Follower
from rltui.agent.cluster.submitted_jobs import submitted_jobs
from rltui.agent.control.launching import launch_again
from rltui.agent.control.notifying import notify
from rltui.agent.control.retrying import objection_to_retry, pause_before_retry
from rltui.agent.control.stopping import end_processes
from rltui.agent.detaching import announce, leave_parent
from rltui.agent.disk.files import list_dir
from rltui.agent.disk.folders import runs_folder
from rltui.agent.dispatch import RefusalError
from rltui.agent.job.job_processes import members
from rltui.agent.job.job_state import job_standing
from rltui.agent.job.judge_client import Judge, Postmortem
from rltui.agent.job.secret_fingerprints import record_job_secrets
from rltui.agent.machine import processes
from rltui.agent.machine.sampling import job_bytes, keep_nvml_open, sample_machine
from rltui.agent.safeguards.input_digests import queued_note
from rltui.agent.safeguards.sent_files import clean_up
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import AGENT_LOG, CLUSTER, PROCESS, RUN, STATE, RunFolder

TICK_SECONDS = 0.5
SAMPLE_SECONDS = 2.0
JUDGED_AFTER_SECONDS = 3.0
"""A job that ends sooner, with no retry or notification to decide, needs no judge."""
GIVE_UP_SECONDS = 24 * 3600
"""How long to keep asking a cluster that doesn't answer. The next look at the run starts asking again."""


def main(run_id: str, turn: str) -> None:
    leave_parent()
    folder = RunFolder(run_id)
    with open(folder.path(AGENT_LOG), "ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        except OSError:  # Some cluster file systems have no locks.
            pass
        if not folder.read(STATE).get("ending"):
            Supervisor(folder, is_first=turn == "first").supervise()


class Supervisor:
    def __init__(self, folder: RunFolder, *, is_first: bool) -> None:
        self._folder, self._is_first = folder, is_first
        self._run = folder.read(RUN)
        self._state = {"peaks": {}, "gpus_used": [], "mirrored": {}, "notes": [], **folder.read(STATE)}
        self._state.update(supervisor=processes.identity(os.getpid()), machine=processes.this_machine(), time=0)
        self._state.update(starting=False, progress=None, took_over=not is_first)
        self._follower = Follower(folder, self._run, self._state["mirrored"])
        self._judge = Judge(folder, self._run)
        self._saw_it_run = self._is_queued = False

    def supervise(self) -> None:
        standing = self._look()
        if not self._is_first and standing["phase"] == "ended":  # Whoever started this is waiting for the answer.
            self._conclude(standing)
            return
        announce()
        self._saw_it_run = True
        if self._run["target"] == "process":
            keep_nvml_open()
        known = time.monotonic()
        while standing["phase"] != "ended":
            if standing["phase"] != "unknown":
                known = time.monotonic()
            if not os.path.isdir(self._folder.root):
                clean_up(self._folder, self._run)
                return
            if time.monotonic() - known > GIVE_UP_SECONDS:
                return
            self._tell_of_stall()
            time.sleep(TICK_SECONDS)
            standing = self._look()
        self._follower.close()
        self._conclude(standing)

    def _look(self) -> Record:
        self._follower.catch_up()
        standing = job_standing(self._folder, self._run)
        if standing["phase"] == "ended":  # Its last act may have been to print, or to submit a job.
            self._follower.catch_up()
            standing = job_standing(self._folder, self._run)
        was_queued, self._is_queued = self._is_queued, standing["phase"] == "pending"
        if was_queued and not self._is_queued and (changed := queued_note(self._run)):
            self._note(changed)
        if abs(time.time() - self._state["time"]) >= SAMPLE_SECONDS:
            if self._run["target"] == "process" and standing["phase"] == "running":
                self._sample()
            self._follow_progress(standing["phase"])
            self._save(phase=standing["phase"])
        return standing

    def _sample(self) -> None:
        table = processes.process_table()
        job = members(self._folder, table)
        if not job:  # The script handed its job to a cluster, so this machine says nothing of it.
            self._state.pop("sample", None)
            return
        sample, pids, peaks = sample_machine(job), {process.pid for process in job}, self._state["peaks"]
        sample["job_gpus"] = []
        for gpu in sample["gpus"]:
            held = job_bytes(gpu, pids, table, self._run["idle_gpus"])
            if held is not None:
                sample["job_gpus"].append(gpu["index"])
                peaks[gpu["name"]] = max(held, peaks.get(gpu["name"], 0))
        self._state["gpus_used"] = sorted({*self._state["gpus_used"], *sample["job_gpus"]})
        self._state.update(sample=sample, seen=[(process.pid, process.born) for process in job])
        record_job_secrets(self._folder, self._state["seen"])

    def _save(self, **changes: object) -> None:
        self._state.update(changes, time=time.time())
        self._folder.write(STATE, self._state)

    def _note(self, text: str) -> None:
        self._save(notes=[*self._state["notes"], text])

    def _notify(self, event: str, message: str) -> None:
        if problem := notify(self._folder, self._run, event, message):
            self._note(f"The `{event}` notification may be lost: notify_command {problem}.")

    def _follow_progress(self, phase: str) -> None:
        is_due = phase == "running" and time.time() - self._run["started"] > JUDGED_AFTER_SECONDS
        if phase != "ended" and (is_due or self._judge.is_reading):
            # A cluster that doesn't answer sends no output either, which is no stall.
            self._state["progress"] = self._judge.ask({"phase": "running" if phase == "running" else "pending"})

    def _tell_of_stall(self) -> None:
        if not self._state["progress"]:
            return
        seconds = self._state["progress"]["stalled_seconds"]
        if seconds is None:
            self._state["told_of_stall"] = False
        elif seconds >= self._run["stall_seconds"] and not self._state.get("told_of_stall"):
            self._save(told_of_stall=True)
            self._notify("stalled", f"has made no progress for {seconds / 60:.0f} min")

    def _read_ending(self, ending: Record) -> Postmortem:
        """Nothing is announced unless something here depends on it. `runs` then asks the same code."""
        answer = None
        while not answer and self._judge.can_answer and (self._run["retries"] or self._run["notify_command"]):
            answer = self._judge.ask(ending)
            self._save()
        self._judge.close()
        return Postmortem(answer["step"], answer["transient"], answer["state"]) if answer else Postmortem(None, False)

    def _conclude(self, standing: Record) -> None:
        stopped = self._folder.stop_requested or bool(standing.get("cancelled"))
        ending = {
            **standing,
            "time": standing.get("time") or (time.time() if self._saw_it_run else None),
            "stopped": stopped,
        }
        if self._run["target"] != "process" and self._folder.disk_is_full():
            self._state["notes"].append(f"The disk of {self._folder.root} is full, so its log there may be cut short.")
        sizes = {name: self._folder.size(name) for name in self._run["logs"]}
        log = self._read_ending(ending)
        failed = not stopped and bool(log.state == "failed" or standing.get("failed") or standing["code"])
        successor = self._retry(log) if failed and self._run["retries"] else None
        if (count := len(submitted_jobs(self._folder, self._run))) > 1:
            self._state["notes"].append(f"Its script submitted {count} jobs. This is the outcome of the first.")
        elif self._run["outlives_script"] and not self._folder.read(CLUSTER) and not ending["code"]:
            self._state["notes"].append("Only the script ended: if it submitted a job, rltui couldn't find that.")
        if not successor:
            clean_up(self._folder, self._run)
        event = "retried" if successor else "failed" if failed else "finished" if log.state == "finished" else "ended"
        notifies = bool(self._run["notify_command"]) and not stopped
        if notifies and not self._saw_it_run:
            self._state["notes"].append(f"Its supervisor had died, so the `{event}` notification was sent late.")
        verdict = {"state": log.state, "sizes": sizes}
        self._save(ending=ending, verdict=verdict, retried_as=successor, unsent=event if notifies else None)
        announce()
        if notifies:
            # The log's own words could hold a secret, and the message may be sent anywhere.
            step = "" if log.step is None else f" at step {log.step}"
            message = f"failed{step}, and was started again as {successor}" if successor else f"{event}{step}"
            self._notify(event, message)
            self._save(unsent=None)

    def _started_successor(self) -> str | None:
        """An earlier supervisor may have died just after it started the next attempt."""
        for other in map(RunFolder, list_dir(runs_folder())):
            run = other.read(RUN)
            if (
                run.get("relaunch_of") == self._folder.id
                and run["attempt"]
                and (other.read(PROCESS) or other.read(CLUSTER))
            ):
                return other.id
        return None

    def _retry(self, log: Postmortem) -> str | None:
        if "retry_at" in self._state and (successor := self._started_successor()):
            return successor
        seconds = time.time() - self._run["started"]
        objection = objection_to_retry(self._folder.id, self._run, log, self._folder.read(CLUSTER), seconds)
        if objection and log.state is None:
            objection = "its log could not be read, so the fault is not known to pass by itself"
        if not objection and not self._is_first:
            objection = "its supervisor was killed, and with it the environment that the run started in"
        if not objection and self._pause():
            # What it left behind would keep the GPUs, or Ray's ports, from the next attempt.
            end_processes(self._folder, tell=self._note)
            try:
                return launch_again(self._folder, self._run)
            except RefusalError as error:
                objection = str(error).rstrip(".")
        if objection:
            self._state["notes"].append(f"Not retried: {objection}.")
        return None

    def _pause(self) -> bool:
        """False if the user stopped the run meanwhile."""
        until = time.time() + pause_before_retry(self._run)
        while time.time() < until and not self._folder.stop_requested:
            self._save(retry_at=until)
            time.sleep(TICK_SECONDS)
        return not self._folder.stop_requested
