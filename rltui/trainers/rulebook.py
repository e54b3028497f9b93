"""Turns broken rules into findings: cites them, tries their fixes, and weighs a release that is in doubt."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from math import gcd, lcm
from pathlib import Path
from typing import Any, Generic, TypeVar

from rltui.findings import Category, Effect, Finding, Fix, Severity
from rltui.trainers.checks import changed, run_checks
from rltui.trainers.config import Config, Origin
from rltui.trainers.markers import Marker
from rltui.trainers.memo import by_identity
from rltui.trainers.source import load_table, name_releases
from rltui.trainers.trainer import Job, Release

Subject = TypeVar("Subject")
Changes = Mapping[str, object]

TRAIT = "trait:"
"""What a trait's name starts with in a bundled table."""
TRIALS_PER_REMEDY = 6
MOST_FIXES = 4


@dataclass(frozen=True)
class Candidate:
    """Releases that the launch may be for and that behave alike."""

    releases: tuple[str, ...]
    traits: frozenset[str]
    defaults: Changes
    """Only those that differ from the chosen release's."""


@dataclass(frozen=True)
class MarkedRelease(Release):
    traits: frozenset[str] = frozenset()
    """The markers found in its source."""
    candidates: tuple[Candidate, ...] = ()
    """Empty unless the release was inferred."""


@dataclass(frozen=True)
class TriedConfig(Config):
    """Counts a tried value as set by the user, so that no candidate release's default replaces it."""

    def with_values(self, changes: Changes) -> Config:
        origins = {**dict.fromkeys(changes, Origin(None, None)), **self.origins}
        return replace(self, values={**self.values, **changes}, origins=origins, is_trial=True)


@dataclass(frozen=True)
class Remedy:
    trials: Iterable[Changes]
    """Best first. The first that works is offered."""
    effect: Effect = "none"


@dataclass(frozen=True)
class Breach:
    """A broken rule. It counts only in releases that have `trait`."""

    id: str
    trait: str
    title: str
    cause: str
    keys: tuple[str, ...]
    remedies: Sequence[Remedy] = ()
    severity: Severity = "error"
    category: Category = "batch-split"


@dataclass(frozen=True)
class Rulebook(Generic[Subject]):
    title: str
    table: Path
    markers: Mapping[str, Marker] = field(compare=False)
    subject: Callable[[Job], Subject]
    rules: tuple[Callable[[Subject], Iterable[Breach]], ...]

    def breaches(self, job: Job) -> dict[str, Breach]:
        assert isinstance(job.release, MarkedRelease)
        found = run_checks(self.subject(job), self.rules)
        return {breach.id: breach for breach in found if breach.trait in job.release.traits}

    def allows(self, job: Job) -> bool:
        """Whether `findings` would hold no error, without the cost of wording and mending them."""
        return not share_an_error(self.breaches(variant).values() for _, variant in _variants(job))

    def findings_for_tree(self, job: Job) -> Sequence[Finding]:
        return () if job.config.is_trial else self.findings(job)

    @by_identity
    def findings(self, job: Job) -> Sequence[Finding]:
        """An error that only some of the candidate releases would raise is a warning that names them."""
        verdicts = [(releases, variant, self.breaches(variant)) for releases, variant in _variants(job)]
        findings: dict[str, Finding] = {}
        for _, variant, breaches in verdicts:
            for breach in (breach for breach in breaches.values() if breach.id not in findings):
                finding = self._finding(variant, breach, breaches)
                alike = [releases for releases, _, others in verdicts if _holds(breach, others)]
                if len(alike) < len(verdicts):
                    names = self.name(release for releases in alike for release in releases)
                    likely = breach.severity == "error" or (breach.severity == "warning" and variant is verdicts[0][1])
                    cause = f"{finding.cause} That is so in {names}; name your release with --trainer."
                    finding = replace(finding, severity="warning" if likely else "info", cause=cause)
                findings[breach.id] = finding
        return list(findings.values())

    def name(self, releases: Iterable[str]) -> str:
        return f"{self.title} {name_releases(releases, load_table(self.table).releases)}"

    def cite(self, trait: str) -> str:
        return _citation(self, trait)

    def _finding(self, job: Job, breach: Breach, breaches: Mapping[str, Breach]) -> Finding:
        origin = next((job.config.origins[key] for key in breach.keys if key in job.config.origins), None)
        return Finding(
            breach.id,
            breach.severity,
            breach.category,
            breach.title,
            breach.cause,
            breach.keys,
            file=origin.file if origin else None,
            line=origin.line if origin else None,
            fixes=self._fixes(job, breach, breaches),
            sources=(self.cite(breach.trait),),
        )

    def _fixes(self, job: Job, breach: Breach, before: Mapping[str, Breach]) -> tuple[Fix, ...]:
        """Those that leave no error; failing that, those that mend this breach and make no other."""
        whole: list[tuple[int, Fix]] = []
        partial: list[Fix] = []
        for remedy in breach.remedies:
            mends = []
            for trial in islice(remedy.trials, TRIALS_PER_REMEDY):
                changes = {key: value for key, value in trial.items() if job.config.values.get(key) != value}
                after = self.breaches(replace(job, config=job.config.with_values(changes)))
                if breach.id in after or _worse(after, before):
                    continue
                mends.append(changed(job.config, changes, remedy.effect))
                if all(other.severity != "error" for other in after.values()):
                    whole.append((len(after), mends[-1]))
                    break
            partial += mends[:1]
        cleanest = [fix for _, fix in sorted(whole, key=lambda pair: pair[0])]
        return tuple({fix.text: fix for fix in cleanest or partial}.values())[:MOST_FIXES]


