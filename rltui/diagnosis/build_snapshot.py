"""Makes a snapshot out of what the scan has found and what is known of the job."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rltui.diagnosis.cause.explain import (
    Planned,
    category_of,
    explain,
    explain_cut_off,
    explain_early_end,
    explain_exit,
    explain_full_disk,
)
from rltui.diagnosis.cause.judgement import Judgement
from rltui.diagnosis.failure import Failure
from rltui.diagnosis.health import metric_checks
from rltui.diagnosis.logged_launch import stated_settings
from rltui.diagnosis.matching.templates import Filler
from rltui.diagnosis.recovered import Recovered
from rltui.diagnosis.scan.error_groups import ErrorGroup
from rltui.diagnosis.scan.scan import Scan
from rltui.diagnosis.snapshot import FIXES_TO_COME, JobStatus, MemorySample, Snapshot
from rltui.findings import Finding, worst_first
from rltui.logs.line import as_shown, printable
from rltui.logs.marks import Marks
from rltui.logs.view import DRIVER

MAX_LESSER_FINDINGS = 8
LAST_LINE_BYTES = 4096
SET_OFF_BY_A_CLUSTER = ("interrupted", "communication", "cluster", "host-memory")
"""What a scheduler's signal makes the trainer print is no cause, but an error before a hang may well be."""


def tally(scan: Scan) -> Snapshot:
    """The counts and series alone, which are cheap enough to show while the scan runs."""
    return Snapshot(
        progress=scan.position / scan.log.size if scan.log.size else 1.0,
        trainer=scan.gathered.recognizer.trainer,
        lines=scan.lines,
        steps=scan.gathered.steps.step,
        total_steps=scan.gathered.steps.total,
        metrics=scan.gathered.metrics(),
        actors=(DRIVER, *scan.gathered.actors),
        marks=Marks(scan.gathered.folds, is_harmless=scan.rulebook.is_harmless),
    )


