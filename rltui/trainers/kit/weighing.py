"""Turns problems into findings, weighing each by the releases that the launch may be for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rltui.findings import Finding, Severity
from rltui.trainers.kit.fixes import proven_fixes

if TYPE_CHECKING:
    from rltui.trainers.kit.problems import Problem
    from rltui.trainers.kit.releases import Releases
    from rltui.trainers.kit.review import Review


def weighed_findings(likeliest: Review[Any], releases: Releases[Any]) -> list[Finding]:
    """An error stands only if every possible release fails. What holds in only some of them names those."""
    reviews = [likeliest, *map(likeliest.under, likeliest.layout.release.rivals)]
    always_fails = all(review.fails for review in reviews)
    findings: list[Finding] = []
    for review in reviews:
        # Of what only another release finds, one finding for each rule is enough.
        said = {finding.id for finding in findings}
        for problem in review.problems:
            is_told = review is likeliest or problem.severity == "error" or review.layout.tells_warnings_elsewhere
            if problem.id in said or not is_told:
                continue
            if review is not likeliest:
                said.add(problem.id)
            layout = review.layout
            wanted = layout.most_fixes if review is likeliest else layout.most_fixes_elsewhere
            finding = _finding(review, problem, wanted, releases)
            if not (review is likeliest and problem.severity == "error" and always_fails):
                finding = _by_release(finding, problem, review is likeliest, reviews, releases)
            findings.append(_unless_unseen(finding, problem, likeliest))
    return findings


def _finding(review: Review[Any], problem: Problem, wanted: int, releases: Releases[Any]) -> Finding:
    origins = review.layout.config.origins
    origin = next((origins[key] for key in problem.keys if key in origins), None)
    return Finding(
        problem.id,
        problem.severity,
        problem.category,
        problem.title,
        problem.cause,
        problem.keys,
        file=origin.file if origin else None,
        line=origin.line if origin else None,
        fixes=proven_fixes(review, problem, wanted),
        sources=problem.sources or ((releases.cite(problem.trait),) if problem.trait else ()),
    )


def _by_release(
    finding: Finding, problem: Problem, is_likeliest: bool, reviews: Sequence[Review[Any]], releases: Releases[Any]
) -> Finding:
    identity = problem.identity
    same = [(review, each) for review in reviews for each in review.problems if each.identity == identity]
    failing = [review for review, each in same if each.severity == "error"]
    agreeing = failing or [review for review, _ in same]
    if len(agreeing) == len(reviews):
        return finding
    names = releases.name(name for review in agreeing for name in review.layout.release.stands_for)
    severity: Severity = "warning" if failing or (is_likeliest and problem.severity == "warning") else "info"
    # A version between two tables is known already, and only its source can say more.
    is_guess = reviews[0].layout.release.source == "inferred"
    way = "name your release with --trainer" if is_guess else "pass --python and no version, so that its source is read"
    doubt = f"{'It fails on' if failing else 'That is so in'} {names}; {way}."
    return replace(finding, severity=severity, cause=f"{finding.cause} {doubt}")


def _unless_unseen(finding: Finding, problem: Problem, likeliest: Review[Any]) -> Finding:
    doubt = likeliest.layout.doubt(problem) if finding.severity == "error" else None
    return replace(finding, severity="warning", cause=f"{finding.cause} {doubt}") if doubt else finding