def share_an_error(verdicts: Iterable[Iterable[Breach | Finding]]) -> bool:
    """Whether one rule is an error under every candidate release. It stops at the first that settles it."""
    shared: set[str] | None = None
    for verdict in verdicts:
        errors = {each.id for each in verdict if each.severity == "error"}
        shared = errors if shared is None else shared & errors
        if not shared:
            return False
    return True


def nearest(key: str, current: int, among: Iterable[int], effect: Effect = "none") -> list[Remedy]:
    """One remedy that lowers the key and one that raises it, the closer first."""
    values = sorted(among)
    sides = [[value for value in reversed(values) if 0 < value < current], [each for each in values if each > current]]
    ordered = sorted(filter(None, sides), key=lambda side: abs(side[0] - current))
    return [Remedy([{key: value} for value in side[:TRIALS_PER_REMEDY]], effect) for side in ordered]


def multiples_around(number: int, step: int) -> range:
    middle = number // step * step
    return range(max(step, middle - TRIALS_PER_REMEDY * step), middle + (TRIALS_PER_REMEDY + 1) * step, step)


def rescaled(prompts_key: str, update_key: str, prompts: int, group: int, update: int, multiple: int) -> Remedy:
    """Moves the update to a nearby multiple and the prompts with it, keeping the updates in a step."""
    updates = max(1, round(prompts * group / update))
    step = lcm(multiple, group // gcd(group, updates))
    sizes = sorted(multiples_around(update, step), key=lambda size: abs(size - update))
    return Remedy([{prompts_key: size * updates // group, update_key: size} for size in sizes], "experiment")


def setting(changes: Changes, effect: Effect = "none") -> Remedy:
    return Remedy([changes], effect)


def group_candidates(
    releases: Iterable[str], traits: Callable[[str], frozenset[str]], defaults: Callable[[str], Changes]
) -> tuple[Candidate, ...]:
    """`releases` are oldest first, and the last is the chosen one."""
    names = list(releases)
    chosen = defaults(names[-1])
    groups: dict[object, Candidate] = {}
    for name in names:
        other = {key: value for key, value in defaults(name).items() if key in chosen and chosen[key] != value}
        likeness = (traits(name), repr(other))
        earlier = groups.pop(likeness).releases if likeness in groups else ()
        groups[likeness] = Candidate((*earlier, name), traits(name), other)
    return tuple(groups.values())


def best_scored(scores: Mapping[str, int]) -> list[str]:
    highest = max(scores.values())
    return [release for release, score in scores.items() if score == highest]


@cache
def bundled_traits(table: Path, release: str) -> frozenset[str]:
    return frozenset(name for name, releases in _trait_releases(table).items() if release in releases)


@cache
def _trait_releases(path: Path) -> dict[str, list[str]]:
    table = load_table(path)
    return {name: table.releases_with(TRAIT + name) for name in named(table.spans, TRAIT)}


def named(entries: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """The entries of a bundled table whose names start with `prefix`, without it."""
    return {name[len(prefix) :]: value for name, value in entries.items() if name.startswith(prefix)}


def _variants(job: Job) -> Iterator[tuple[tuple[str, ...], Job]]:
    """The job as each group of candidate releases would see it, newest first."""
    assert isinstance(job.release, MarkedRelease)
    if not job.release.candidates:
        yield (), job
    for candidate in reversed(job.release.candidates):
        defaults = {key: value for key, value in candidate.defaults.items() if key not in job.config.origins}
        config = job.config.with_values(defaults) if defaults else job.config
        yield candidate.releases, replace(job, release=replace(job.release, traits=candidate.traits), config=config)


def _holds(breach: Breach, others: Mapping[str, Breach]) -> bool:
    return breach.id in others and others[breach.id].severity == breach.severity


def _worse(after: Mapping[str, Breach], before: Mapping[str, Breach]) -> bool:
    return any(
        name not in before and (breach.severity == "error" or breach.category == "batch-split")
        for name, breach in after.items()
    )


@cache
def _citation(book: Rulebook[Any], trait: str) -> str:
    table = load_table(book.table)
    path = table.spans[TRAIT + trait][-1][2]
    return f"{path} {book.markers[trait].function} ({book.name(table.releases_with(TRAIT + trait))})"