class SnapshotBuilder:
    def __init__(
        self, scan: Scan, judgement: Judgement, job: JobStatus, recovered: Recovered, samples: Sequence[MemorySample]
    ) -> None:
        self._scan, self._judgement, self._job, self._samples = scan, judgement, job, samples
        self._conclusion = conclusion = judgement.conclusion
        self._base = base = replace(tally(scan), recovered=recovered)
        self._settings = stated_settings(recovered)
        self.keys = scan.rulebook.settings.get(base.trainer) if base.trainer else None
        self.failure = self._failure(conclusion.root) if conclusion.root and not judgement.blames_disk else None
        """The logged error that is the root cause, if one is."""
        if self.failure and job.cluster_cause and category_of(self.failure) in SET_OFF_BY_A_CLUSTER:
            self.failure = None
        self._anchors: dict[int, Finding] = {}
        self._undecided: list[Finding] = []

    def snapshot(self, planned: Planned | None) -> Snapshot:
        """`planned` is what the planner found for `failure`, once that is known."""
        base, conclusion, judgement, failure = self._base, self._conclusion, self._judgement, self.failure
        lesser = self._lesser_findings()
        unhealthy, stalled = self._health(lesser), self._stall()
        root = self._root_cause(planned)
        if root and conclusion.root and judgement.blames_disk:
            lesser.append(self._lesser(conclusion.root, survived=False))
        elif root and conclusion.root and failure:
            self._anchors[conclusion.root.place.position] = root
        if self._job.cluster_cause and failure:
            lesser.append(self._job.cluster_cause)
        root = root or next((finding for finding in unhealthy if finding.severity == "error"), None)
        others = (*self._gaps(), *unhealthy, *stalled, *self._rule_problems(), *lesser)
        rest = [finding for finding in others if finding is not root]
        step_seconds = self._judgement.step_seconds
        steps_left = base.total_steps - base.steps if base.total_steps and base.steps is not None else 0
        halted = failure or stalled or self._job.exit_code is not None
        going_on = conclusion.state in ("running", "unknown") and not halted and steps_left > 0
        return replace(
            base,
            state=conclusion.state,
            caught_up=True,
            step_seconds=step_seconds,
            eta_seconds=steps_left * step_seconds if going_on and step_seconds else None,
            breakdown=judgement.breakdown,
            root_cause=root,
            failure=failure,
            planning=failure is not None and planned is None,
            transient=judgement.transient,
            findings=((root,) if root else ()) + worst_first(rest),
            undecided=tuple(self._undecided),
            stalled_seconds=judgement.stalled_seconds,
            marks=replace(base.marks, open_folds=judgement.open_folds, findings=self._anchors),
        )

    def _root_cause(self, planned: Planned | None) -> Finding | None:
        if self.failure:
            finding = explain(self.failure, self.keys, planned)
            return finding if planned else replace(finding, fixes=FIXES_TO_COME)
        if self._job.cluster_cause:
            return self._job.cluster_cause
        if self._judgement.blames_disk and self._job.full_disk:
            return explain_full_disk(self._job.full_disk, is_cause=True)
        return explain_exit(self._job, self._last_line()) if self._conclusion.state == "failed" else None

    def _last_line(self) -> str:
        """Nothing if it is too long to read whole, since a secret that has been cut can't be masked."""
        log = self._scan.log
        if (stretch := log.stretch_at(log.size - 1) if log.size else None) is None:
            return ""
        start = max(stretch.start, log.size - LAST_LINE_BYTES)
        _, parted, line = log.read(start, log.size - start).rstrip().rpartition(b"\n")
        return printable(as_shown(line).text.strip()) if parted or start == stretch.start else ""

    def _failure(self, group: ErrorGroup) -> Failure:
        incident, base = group.incident, self._base
        raised, source = incident.raised, self._scan.log.sources[group.place.source]
        return Failure(
            exception=raised.exception,
            message=raised.message,
            frames=raised.frames,
            chained=tuple(dict.fromkeys(o.message for o in incident.error.chain if o.message != raised.message)),
            phase=self._scan.rulebook.phases.of(raised.frames, incident.error.tasks),
            cut_off=incident.error.cut_off,
            rule=incident.match.rule if incident.match else None,
            captures=incident.match.captures if incident.match else {},
            file=printable(source.name),
            line=group.place.number,
            step=group.step,
            actor=raised.entry.line.actor or source.actor,
            ranks=tuple(sorted(group.ranks)),
            count=group.count,
            trainer=base.trainer,
            recovered=base.recovered,
            settings=self._settings,
            metrics=base.metrics,
        )

    def _lesser_findings(self) -> list[Finding]:
        others = [group for group in self._conclusion.others if not group.incident.is_stray]
        keys = {group.incident.key for group in (*others, self._conclusion.root) if group}
        survived = [group for group in self._conclusion.survived if group.incident.key not in keys]
        return [
            *(self._lesser(group, survived=group.recurring) for group in others[:MAX_LESSER_FINDINGS]),
            *(self._lesser(group, survived=True) for group in survived[:MAX_LESSER_FINDINGS]),
        ]

    def _lesser(self, group: ErrorGroup, *, survived: bool) -> Finding:
        finding = explain(self._failure(group), self.keys)
        if group.incident.role == "warning":
            finding = self._anchors[group.place.position] = replace(finding, severity="warning")
            return finding
        if survived:
            return replace(finding, severity="info", title=f"Survived: {finding.title}")
        if self._conclusion.root is None:
            finding = replace(finding, severity="warning", title=f"Outcome unknown: {finding.title}")
            self._undecided.append(finding)
            return finding
        if group.incident.role == "cause":
            return replace(finding, severity="info", title=f"Also logged: {finding.title}")
        cause = "It follows from the root cause."
        return replace(finding, severity="info", title=f"Follow-on: {finding.title}", cause=cause, fixes=(), keys=())

    def _health(self, lesser: Sequence[Finding]) -> list[Finding]:
        metrics = self._base.metrics
        findings = metric_checks.check_metrics(metrics, Filler({}, self.keys, self._settings))
        for index, finding in enumerate(findings):
            if finding.severity == "error":
                findings[index] = self._placed(finding, lesser)
        if self._conclusion.state == "running" and metrics.count:
            findings += metric_checks.check_samples(self._samples, self._judgement.step_seconds or 0)
        return findings

    def _placed(self, finding: Finding, lesser: Sequence[Finding]) -> Finding:
        """Put lasting NaN under the last step, with the trainer's own complaint and its fixes if it made one."""
        store, last = self._base.metrics.store, self._base.metrics.count - 1
        position = store.positions[last]
        stretch = self._scan.log.stretch_at(position)
        file = printable(self._scan.log.sources[stretch.source].name) if stretch else None
        finding = replace(finding, file=file, line=store.line_numbers[last])
        for said in lesser:
            if said.category == finding.category and said.severity == "warning":
                fixes = tuple({fix.text: fix for fix in (*said.fixes, *finding.fixes)}.values())
                finding = replace(finding, message=said.message, file=said.file, line=said.line, fixes=fixes)
                break
        self._anchors[position] = finding
        return finding

    def _stall(self) -> list[Finding]:
        quiet = self._judgement.stalled_seconds
        return (
            [] if quiet is None or self._conclusion.root else [metric_checks.stall(quiet, self._judgement.step_seconds)]
        )

    def _gaps(self) -> list[Finding]:
        gaps = [explain_cut_off(printable(source.name)) for source in self._scan.log.sources if source.cut_off]
        if self._job.full_disk and not self._judgement.blames_disk:
            gaps.append(explain_full_disk(self._job.full_disk, is_cause=False))
        if self._conclusion.state == "unknown" and self._job.exit_code == 0:
            gaps.append(explain_early_end(self._base.steps or 0, self._base.total_steps or 0))
        return gaps

    def _rule_problems(self) -> list[Finding]:
        return [
            Finding("bad-rule-file", "warning", "config", f"Your rules in {printable(bad.path.name)} were skipped",
                    bad.problem, file=printable(str(bad.path)), line=bad.line)
            for bad in self._scan.rulebook.problems
        ]  # fmt: skip
