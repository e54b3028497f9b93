"""Gathers what the rules find under each release that the launch may be for, and says how sure each finding is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.findings import Finding, has_error
from rltui.trainers.source import name_releases
from rltui.trainers.trainer import Job
from rltui.trainers.verl.codebase import Codebase, bundled_table
from rltui.trainers.verl.release import VerlRelease, as_verl
from rltui.trainers.verl.repairs import first_look, identity, problems_of, proven
from rltui.trainers.verl.run import Run
from rltui.trainers.verl.settings import configure
from rltui.trainers.verl.stages import REWARD

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

_LEFT_UNSET = ("verl-micro-batch-unset", "verl-engine-unset")
_FIXES_FOR_A_RIVAL = 1


def is_valid(job: Job) -> bool:
    """Under the likeliest release, which is what a fit should satisfy."""
    return not has_error(problems_of(Run.of(job)))


def findings_of(job: Job) -> list[Finding]:
    run = Run.of(job)
    runs = [run, *map(run.under, as_verl(job.release).rivals)]
    fails_on_all = all(has_error(problems_of(each)) for each in runs)
    findings = []
    for finding in problems_of(run):
        finding = replace(finding, fixes=proven(finding, run))
        findings.append(finding if finding.severity == "error" and fails_on_all else _by_release(finding, runs))
    # Of what fails only elsewhere, one finding for each rule is enough.
    said = {finding.id for finding in findings}
    for rival in reversed(runs[1:]):
        for finding in problems_of(rival):
            if finding.severity == "error" and finding.id not in said:
                said.add(finding.id)
                findings.append(_by_release(replace(finding, fixes=proven(finding, rival, _FIXES_FOR_A_RIVAL)), runs))
    return [_unless_unseen(finding, run) for finding in findings]


def _by_release(finding: Finding, runs: Sequence[Run]) -> Finding:
    """A warning that names the releases, where the candidates disagree."""
    same = [(run, each) for run in runs for each in problems_of(run) if identity(each) == identity(finding)]
    failing = [run for run, each in same if each.severity == "error"]
    agreeing = failing or [run for run, _ in same]
    if len(agreeing) == len(runs):
        return finding
    names = name_releases((run.codebase.name for run in agreeing), bundled_table("verl").releases)
    release = runs[0].job.release
    way = "name yours with --trainer" if release.source == "inferred" else f"rltui has no table for {release.version}"
    return _doubted(finding, f"{'It fails on' if failing else 'That is so in'} verl {names}: {way}.")


def _unless_unseen(finding: Finding, run: Run) -> Finding:
    if finding.severity != "error":
        return finding
    if not run.config.is_whole:
        return _doubted(finding, "A config file wasn't read, and may change this.")
    if finding.id in _LEFT_UNSET and any(word.unknowns and "=" not in word.text for word in run.job.launch.words[3:]):
        return _doubted(finding, "An unknown argument may set it.")
    return finding


def _doubted(finding: Finding, doubt: str) -> Finding:
    return replace(finding, severity="warning", cause=f"{finding.cause} {doubt}")


def least_failing(launch: Launch, release: VerlRelease, fitting: Sequence[Codebase]) -> VerlRelease:
    """Of releases that the keys fit, oldest first, lead with the newest on which the launch does best."""
    # 0.1 validates nothing, so any incomplete launch does best on it. Its real launches size micro-batches globally.
    if not any("micro_batch_size=" in word.text for word in launch.words) and launch.kind != "yaml":
        fitting = [each for each in fitting if each.name != "0.1"] or fitting
    release = replace(release, codebase=fitting[-1], rivals=tuple(fitting))
    run = Run.of(Job(launch, release, configure(launch, release)))
    errors = {
        each: [found.id for found in first_look(run.under(each)) if found.severity == "error"] for each in fitting
    }
    # A reward model named without an engine to serve it is meant for a release that runs it in a worker.
    lacks_worker = {each: REWARD not in run.under(each).stages for each in fitting}
    best = min(reversed(fitting), key=lambda each: (len(errors[each]), lacks_worker[each]))
    # A script that leaves out what an older release requires wasn't written for it.
    older = fitting[: fitting.index(best)]
    unset = {each: sum(map(_LEFT_UNSET.__contains__, errors[each])) for each in fitting}
    rivals = [each for each in fitting if each is not best and not (each in older and unset[each] > unset[best])]
    return replace(release, codebase=best, rivals=tuple(rivals))
