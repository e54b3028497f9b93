"""`plan(launch, facts)`: pure, and quick enough to run on every keystroke."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.agent.safeguards.dated_folders import is_known_but_for_dates
from rltui.facts.failures import UnreadFact, failure_notes, noting
from rltui.facts.gathering import standing_failures
from rltui.facts.situation import job_hardware, job_of
from rltui.findings import Finding, Fix, InputError, worst_first
from rltui.planning.checks import data, gpus, machine, memory, models, results, versions
from rltui.planning.checks.driver import driver_findings
from rltui.planning.checks.subject import Subject
from rltui.planning.memory_inputs import estimate_job, real_lengths
from rltui.planning.plan import Plan
from rltui.planning.values import how_to_supply
from rltui.trainers.checks import run_checks
from rltui.trainers.config import Config, Unknown
from rltui.workload.batch import BatchSplit
from rltui.workload.estimate import MemoryEstimate
from rltui.workload.needs import Needs

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.launchfile.launch import Launch
    from rltui.trainers.trainer import Job, KeyHelp, Release, Trainer

MOST_FOREIGN_KEYS = 3
_GENERAL_CHECKS = tuple(
    check for module in (gpus, memory, models, data, versions, machine, results) for check in module.CHECKS
)


def plan(launch: Launch, facts: Facts) -> Plan:
    failures: list[UnreadFact] = []
    if facts.trainer and facts.release:
        with noting(f"The settings for {facts.trainer.title}", failures, unless=(InputError,)):
            return _of_trainer(launch, facts, facts.trainer, facts.release)
    return _of_any_command(launch, facts, failures)


def _of_trainer(launch: Launch, facts: Facts, trainer: Trainer, release: Release) -> Plan:
    """A part that breaks, in a plug-in or on a fork that it never met, leaves the other parts standing."""
    job = job_of(launch, release, trainer.configure(launch, release), facts)
    needs = _with_dated_folder(trainer.needs(job), job.config)
    failures = list(standing_failures(launch, needs, facts))

    estimate, batch = MemoryEstimate(reason="working it out failed"), BatchSplit()
    key_help: tuple[KeyHelp, ...] = ()
    of_keys: list[Finding] = []
    of_rules: list[Finding] = []
    with noting(f"{trainer.title}'s workload", failures):
        estimate = estimate_job(trainer, job, needs, facts, real_lengths(needs, facts))
    with noting(f"{trainer.title}'s batch split", failures):
        batch = trainer.batch(job)
    with noting(f"{trainer.title}'s keys", failures):
        key_help = tuple(trainer.key_help(job))
        of_keys = list(trainer.check_keys(job))
    with noting(f"{trainer.title}'s rules", failures):
        of_rules = list(trainer.check(job))
    subject = Subject(trainer, job, needs, facts, estimate)
    found = (*_findings(subject, of_keys, of_rules), *_unknown_values(key_help, job))
    findings = (*launch.findings, *(_located(finding, job.config) for finding in found), *failure_notes(failures))
    return Plan(
        launch=launch,
        trainer=trainer,
        release=release,
        config=job.config,
        key_help=key_help,
        needs=needs,
        hardware=job.hardware,
        model=job.models.get(needs.models[0].path) if needs.models else None,
        data=tuple(report for _, report in subject.data),
        batch=batch,
        memory=estimate,
        findings=worst_first(findings),
        assumptions=(*launch.assumptions, *_assumptions(subject), *estimate.assumptions),
    )


def _findings(subject: Subject, of_keys: list[Finding], of_rules: list[Finding]) -> Iterator[Finding]:
    trainer, job = subject.trainer, subject.job
    unfamiliar = job.release.unfamiliar
    if unfamiliar or job.release.outgrown or subject.facts.guessed_source:
        of_keys = [_doubted(finding) for finding in of_keys]
    yield from _folded(of_keys, trainer.title) if job.release.root is None else of_keys
    found = (*of_rules, *run_checks(subject, _GENERAL_CHECKS))
    if unfamiliar:
        # An uneven split by arithmetic that the fork doesn't use is worth no word.
        yield from (_doubted(each) for each in found if (each.severity, each.category) != ("warning", "batch-split"))
        cause = f"{unfamiliar.rstrip('.')}. So errors are shown as warnings, and memory is not estimated."
        yield Finding("unfamiliar-fork", "warning", "config", f"This fork matches no {trainer.title} release", cause)
    else:
        yield from found


def _doubted(finding: Finding) -> Finding:
    return replace(finding, severity="warning") if finding.severity == "error" else finding


def _unknown_values(key_help: Sequence[KeyHelp], job: Job) -> Iterator[Finding]:
    if Unknown not in set(map(type, job.config.values.values())):
        return
    unknown = {key: value for key, value in job.config.values.items() if type(value) is Unknown}
    main_keys = {entry.key for entry in key_help if entry.group != "Run"}
    if blocking := [key for key in unknown if key in main_keys]:
        ways = dict.fromkeys(how_to_supply(name) for key in blocking for name in unknown[key].variables)
        yield Finding(
            "unknown-values",
            "info",
            "config",
            f"{blocking[0]} {f'and {len(blocking) - 1} more are' if blocking[1:] else 'is'} unknown until it runs",
            "The checks that need them were left out.",
            keys=tuple(blocking),
            fixes=tuple(Fix(way[0].upper() + way[1:]) for way in list(ways)[:4]),
        )


def _folded(findings: list[Finding], trainer: str) -> list[Finding]:
    """Many keys that resemble none of the trainer's are one fact: the launch is written for a fork."""
    foreign = [each for each in findings if (each.id, each.severity, len(each.keys)) == ("unknown-key", "warning", 1)]
    if len(foreign) <= MOST_FOREIGN_KEYS:
        return findings
    keys = tuple(each.keys[0] for each in foreign)
    title = f"{trainer} has no key {keys[0]}, nor {len(keys) - 1} more"
    cause = f"The others: {', '.join(keys[1:])}. If a fork adds them, plan in its checkout or pass --python."
    together = replace(foreign[0], title=title, cause=cause, keys=keys, fixes=())
    return [*(each for each in findings if each not in foreign), together]


