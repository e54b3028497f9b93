"""Runs every rule, under each release that the launch may be for, and says how sure each finding is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.findings import Finding, has_error
from rltui.trainers.checks import run_checks
from rltui.trainers.source import name_releases
from rltui.trainers.trainer import Job
from rltui.trainers.verl import length_rules, micro_rules, option_rules, parallel_rules, step_rules
from rltui.trainers.verl.codebase import Codebase, bundled_table
from rltui.trainers.verl.release import VerlRelease, as_verl
from rltui.trainers.verl.repairs import identity, proven
from rltui.trainers.verl.run import Run
from rltui.trainers.verl.settings import configure

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

RULES = (*option_rules.RULES, *parallel_rules.RULES, *step_rules.RULES, *micro_rules.RULES, *length_rules.RULES)
_LEFT_UNSET = ("verl-micro-batch-unset", "verl-engine-unset")


def problems_of(run: Run) -> list[Finding]:
    """With their fixes still unproven."""
    # Another training loop may place and divide everything differently; only lengths mean the same.
    rules = RULES if as_verl(run.job.release).entry.has_stock_loop else length_rules.RULES
    # Stages that take a value from the same key would say the same thing.
    return list({identity(each): each for each in reversed(list(run_checks(run, rules)))}.values())[::-1]


def is_valid(job: Job) -> bool:
    """Under the likeliest release, which is what a fit should satisfy."""
    return not has_error(problems_of(Run.of(job)))


def findings_of(job: Job) -> list[Finding]:
    release, run = as_verl(job.release), Run.of(job)
    runs = [run, *map(run.under, release.rivals)]
    problems = [problems_of(each) for each in runs]
    findings: dict[tuple[str, ...], Finding] = {}
    for each, found in zip(runs, problems, strict=True):
        for finding in found:
            key = identity(finding)
            if key in findings or (each is not run and finding.severity != "error"):
                continue
            failing = [
                other.codebase.name
                for other, theirs in zip(runs, problems, strict=True)
                if any(identity(their) == key and their.severity == "error" for their in theirs)
            ]
            finding = replace(finding, fixes=proven(finding, each, found, problems_of))
            findings[key] = _as_sure_as_it_is(finding, run, failing if len(failing) < len(runs) else [])
    return list(findings.values())


def _as_sure_as_it_is(finding: Finding, run: Run, failing_only_on: Sequence[str]) -> Finding:
    if failing_only_on:
        names = name_releases(failing_only_on, bundled_table("verl").releases)
        doubt = f"It fails on verl {names}, and the keys fit other releases too: name yours with --trainer."
    elif finding.severity != "error":
        return finding
    elif not run.config.is_whole:
        doubt = "A config file wasn't read, and may change this."
    elif finding.id in _LEFT_UNSET and any(word.unknowns and "=" not in word.text for word in run.job.launch.words[3:]):
        doubt = "An unknown argument may set it."
    else:
        return finding
    return replace(finding, severity="warning", cause=f"{finding.cause} {doubt}")


def least_failing(launch: Launch, release: VerlRelease, fitting: Sequence[Codebase]) -> VerlRelease:
    """Of releases that the keys fit, oldest first, lead with the newest on which the launch does best."""
    release = replace(release, codebase=fitting[-1], rivals=tuple(fitting))
    run = Run.of(Job(launch, release, configure(launch, release)))
    errors = {
        each: [found.id for found in problems_of(run.under(each)) if found.severity == "error"] for each in fitting
    }
    best = min(reversed(fitting), key=lambda each: len(errors[each]))
    # A script that leaves out what an older release requires wasn't written for it.
    older = fitting[: fitting.index(best)]
    unset = {each: sum(map(_LEFT_UNSET.__contains__, errors[each])) for each in fitting}
    rivals = [each for each in fitting if each is not best and not (each in older and unset[each] > unset[best])]
    return replace(release, codebase=best, rivals=tuple(rivals))
