"""Markdown for an issue tracker, with secrets, user names and addresses masked."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rltui import __version__
from rltui.logs.view import Filter
from rltui.planning.values import format_value
from rltui.report.finding_text import fix_notes
from rltui.report.masking import mask_identity, mask_setting
from rltui.report.plan_text import describe_hardware
from rltui.report.run_text import metric_lines
from rltui.trainers.launch_data import trainer_packages

if TYPE_CHECKING:
    from rltui.diagnosis.snapshot import Snapshot
    from rltui.findings import Finding
    from rltui.logs.view import LineView
    from rltui.planning.plan import Plan

LINES_SHOWN = 60
LONGEST_LINE = 600
LIBRARIES = (
    *("torch", "vllm", "sglang", "ray", "transformers"),
    *("tensordict", "flash-attn", "deepspeed", "accelerate", "megatron-core", "datasets", "peft"),
)


def bug_report(
    snapshot: Snapshot, state: str, view: LineView, plan: Plan | None, installed: Mapping[str, str], user: str
) -> str:
    packages = (*trainer_packages(), *LIBRARIES)
    versions = {**{name: installed[name] for name in packages if name in installed}, **snapshot.recovered.versions}
    cause = snapshot.root_cause
    lines = [f"## {_text(cause.title if cause else 'No error was found in the log')}", ""]
    lines += [f"- {label}: {_text(value)}" for label, value in _facts(snapshot, state, plan, versions)]
    if cause:
        lines += _cause(cause)
    if others := [finding for finding in snapshot.findings if finding != cause and finding.severity != "info"]:
        lines += ["", "### Also found", "", *(f"- {_text(finding.title)}" for finding in others)]
    lines += _section("Settings", _settings(snapshot, plan))
    lines += _section("Metrics", list(metric_lines(snapshot)))
    lines += _section("Log", _excerpt(snapshot, view))
    lines += ["", f"Written by rltui {__version__}. Read it before you post it: masking goes by patterns."]
    return mask_identity("\n".join(lines), user)


def _facts(snapshot: Snapshot, state: str, plan: Plan | None, versions: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    yield "State", state + (f" at step {snapshot.steps:,}" if snapshot.steps is not None else "")
    if plan and plan.trainer and plan.release and plan.release.source != "inferred":
        yield "Trainer", f"{plan.trainer.title} {plan.release.version or ''} ({plan.release.source})"
    elif snapshot.trainer:
        yield "Trainer", snapshot.trainer
    if plan and plan.hardware.gpus:
        driver = f", driver {plan.hardware.driver}" if plan.hardware.driver else ""
        yield "GPUs", describe_hardware(plan.hardware) + driver
    if versions:
        yield "Versions", ", ".join(f"{name} {version}" for name, version in versions.items())


def _cause(cause: Finding) -> Iterator[str]:
    yield from _section("Error", [cause.message] if cause.message else [])
    yield from ("", "### Likely cause", "", _text(cause.cause))
    if cause.fixes:
        yield from ("", "### Suggested fixes", "")
    for number, fix in enumerate(cause.fixes, 1):
        notes = "; ".join(fix_notes(fix))
        yield f"{number}. " + _text(
            fix.text + (f": {fix.command}" if fix.command else "") + (f" ({notes})" if notes else "")
        )


def _settings(snapshot: Snapshot, plan: Plan | None) -> list[str]:
    if plan is None or not plan.config.origins:
        return [snapshot.recovered.command] if snapshot.recovered.command else list(snapshot.recovered.overrides)
    values = plan.config.values
    return [f"{key}={format_value(mask_setting(key, values[key]))}" for key in plan.config.origins if key in values]


def _excerpt(snapshot: Snapshot, view: LineView) -> list[str]:
    """What leads up to the error, with its traceback unfolded; or the end of the log."""
    cards = snapshot.marks.findings.items()
    position = next((position for position, finding in cards if finding == snapshot.root_cause), None)
    fold = None if position is None else snapshot.marks.fold_at(position)
    end = fold.end if fold else view.end if position is None else position + 1
    rows = view.rows_before(end, LINES_SHOWN, Filter(unfolded={fold.start} if fold else set()))
    return [row.text[:LONGEST_LINE] for row in rows]


def _section(title: str, lines: Sequence[str]) -> list[str]:
    """In a fence longer than any run of backticks inside it."""
    fence = "`" * max([3, *(len(run) + 1 for line in lines for run in re.findall("`+", line))])
    return ["", f"### {title}", "", f"{fence}text", *lines, fence] if lines else []


def _text(text: str) -> str:
    """Masked first, since escaping would split the patterns."""
    return re.sub(r"([\\`*\[\]<>|&@#~]|(?<!\w)_)", r"\\\1", " ".join(mask_identity(text).split()))
