"""Puts what the agent reports together with what the log shows."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from signal import Signals

from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import ERROR_LOG, LOG
from rltui.diagnosis.snapshot import JobStatus, Snapshot
from rltui.facts.gpus import gpu_from
from rltui.runs.history.cluster_causes import cause_from_cluster
from rltui.runs.history.run_handle import KnownRun
from rltui.runs.history.stored_outcome import Verdict, restored_findings
from rltui.runs.run import Change, Run, State
from rltui.runs.sample import ClusterJob, JobProcess, RayActor, RayNode, Sample
from rltui.workload.hardware import GIB

SIGNAL_NAMES = {number.value: number.name for number in Signals}


def job_status(status: Record) -> JobStatus:
    job = JobStatus.of(status)
    if status["phase"] != "ended" or job.stopped:
        return job
    return replace(job, cluster_cause=cause_from_cluster(status.get("cluster") or {}))


def verdict_from(snapshot: Snapshot) -> Verdict:
    return Verdict(snapshot.state, snapshot.steps, snapshot.total_steps, snapshot.root_cause, snapshot.findings)


def state_of(status: Record, verdict: Verdict) -> State:
    phase: State = status["phase"]
    if status["phase"] != "ended":
        return phase
    if (state := JobStatus.of(status).state_without_log) in ("stopped", "failed"):
        return state
    return "unknown" if verdict.state in ("pending", "running") else verdict.state


def assemble_run(known: KnownRun, status: Record, verdict: Verdict) -> Run:
    summary = known.summary
    if summary["refused"]:
        findings = restored_findings(summary["refused_for"] or ())
        verdict = Verdict("refused", root_cause=next(iter(findings), None), findings=findings)
    code = status.get("code")
    peak = max((status.get("peaks") or {}).values(), default=None)
    return Run(
        id=known.id,
        name=summary["name"] or known.id,
        state=state_of(status, verdict),
        host=known.host_name,
        target=summary["target"] or "process",
        folder=summary["folder"],
        log=None if summary["refused"] else posixpath.join(summary["folder"], _main_log(status)),
        script=summary["script"],
        trainer=summary["trainer"],
        started=summary["started"],
        ended=status.get("time"),
        exit_code=None if code is None or code < 0 else code,
        signal=_signal_name(code or 0),
        steps=verdict.steps,
        total_steps=verdict.total_steps or summary["total_steps"],
        stalled_seconds=status.get("stalled_seconds"),
        root_cause=verdict.root_cause,
        findings=verdict.findings,
        notes=tuple(_notes(known.id, status)),
        leftovers=status.get("leftovers") or 0,
        estimated_gib=(summary["estimate"] or {}).get("uncorrected_gib"),
        measured_gib=peak and peak / GIB,
        changes=tuple(Change(**change) for change in summary["changes"]),
        relaunch_of=summary["relaunch_of"],
        retried_as=status.get("retried_as"),
    )


def assemble_sample(reading: Record, earlier: Record | None) -> Sample:
    idle, total = (
        now - then for now, then in zip(reading["cpu_ticks"], (earlier or reading)["cpu_ticks"], strict=True)
    )
    return Sample(
        time=reading["time"],
        gpus=tuple(map(gpu_from, reading["gpus"])),
        job_gpus=frozenset(reading.get("job_gpus", ())),
        processes=tuple(JobProcess(**process) for process in reading["processes"]),
        ram_used_bytes=reading["ram_used_bytes"],
        ram_total_bytes=reading["ram_total_bytes"],
        cpu_percent=100 * (1 - idle / total) if total > 0 else None,
    )


def assemble_cluster(cluster: Record | None) -> ClusterJob | None:
    if not cluster:
        return None
    return ClusterJob(
        kind=cluster["kind"],
        id=cluster["id"],
        state=cluster["state"],
        reason=cluster.get("problem") or cluster.get("waiting") or cluster.get("reason"),
        where=cluster.get("where"),
        time_limit=cluster.get("time_limit") or None,
        nodes=tuple(RayNode(**node) for node in cluster.get("nodes", ())),
        actors=tuple(RayActor(**actor) for actor in cluster.get("actors", ())),
    )


def _signal_name(code: int) -> str | None:
    # A shell reports its child's signal as 128 plus the number.
    return SIGNAL_NAMES.get(-code if code < 0 else code - 128)


def _main_log(status: Record) -> str:
    """The logs are in the order in which the trainer's output moves on from one to the next."""
    return [LOG, *(name for name, size in status.get("sizes", {}).items() if size and name != ERROR_LOG)][-1]


def _notes(run_id: str, status: Record) -> Iterator[str]:
    if status.get("note"):
        yield status["note"]
    job = assemble_cluster(status.get("cluster"))
    if job and job.reason and job.reason != status.get("note") and job.state not in ("COMPLETED", "CANCELLED"):
        yield f"{job.kind.title()} job {job.id} is {job.state}: {job.reason}"
    if restarts := (status.get("cluster") or {}).get("restarts"):
        yield f"Slurm has requeued it {'once' if restarts == 1 else f'{restarts} times'}, as after pre-emption."
    yield from status.get("notes") or ()
    if count := status.get("leftovers"):
        yield f"It left {count} process{'' if count == 1 else 'es'} running. To end them: rltui stop {run_id}"
    yield from (status.get("cluster") or {}).get("notes") or ()
