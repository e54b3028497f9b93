"""Which releases a set of keys allows, and how checks are run when there are several."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from rltui.findings import Finding, has_error
from rltui.trainers.config import Config
from rltui.trainers.kit.schemas.dataclasses import Field
from rltui.trainers.rulebook import share_an_error
from rltui.trainers.source import name_releases, release_for
from rltui.trainers.trainer import Job
from rltui.trainers.trl.release import Candidate, fields_in, release_of, table, traits_of
from rltui.trainers.trl.traits import CONFIG_CLASSES, RULE_TRAITS

# Keys whose presence or default changes a rule.
_RULE_KEYS = ("vllm_mode", "vllm_device", "steps_per_generation", "num_iterations", "num_generations", "rloo_k")
_TRANSFORMERS_OF_ITS_DAY = {"0.14.0": "4.48.3", "0.18.0": "4.52.4", "0.22.0": "4.56.2", "0.28.0": "5.0.0"}


def training_arguments(trl: str | None) -> dict[str, Field]:
    """With transformers unknown: every key that any release has had, and the defaults of TRL's own day."""
    known = table("transformers")
    fields = fields_in({name: spans[-1][2] for name, spans in known.spans.items()}, "TrainingArguments")
    day = _TRANSFORMERS_OF_ITS_DAY[release_for(trl, list(_TRANSFORMERS_OF_ITS_DAY)) or "0.14.0"]
    fields |= fields_in(known.at(day), "TrainingArguments")
    return {key: field._replace(note="") if field.note == "required" else field for key, field in fields.items()}


def most_alike(entries: Mapping[str, Any], algorithm: str, declared: str | None) -> str:
    """The bundled release whose keys and traits are closest. The declared version breaks ties."""
    known = table("trl")
    prefixes = (f"{CONFIG_CLASSES[algorithm]}.", f"{algorithm}:")
    own = {name for name in entries if name.startswith(prefixes)}
    distance = dict.fromkeys(known.releases, len(own))
    for name in filter(lambda name: name.startswith(prefixes), known.spans):
        for release in known.releases_with(name):
            distance[release] += -1 if name in own else 1
    closest = min(reversed(known.releases), key=distance.__getitem__)
    claimed = release_for(declared, known.releases)
    return claimed if claimed and distance[claimed] == distance[closest] else closest


def infer_candidates(keys: Collection[str], algorithm: str, among: Iterable[str]) -> tuple[Candidate, ...]:
    """Of `among`, the releases that know the most of these keys, oldest first. A deprecated key counts for half."""
    known, config_class = table("trl"), CONFIG_CLASSES[algorithm]
    scores = dict.fromkeys(among, 0)
    for key in set(keys) - training_arguments(None).keys():
        for name in (f"{config_class}.{key}", f"ModelConfig.{key}"):
            for first, last, row in known.spans.get(name, ()):
                for release in scores.keys() & known.releases[first : last + 1]:
                    scores[release] += 1 if "deprecated" in row[2:3] else 2
    best = max(scores.values())
    candidates: list[Candidate] = []
    for release in (name for name, score in scores.items() if score == best):
        entries = known.at(release)
        candidate = Candidate((release,), traits_of(entries, algorithm), fields_in(entries, config_class))
        if candidates and _rules(candidates[-1]) == _rules(candidate):
            candidate = replace(candidate, releases=(*candidates.pop().releases, release))
        candidates.append(candidate)
    return tuple(candidates)


def _rules(candidate: Candidate) -> tuple[object, ...]:
    return candidate.traits & RULE_TRAITS.keys(), *map(candidate.fields.get, _RULE_KEYS)


def across_candidates(job: Job, check: Callable[[Job], Iterable[Finding]]) -> Iterator[Finding]:
    """What holds in only some of the possible releases is a warning that names them."""
    release = release_of(job)
    if len(release.candidates) < 2:
        yield from check(job)
        return
    found: dict[str, list[tuple[Candidate, Finding]]] = {}
    for candidate in release.candidates:
        for finding in check(_under(job, candidate)):
            found.setdefault(finding.id, []).append((candidate, finding))
    for results in found.values():
        errors = [pair for pair in results if pair[1].severity == "error"]
        holding = errors or results
        finding = holding[-1][1]
        if len(holding) == len(release.candidates):
            yield finding
            continue
        names = name_releases((name for candidate, _ in holding for name in candidate.releases), table("trl").releases)
        way = "pass --trainer trl@VERSION or --python" if release.is_guess else "pass --python, without a version"
        cause = f"In TRL {names}: {finding.cause} Your release isn't known; {way}."
        yield replace(finding, severity="info" if finding.severity == "info" else "warning", cause=cause)


def fails_on_every_candidate(job: Job, check: Callable[[Job], Iterable[Finding]]) -> bool:
    candidates = reversed(release_of(job).candidates)
    return (
        share_an_error(check(_under(job, each)) for each in candidates)
        if release_of(job).candidates
        else has_error(check(job))
    )


def _under(job: Job, candidate: Candidate) -> Job:
    release, config = release_of(job), job.config
    if candidate is release.candidates[-1]:
        return job
    values = dict(config.values)
    for key in (*_RULE_KEYS, "vllm_gpu_memory_utilization", "beta"):
        if key not in config.origins and (key not in values or values[key] == release.defaults.get(key)):
            values[key] = candidate.fields[key].default if key in candidate.fields else None
    version = candidate.releases[-1] if release.is_guess else release.version
    earlier = replace(release, version=version, traits=candidate.traits, fields=candidate.fields)
    return replace(job, release=earlier, config=Config(values, config.origins))