def _assumptions(subject: Subject) -> Iterator[str]:
    release, needs = subject.job.release, subject.needs
    if release.is_guess:
        name = subject.trainer.name
        yield f"Release {release.version} is inferred from the keys. If it is wrong, pass --trainer {name}@VERSION."
    if release.outgrown:
        yield f"The keys and rules of {release.outgrown} hold for {release.version}, which rltui has no table for."
    if folder := subject.facts.guessed_source:
        yield f"The job runs the {subject.trainer.title} in {folder}. If not, pass --python or --trainer NAME@VERSION."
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


def _with_dated_folder(needs: Needs, config: Config) -> Needs:
    """The job's host can tell whether a live run has `out/$(date +%F)`."""
    key = needs.checkpoints.folder_key if needs.checkpoints and needs.checkpoints.saves is not False else None
    if key and isinstance(folder := config.values.get(key), Unknown) and is_known_but_for_dates(folder.text):
        return replace(needs, outputs={**needs.outputs, key: folder.text})
    return needs


def _of_any_command(launch: Launch, facts: Facts, failures: list[UnreadFact]) -> Plan:
    notes = failure_notes((*standing_failures(launch, Needs(), facts), *failures))
    hardware = job_hardware(launch, facts)
    unrecognized = Finding(
        "no-known-trainer",
        "info",
        "config",
        "No known trainer is launched here",
        "It can be run and tailed, but not checked. If it is one that rltui knows, pass --trainer.",
    )
    return Plan(
        launch=launch,
        trainer=None,
        release=None,
        config=Config({}),
        key_help=(),
        needs=Needs(),
        hardware=hardware,
        model=None,
        data=(),
        batch=BatchSplit(),
        memory=MemoryEstimate(reason="the trainer is unknown"),
        findings=worst_first((*launch.findings, *notes, *driver_findings(hardware, launch), unrecognized)),
        assumptions=launch.assumptions,
    )
