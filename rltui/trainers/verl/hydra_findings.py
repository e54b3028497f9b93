"""What stops Hydra or OmegaConf besides an unknown key: files, config groups, removals and interpolations."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice

from rltui.findings import Finding, Fix, Severity
from rltui.trainers.config import Unknown
from rltui.trainers.interpolation import Resolver
from rltui.trainers.spelling import closest_key
from rltui.trainers.trainer import Job
from rltui.trainers.verl.composition import Composed
from rltui.trainers.verl.config_files import Composer
from rltui.trainers.verl.documents import Objection
from rltui.trainers.verl.keys import short
from rltui.trainers.verl.refusals import Refusal
from rltui.trainers.verl.release import as_verl
from rltui.trainers.verl.settings import as_settings
from rltui.trainers.verl.traits import Trait

MOST_FINDINGS = 12
_COMPOSING = ("Hydra's defaults_list.py create_defaults_list",)


def composition_findings(job: Job, composer: Composer, composed: Composed) -> Iterator[Finding]:
    release = as_verl(job.release)
    if composed.unreadable:
        yield Finding("config-unreadable", "error", "config", "A config file is no valid YAML", composed.unreadable)
    # A program of the user's own may register configs in code.
    sees_all = release.knows_every_key and release.entry.path.startswith("verl/") and composer.sees_all(composed)
    wrong = dict(_wrong_options(job, composer, composed)) if sees_all else {}
    unfound = [name for name in composed.missing if name not in wrong]
    for name in unfound[:1]:
        cause = "Hydra stops if it can't find it either. Until it is read, verl's defaults stand in for it."
        if release.root is None and not release.entry.path.startswith("verl/"):
            cause += " Run rltui from the checkout."
        yield Finding("config-missing", "warning", "config", f"The config {name[-50:]} wasn't found", cause)
    objections = [each for each in composed.objections if each.is_certain or not composed.missing]
    for objection in [*wrong.values(), *objections][:MOST_FINDINGS]:
        is_sure = objection.is_certain or (sees_all and not unfound and not _has_unknown_arguments(job))
        yield _finding_of(objection, job, composer, "error" if is_sure else "warning")


def _wrong_options(job: Job, composer: Composer, composed: Composed) -> Iterator[tuple[str, Objection]]:
    for choice, path in composed.wrong_choices:
        options = composer.options_of(choice.group, as_verl(job.release).codebase)
        name = posixpath.basename(path).removesuffix(".yaml")
        # Files whose names begin with _ aren't read.
        if options and not job.launch.words[choice.word].unknowns and "/_" not in path and "${" not in path:
            is_plain = not choice.prefix and choice.package is None and isinstance(choice.option, str)
            meant = next(iter(get_close_matches(name, options, 1)), None) if is_plain else None
            cause = f"Hydra stops, as it has only {', '.join(options[:12])}."
            yield path, Objection(f"{choice.group} has no option {name[:40]}", cause, choice.word, instead=meant)


def _has_unknown_arguments(job: Job) -> bool:
    return any(word.unknowns and "=" not in word.text for word in job.launch.words[3:])


def _finding_of(objection: Objection, job: Job, composer: Composer, severity: Severity) -> Finding:
    override = next((each for each in composer.overrides if each.index == objection.word), None)
    fixes = []
    if override and objection.instead:
        key, option = override.key, objection.instead
        fixes.append(Fix(f"Write {key}={option}", set={key: option}, unset=(key,) if override.prefix else ()))
    elif override and (edits := job.launch.removal(override.index)):
        fixes.append(Fix("Remove it", edits=edits))
    return Finding(
        "config-refused",
        severity,
        "config",
        objection.title,
        objection.cause,
        keys=(override.key,) if override else (),
        file=override.origin.file if override else objection.file,
        line=override.origin.line if override else objection.line,
        fixes=tuple(fixes),
        sources=_COMPOSING,
    )


def refused_override(refusal: Refusal, job: Job, severity: Severity) -> Finding:
    override = refusal.override
    edits = job.launch.removal(override.index)
    return Finding(
        "override-refused",
        severity,
        "config",
        f"Hydra refuses {override.prefix}{short(override.key)}",
        refusal.reason,
        keys=(override.key,),
        file=override.origin.file,
        line=override.origin.line,
        fixes=(Fix("Remove it", edits=edits),) if edits else (),
        sources=("Hydra's config_loader_impl.py _apply_overrides_to_config",),
    )


def broken_interpolations(job: Job) -> Iterator[Finding]:
    """verl resolves its whole config before it starts a worker, so one that nothing reads stops it too."""
    config, release = as_settings(job.config), as_verl(job.release)
    unresolved = [key for key in config.written if type(config.values.get(key)) is Unknown]
    resolver = Resolver(config.raw, config.environment)
    for key in unresolved:
        resolver.leaf(key)
    is_stock = release.knows_every_key and release.entry.path.startswith("verl/") and not _has_unknown_arguments(job)
    for key in islice(filter(resolver.faults.__contains__, unresolved), MOST_FINDINGS):
        kind, name = resolver.faults[key]
        is_sure, origin, fixes = is_stock, config.origins[key], []
        if kind == "resolver":
            is_sure = is_stock and Trait.REGISTERS_RESOLVERS not in release.codebase.traits
            title, cause = f"calls {name}, which is no resolver", "Neither OmegaConf nor verl's own code defines it."
        elif kind == "cycle":
            title, cause = "refers to itself", f"It does so through {name}."
        else:
            title, cause = f"refers to {short(name)}, which is no key", "There is no value to put in its place."
            written = config.written[key]
            if (meant := closest_key(name, config.raw)) and isinstance(written, str) and f"{{{name}}}" in written:
                fixes.append(Fix(f"Refer to {meant}", set={key: written.replace(f"{{{name}}}", f"{{{meant}}}")}))
        yield Finding(
            "interpolation-broken",
            "error" if is_sure else "warning",
            "config",
            f"{short(key)} {title}",
            f"{cause} verl stops when it resolves its config.",
            keys=(key,),
            file=origin.file,
            line=origin.line,
            fixes=tuple(fixes),
            sources=("main_ppo.py OmegaConf.resolve",),
        )
