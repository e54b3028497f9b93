"""The one judgement of a run, which `tail`, `runs` and the supervisor all go by."""

from __future__ import annotations

from dataclasses import replace

from rltui.diagnosis.cause.root_cause import Circumstances, judge
from rltui.diagnosis.health.step_time import RECENT_STEPS, StepTimer, breakdown
from rltui.diagnosis.scan.error_groups import ErrorGroup
from rltui.diagnosis.scan.scan import Scan
from rltui.diagnosis.snapshot import JobStatus


class Judgement:
    def __init__(self, scan: Scan, timer: StepTimer, job: JobStatus, now: float) -> None:
        by_source, self.open_folds = scan.so_far()
        gathered = scan.gathered
        steps, log_format, metrics = gathered.steps, gathered.recognizer.log_format, gathered.metrics()
        self.breakdown = breakdown(metrics, log_format.phase_names(metrics.names)) if log_format else {}
        timer.observe(now, scan.position, gathered.progress_count, steps.step)
        logged = metrics.series("step_time", RECENT_STEPS).values
        timer.settle(logged, steps.bar_step_seconds or sum(self.breakdown.values()))
        self.step_seconds = timer.step_seconds
        logs_its_end = log_format is not None and any(form.kind == "finished" for form in log_format.formats)
        circumstances = Circumstances(
            replace(job, exit_code=0) if gathered.ray_job_succeeded and job.running is None and not job.ended else job,
            finished=steps.is_over,
            steps_left=logs_its_end and steps.step is not None and steps.step + 1 < (steps.total or 0),
            growing=timer.is_growing(now),
            stepped_sources=frozenset(gathered.stepped_sources),
            last_lines={index: source.lines for index, source in scan.sources.items()},
            uses_ray=bool(gathered.actors),
        )
        self.conclusion = judge(by_source, circumstances)
        if job.pending:
            timer.excuse(now)
        watched = job.running or (timer.has_grown and self.conclusion.state in ("running", "unknown") and not job.ended)
        stalled = timer.stalled_for(now, expects_steps=not steps.is_over) if watched else None
        self.stalled_seconds = job.stalled_seconds if job.timed else stalled
        root = self.conclusion.root
        explained = job.was_signalled or (root is not None and _says_why(root))
        self.blames_disk = bool(job.full_disk) and self.conclusion.state == "failed" and not explained
        self.transient = bool(
            root and root.incident.match and root.incident.match.rule.transient and not self.blames_disk
        )
        """Whether the same launch may well succeed if tried again."""


def _says_why(root: ErrorGroup) -> bool:
    incident = root.incident
    return incident.is_fatal and incident.role == "cause" and not (incident.error.cut_off or incident.quoted)
