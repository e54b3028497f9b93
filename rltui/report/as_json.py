"""The JSON that programs rely on. Fields may be added; none is removed or renamed."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rltui.report.masking import mask_command, mask_secrets, mask_setting
from rltui.trainers.config import Unknown

if TYPE_CHECKING:
    from rltui.diagnosis.events import Event
    from rltui.diagnosis.snapshot import Snapshot
    from rltui.findings import Finding, Fix
    from rltui.planning.plan import Fit, Plan
    from rltui.runs.run import Run
    from rltui.workload.estimate import MemoryEstimate
    from rltui.workload.prompts import DataReport

SCHEMA = 1
HISTOGRAM_BINS = 10
Json = dict[str, Any]


def dumps(body: Json, *, one_line: bool = False) -> str:
    return json.dumps(_plain({"schema": SCHEMA, **body}), indent=None if one_line else 2, allow_nan=False)


def plan_json(plan: Plan) -> Json:
    values = plan.config.values
    release, gpus = plan.release, plan.hardware.gpus
    return {
        "trainer": {
            "name": plan.trainer.name if plan.trainer else None,
            "version": release.version if release else None,
            "source": release.source if release else None,
        },
        "argv": mask_command(plan.launch.argv),
        "config": mask_setting("", dict(values)),
        "unknown": [key for key, value in values.items() if isinstance(value, Unknown)],
        "unknown_variables": plan.launch.unknowns,
        "assumptions": plan.assumptions,
        "model": {"name": plan.model.name, "source": plan.model.source} if plan.model else None,
        "gpus": [
            {"index": gpu.index, "name": gpu.name, "total_gib": _gib(gpu.total_bytes), "used_gib": _gib(gpu.used_bytes)}
            for gpu in gpus
        ],
        "batch": asdict(plan.batch),
        "memory": _memory(plan.memory),
        "data": [_data(report) for report in plan.data],
        "findings": _findings(plan.findings),
    }


def fit_json(fit: Fit) -> Json:
    options = [{**_fix(option.fix), "cost": option.cost} for option in fit.options]
    return {"summary": fit.summary, "needed": fit.needed, "gpus_needed": fit.gpus_needed, "options": options}


def tail_json(snapshot: Snapshot, state: str, notes: Iterable[str] = ()) -> Json:
    summaries = {name: snapshot.metrics.summary(name) for name in snapshot.metrics.names}
    return {
        "state": state,
        "trainer": snapshot.trainer,
        "lines": snapshot.lines,
        "steps": snapshot.steps,
        "total_steps": snapshot.total_steps,
        "eta_seconds": snapshot.eta_seconds,
        "stalled_seconds": snapshot.stalled_seconds,
        "notes": list(notes),
        "root_cause": _finding(snapshot.root_cause) if snapshot.root_cause else None,
        "findings": _findings(snapshot.findings),
        "metrics": {name: asdict(summary) for name, summary in summaries.items() if summary},
    }


def run_json(run: Run) -> Json:
    return {
        **asdict(run),
        "root_cause": _finding(run.root_cause) if run.root_cause else None,
        "findings": _findings(run.findings),
        "changes": [
            {
                **asdict(change),
                **{side: mask_setting(change.name, getattr(change, side)) for side in ("before", "after")},
            }
            for change in run.changes
        ],
    }


def runs_json(runs: Iterable[Run]) -> Json:
    return {"runs": [{"schema": SCHEMA, **run_json(run)} for run in runs]}


def event_json(event: Event) -> Json:
    from rltui.diagnosis.events import FindingEvent, StepEvent

    if isinstance(event, StepEvent):
        return {"event": "step", "step": event.step, "total_steps": event.total_steps, "metrics": event.metrics}
    if isinstance(event, FindingEvent):
        return {"event": "finding", "root_cause": event.is_root_cause, "finding": _finding(event.finding)}
    return {"event": "state", "state": event.state}


def _memory(memory: MemoryEstimate) -> Json:
    sizes = {name: round(value, 2) for name, value in vars(memory).items() if name.endswith("_gib") and value}
    phases = [
        {
            "name": phase.name,
            "role": phase.role,
            "parts": {part.name: round(part.gib, 3) for part in phase.parts},
            "formulas": {part.name: part.formula for part in phase.parts},
        }
        for phase in memory.phases
    ]
    named: tuple[str, ...] = ("capacity_gib", "peak_gib", "low_gib", "high_gib", "verdict", "reason", "peak_phase")
    named += ("train_allocated_gib", "kv_cache_tokens", "sequences_in_cache", "host_gib", "checkpoint_gib")
    return {
        **{name: sizes.get(name, getattr(memory, name)) for name in named},
        "lengths_basis": memory.lengths_basis or None,
        "phases": phases,
        "measured": [asdict(peak) for peak in memory.measured],
    }


def _data(report: DataReport) -> Json:
    described = {name: value for name, value in vars(report).items() if name != "prompt_lengths"}
    histogram = [{"up_to": edge, "prompts": count} for edge, count in report.histogram(HISTOGRAM_BINS)]
    longest = report.prompt_lengths[-1] if report.prompt_lengths else None
    return {**described, "tokenized": len(report.prompt_lengths), "longest": longest, "histogram": histogram}


def _findings(findings: Iterable[Finding]) -> list[Json]:
    return [_finding(finding) for finding in findings]


def _finding(finding: Finding) -> Json:
    return {**vars(finding), "fixes": [_fix(fix) for fix in finding.fixes]}


def _fix(fix: Fix) -> Json:
    return {
        "text": fix.text,
        "set": mask_setting("", dict(fix.set)),
        "unset": fix.unset,
        "env": mask_setting("", dict(fix.env)),
        "computed": mask_setting("", dict(fix.computed)),
        "command": fix.command,
        "effect": fix.effect,
        "confirmed": fix.confirmed,
        "peak_gib": None if fix.peak_gib is None else round(fix.peak_gib, 2),
    }


def _gib(size: int | None) -> float | None:
    return None if size is None else round(size / 2**30, 2)


def _plain(value: object) -> Any:
    if isinstance(value, Mapping):
        return {str(name): _plain(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, Unknown):
        return None
    return value if isinstance(value, int) else mask_secrets(str(value))
