"""`plan(launch, facts)`: pure, and quick enough to run on every keystroke."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.facts.situation import job_hardware, job_of
from rltui.findings import Finding, Fix, worst_first
from rltui.planning.checks import data, gpus, machine, memory, models, results, versions
from rltui.planning.checks.subject import Subject
from rltui.planning.plan import Plan
from rltui.planning.sizing import estimate_job, real_lengths
from rltui.trainers.checks import run_checks
from rltui.trainers.config import Config, Unknown
from rltui.workload.batch import BatchSplit
from rltui.workload.estimate import MemoryEstimate
from rltui.workload.needs import Needs

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.launchfile.launch import Launch

_GENERAL_CHECKS = tuple(
    check for module in (gpus, memory, models, data, versions, machine, results) for check in module.CHECKS
)


def plan(launch: Launch, facts: Facts) -> Plan:
    trainer, release = facts.trainer, facts.release
    if trainer is None or release is None:
        return _of_any_command(launch, facts)
    job = job_of(launch, release, trainer.configure(launch, release), facts)
    needs = trainer.needs(job)
    estimate = estimate_job(trainer, job, needs, facts, real_lengths(needs, facts))
    subject = Subject(trainer, job, needs, facts, estimate)
    findings = (*launch.findings, *(_located(finding, job.config) for finding in _findings(subject)))
    return Plan(
        launch=launch,
        trainer=trainer,
        release=release,
        config=job.config,
        key_help=tuple(trainer.key_help(job)),
        needs=needs,
        hardware=job.hardware,
        model=job.models.get(needs.models[0].path) if needs.models else None,
        data=tuple(report for _, report in subject.data),
        batch=trainer.batch(job),
        memory=estimate,
        findings=worst_first(findings),
        assumptions=(*launch.assumptions, *_assumptions(subject), *estimate.assumptions),
    )


def _findings(subject: Subject) -> Iterator[Finding]:
    trainer, job = subject.trainer, subject.job
    unfamiliar = job.release.unfamiliar
    found = (*trainer.check_keys(job), *trainer.check(job), *run_checks(subject, _GENERAL_CHECKS))
    for finding in found:
        yield replace(finding, severity="warning") if unfamiliar and finding.severity == "error" else finding
    if unfamiliar:
        cause = f"{unfamiliar.rstrip('.')}. So errors are shown as warnings, and memory is not estimated."
        yield Finding("unfamiliar-fork", "warning", "config", f"This fork matches no {trainer.title} release", cause)
    unknown = {key: value for key, value in job.config.values.items() if isinstance(value, Unknown)}
    main_keys = {entry.key for entry in trainer.key_help(job) if entry.group != "Run"} if unknown else set()
    if blocking := [key for key in unknown if key in main_keys]:
        variables = dict.fromkeys(name for key in blocking for name in unknown[key].variables)
        yield Finding(
            "unknown-values",
            "info",
            "config",
            f"Only running could tell {blocking[0]}" + (f" and {len(blocking) - 1} more" if blocking[1:] else ""),
            "The checks that need them were left out.",
            keys=tuple(blocking),
            fixes=tuple(Fix(f"Supply it: --var {name}=VALUE") for name in list(variables)[:4]),
        )


def _assumptions(subject: Subject) -> Iterator[str]:
    release, needs = subject.job.release, subject.needs
    if release.source == "inferred" and release.version:
        name = subject.trainer.name
        yield f"Release {release.version} is inferred from the keys. If it is wrong, pass --trainer {name}@VERSION."
    if folder := subject.facts.guessed_workdir:
        yield f"The script starts in {folder}, where its relative paths exist. If not, pass --workdir."
    if subject.facts.choices.model and needs.models:
        yield f"{subject.facts.choices.model} stands in for {needs.models[0].path}."
    if subject.job.launch.in_container:
        yield "Paths and versions inside the container are unknown, and were not checked."


def _located(finding: Finding, config: Config) -> Finding:
    """Points a finding at the line that sets its first key."""
    origin = next((config.origins[key] for key in finding.keys if key in config.origins), None)
    return replace(finding, file=origin.file, line=origin.line) if origin and finding.line is None else finding


def _of_any_command(launch: Launch, facts: Facts) -> Plan:
    unrecognized = Finding(
        "no-known-trainer",
        "info",
        "config",
        "No known trainer is launched here",
        "It can be run and tailed, but not checked. If it is one of the seven, pass --trainer.",
    )
    return Plan(
        launch=launch,
        trainer=None,
        release=None,
        config=Config({}),
        key_help=(),
        needs=Needs(),
        hardware=job_hardware(launch, facts),
        model=None,
        data=(),
        batch=BatchSplit(),
        memory=MemoryEstimate(reason="the trainer is unknown"),
        findings=worst_first((*launch.findings, unrecognized)),
        assumptions=launch.assumptions,
    )
