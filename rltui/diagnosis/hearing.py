"""The one judgement of a run, which `tail`, `runs` and the supervisor all go by."""

from __future__ import annotations

from dataclasses import replace

from rltui.diagnosis.ledger import Group
from rltui.diagnosis.pace import RECENT_STEPS, Pace, breakdown
from rltui.diagnosis.snapshot import JobStatus
from rltui.diagnosis.survey import Survey
from rltui.diagnosis.verdict import Circumstances, judge


class Hearing:
    def __init__(self, survey: Survey, pace: Pace, job: JobStatus, now: float) -> None:
        ledgers, self.open_folds = survey.so_far()
        steps, dialect, metrics = survey.steps, survey.recognizer.dialect, survey.metrics()
        self.breakdown = breakdown(metrics, dialect.phase_names(metrics.names)) if dialect else {}
        pace.observe(now, survey.position, survey.progress_count, steps.step)
        logged = metrics.series("step_time", RECENT_STEPS).values
        pace.settle(logged, steps.bar_step_seconds or sum(self.breakdown.values()))
        logs_its_end = dialect is not None and any(form.kind == "finished" for form in dialect.formats)
        circumstances = Circumstances(
            replace(job, exit_code=0) if survey.ray_job_succeeded and job.running is None and not job.ended else job,
            finished=steps.is_over,
            steps_left=logs_its_end and steps.step is not None and steps.step + 1 < (steps.total or 0),
            growing=pace.is_growing(now),
            stepped_sources=frozenset(survey.stepped_sources),
            last_lines={index: source.scanner.lines for index, source in survey.sources.items()},
            uses_ray=bool(survey.actors),
        )
        self.verdict = judge(ledgers, circumstances)
        if job.pending:
            pace.excuse(now)
        watched = job.running or (pace.has_grown and self.verdict.state in ("running", "unknown") and not job.ended)
        stalled = pace.stalled_for(now, expects_steps=not steps.is_over) if watched else None
        self.stalled_seconds = job.stalled_seconds if job.timed else stalled
        root = self.verdict.root
        explained = job.was_signalled or (root is not None and _says_why(root))
        self.blames_disk = bool(job.full_disk) and self.verdict.state == "failed" and not explained
        self.transient = bool(
            root and root.incident.match and root.incident.match.rule.transient and not self.blames_disk
        )
        """Whether the same launch may well succeed if tried again."""


def _says_why(root: Group) -> bool:
    incident = root.incident
    return incident.is_fatal and incident.role == "cause" and not (incident.error.cut_off or incident.quoted)
