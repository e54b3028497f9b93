"""Watches one run while nobody is attached. It holds nothing that the job needs, and another can take over from it."""

from __future__ import annotations

import fcntl
import os
import time

from rltui.agent import processes
from rltui.agent.detaching import announce, leave_parent
from rltui.agent.dispatch import RefusalError
from rltui.agent.following import Follower
from rltui.agent.launching import launch_again, remove_files
from rltui.agent.members import members
from rltui.agent.notifying import notify
from rltui.agent.postmortem import Postmortem, read_ending
from rltui.agent.records import Record
from rltui.agent.retrying import objection_to_retry, pause_before_retry
from rltui.agent.runfolder import AGENT_LOG, CLUSTER, RUN, STATE, RunFolder
from rltui.agent.sampling import job_bytes, keep_nvml_open, sample_machine
from rltui.agent.standing import job_standing
from rltui.agent.stopping import end_processes
from rltui.agent.submissions import submitted_jobs

TICK_SECONDS = 0.5
SAMPLE_SECONDS = 2.0
STALL_FACTOR = 3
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
        self._follower = Follower(folder, self._run, self._state["mirrored"])
        self._logged, self._grew, self._longest_silence = 0, time.monotonic(), 0.0
        self._stalled = False

    def supervise(self) -> None:
        standing = self._look()
        if not self._is_first and standing["phase"] == "ended":  # Whoever started this is waiting for the answer.
            self._save(ending=self._judged(standing, read_ending(self._folder, self._run)))
            remove_files(self._run["temporary"])
            return
        announce()
        if self._run["target"] == "process":
            keep_nvml_open()
        known = time.monotonic()
        while standing["phase"] != "ended":
            if standing["phase"] != "unknown":
                known = time.monotonic()
            if time.monotonic() - known > GIVE_UP_SECONDS or not os.path.isdir(self._folder.root):
                return
            self._watch_for_stall(standing)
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
        if abs(time.time() - self._state["time"]) >= SAMPLE_SECONDS:
            if self._run["target"] == "process" and standing["phase"] == "running":
                self._sample()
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

    def _save(self, **changes: object) -> None:
        self._state.update(changes, time=time.time())
        self._folder.write(STATE, self._state)

    def _watch_for_stall(self, standing: Record) -> None:
        logged, silence = sum(map(self._folder.size, self._run["logs"])), time.monotonic() - self._grew
        if logged != self._logged or standing["phase"] != "running":
            self._logged, self._grew = logged, time.monotonic()
            self._longest_silence = max(self._longest_silence, silence)
            self._stalled = False
        elif not self._stalled and silence > max(self._run["stall_seconds"], STALL_FACTOR * self._longest_silence):
            self._stalled = True
            notify(self._folder, self._run, "stalled", f"has printed nothing for {silence / 60:.0f} min")

    def _judged(self, standing: Record, log: Postmortem) -> Record:
        failed = bool(standing.get("failed") or standing["code"] or log.raised)
        stopped = self._folder.stop_requested or bool(standing.get("cancelled"))
        return {**standing, "time": standing.get("time"), "stopped": stopped, "seems_failed": failed and not stopped}

    def _conclude(self, standing: Record) -> None:
        log = read_ending(self._folder, self._run)
        ending = self._judged(standing, log)
        successor = self._retry(log) if ending["seems_failed"] and self._run["retries"] else None
        if (count := len(submitted_jobs(self._folder, self._run))) > 1:
            self._state["notes"].append(f"Its script submitted {count} jobs. This is the outcome of the first.")
        elif self._run["outlives_script"] and not self._folder.read(CLUSTER) and not ending["code"]:
            self._state["notes"].append("Only the script ended: if it submitted a job, rltui couldn't find that.")
        if not successor:
            remove_files(self._run["temporary"])
        self._save(ending={**ending, "time": ending["time"] or time.time()}, retried_as=successor)
        # The log's own words could hold a secret, and the message may be sent anywhere.
        step = "" if log.step is None else f" at step {log.step}"
        if successor:
            notify(self._folder, self._run, "retried", f"failed{step}, and was started again as {successor}")
        elif ending["seems_failed"]:
            notify(self._folder, self._run, "failed", f"failed{step}")
        elif not ending["stopped"]:
            event = "ended" if ending["code"] is None else "finished"
            notify(self._folder, self._run, event, f"{event}{step}")

    def _retry(self, log: Postmortem) -> str | None:
        seconds = time.time() - self._run["started"]
        objection = objection_to_retry(self._folder.id, self._run, log, self._folder.read(CLUSTER), seconds)
        if not objection and not self._is_first:
            objection = "its supervisor was killed, and with it the environment that the run started in"
        if not objection and self._pause():
            # What it left behind would keep the GPUs, or Ray's ports, from the next attempt.
            end_processes(self._folder)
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
