"""How a NeMo-RL launch is written: its files, its overrides, and the names and types of its keys."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from rltui.findings import Finding, Fix, Severity
from rltui.launchfile.yaml import yamlfile
from rltui.trainers.config import Config, Unknown
from rltui.trainers.hydra_style import Override, check_overrides, read_overrides
from rltui.trainers.kit.settings import Settings
from rltui.trainers.nemo_rl.composition import Composition, UnusableConfig
from rltui.trainers.nemo_rl.layers import ConfigFiles, has_key
from rltui.trainers.nemo_rl.layout import NemoRl
from rltui.trainers.nemo_rl.releases import RELEASES
from rltui.trainers.nemo_rl.stock import BASE_CONFIG, KEYS, NemoRelease, releases_with_key
from rltui.trainers.spelling import closest_key, unknown_key
from rltui.trainers.trainer import Job

_FREE_FORM = re.compile(r"^(?:env|data\.(?:train|validation|default))\.|(?:kwargs|overrides|env_vars|sglang_cfg)\.")
_REFERENCE = re.compile(r"\$\{(\w[\w.]*)\}")
MOST_KEYS_SPELT = 50


def check_keys(layout: NemoRl) -> Iterator[Finding]:
    job, release, written = layout.job, layout.release, layout.config.layer(ConfigFiles).written
    yield from (_gap(job, release, gap) for gap in _worth_telling(written.gaps))
    if "strict-overrides" in release.traits:
        yield from check_overrides(job.launch)
    refused = list(_refused_overrides(job, release, written))
    yield from refused
    yield from _unread_keys(job, release, {finding.keys[0] for finding in refused})
    yield from _mistyped(job, release)
    if written.complete:
        yield from _broken_references(layout.config)
        yield from _absent_keys(job, release)


def _worth_telling(gaps: list[UnusableConfig]) -> list[UnusableConfig]:
    """A stand-in's own parents are missing for the same reason."""
    absent = {gap.path for gap in gaps if gap.kind == "stock-used"}
    return list({gap.path: gap for gap in gaps if gap.named_by not in absent}.values())


def _gap(job: Job, release: NemoRelease, gap: UnusableConfig) -> Finding:
    name = posixpath.basename(gap.path)
    child = job.launch.files.get(gap.named_by or "")
    severity: Severity = "warning"
    if gap.kind == "unreadable":
        severity, title, cause = "error", f"{name} can't be read", gap.reason
    elif gap.kind == "misplaced":
        severity = "error" if release.surely_has("parents-beside-top") else "warning"
        title = f"{name} will be looked for in the wrong folder"
        cause = f"A parent's own defaults are taken relative to the first file, so it opens {gap.path}."
    elif gap.kind == "missing":
        title, cause = f"{name} was not found", f"The values that come from {gap.path} are unknown."
    else:
        elsewhere = job.hardware.source == "--gpus" or job.launch.in_container or gap.named_by is None
        severity = "info" if elsewhere else "warning"
        title = f"{name} was not found, so the stock one is assumed"
        cause = f"Its values are those of {RELEASES.title} {release.nearest}. The job will look for {gap.path}."
    line = yamlfile.line_of(child, "defaults") if child else None
    sources = (RELEASES.cite("parents-beside-top"),) if gap.kind == "misplaced" else ()
    return Finding(f"config-{gap.kind}", severity, "config", title, cause, (), gap.named_by, line, sources=sources)


def _refused_overrides(job: Job, release: NemoRelease, written: Composition) -> Iterator[Finding]:
    """Hydra changes only keys that the config holds, and adds only those that it doesn't."""
    if "strict-overrides" not in release.traits or written.top is None:
        return
    if any(gap.kind in ("missing", "unreadable") for gap in written.gaps):
        return
    sure = release.surely_has("strict-overrides") and (written.complete or release.source != "inferred")
    severity: Severity = "error" if sure and job.launch.kind != "trace" else "warning"
    values, seen = dict(written.values), set()
    for override in read_overrides(job.launch):
        if override.prefix in ("", "~") and not has_key(values, override.key):
            yield _not_in_config(job, release, override, values, severity)
        elif override.prefix == "+" and override.key not in seen and _adds_what_exists(override, values):
            yield _respelt(job, override, "", f"+{override.key} adds a key that the config has", severity)
        if override.prefix.startswith("+") or override.key in values:
            values |= yamlfile.flatten({override.key: override.value})
        seen.add(override.key)


def _adds_what_exists(override: Override, values: dict[str, object]) -> bool:
    return values.get(override.key) is not None and not isinstance(override.value, dict | list | Unknown)


def _respelt(job: Job, override: Override, prefix: str, title: str, severity: Severity) -> Finding:
    fixes: tuple[Fix, ...] = ()
    if override.prefix == "~":
        fixes = (Fix(f"Remove ~{override.key}", unset=(override.key,)),)
    elif not isinstance(override.value, Unknown):
        fixes = (Fix(f"Set {prefix}{override.key} instead", {override.key: override.value}, (override.key,)),)
    cause = "An override needs a `+` exactly when its key is new to the config. The job stops as it starts."
    origin, sources = override.origin, (RELEASES.cite("strict-overrides"),)
    keys = (override.key,)
    return Finding(
        "override-prefix",
        severity,
        "config",
        title,
        cause,
        keys,
        origin.file,
        origin.line,
        fixes=fixes,
        sources=sources,
    )


def _not_in_config(
    job: Job, release: NemoRelease, override: Override, values: dict[str, object], severity: Severity
) -> Finding:
    key = override.key
    renamed = KEYS.other_name(key, values)
    meant_as_new = key in release.keys or (_FREE_FORM.search(key) and not closest_key(key, values))
    if override.prefix == "~" or (meant_as_new and not renamed):
        return _respelt(job, override, "+", f"The config has no {key} to override", severity)
    having = releases_with_key(key)
    note = f"It is a key of {RELEASES.name(having)}. " if having else ""
    return unknown_key(
        key,
        _as_written_beside(key, job.config),
        {*values, *release.keys},
        trainer="The config" if release.source == "inferred" else RELEASES.label(release),
        severity=severity,
        renamed_to=renamed,
        removed=RELEASES.was_removed(having, release),
        note=f"{note}Overriding it stops the job as it starts.",
        sources=(RELEASES.cite("strict-overrides"),),
    )


def _as_written_beside(key: str, config: Config) -> Config:
    """A parent's value for the key that was meant is no reason not to rename this one."""
    file = config.origins[key].file if key in config.origins else None
    return Config(config.values, {name: origin for name, origin in config.origins.items() if origin.file == file})


def _unread_keys(job: Job, release: NemoRelease, told: set[str]) -> Iterator[Finding]:
    """NeMo-RL ignores a key that it doesn't know, so one is remarked on only when another seems to be meant."""
    config = job.config
    strangers = [key for key in config.origins if key not in release.keys and key not in told and key in config]
    for key in [key for key in strangers if not _FREE_FORM.search(key)][:MOST_KEYS_SPELT]:
        renamed = KEYS.other_name(key, release.keys)
        having = releases_with_key(key)
        meant = renamed or (None if having else closest_key(key, release.keys))
        if has_key(release.keys, key) or not (meant or (having and release.source != "inferred")):
            continue
        note = f"It is a key of {RELEASES.name(having)}. " if having else ""
        finding = unknown_key(
            key,
            _as_written_beside(key, config),
            release.keys,
            trainer=RELEASES.label(release),
            severity="warning" if meant else "info",
            renamed_to=renamed,
            removed=not meant,
            note=f"{note}Unless a fork reads it, it is silently ignored.",
        )
        yield (
            finding
            if meant or RELEASES.was_removed(having, release)
            else replace(finding, id="unknown-key", cause=note + "Here it is ignored.")
        )


def _mistyped(job: Job, release: NemoRelease) -> Iterator[Finding]:
    for key, origin in job.config.origins.items():
        value, kind = job.config.values.get(key), release.keys.get(key)
        if kind and isinstance(value, str) and value != "???":
            meant = yamlfile.load(value) if re.fullmatch(r"[\w.+-]{1,20}", value) else None
            fixes = (Fix(f"Write {value} without quotes", {key: meant}),) if isinstance(meant, int | float) else ()
            wanted = "a switch" if kind == "bool" else "a number"
            title = f"{key.rpartition('.')[2]} is the text {value[:20]!r}, not {wanted}"
            cause = "Any text counts as true." if kind == "bool" else "It may fail where it is used."
            yield Finding("key-type", "warning", "config", title, cause, (key,), origin.file, origin.line, fixes=fixes)


def _broken_references(config: Settings) -> Iterator[Finding]:
    for key, formula in config.raw.items():
        if not (isinstance(formula, str) and isinstance(config.values.get(key), Unknown)):
            continue
        if missing := next((name for name in _REFERENCE.findall(formula) if not has_key(config.values, name)), None):
            meant, origin = closest_key(missing, config.values), config.origins.get(key)
            yield Finding(
                "interpolation",
                "error",
                "config",
                f"{key.rpartition('.')[2]} refers to {missing}, which isn't set",
                "Every interpolation is resolved at start-up, so the job stops there.",
                (key,),
                origin.file if origin else None,
                origin.line if origin else None,
                fixes=(Fix(f"Refer to {meant}", {key: formula.replace(missing, meant)}),) if meant else (),
            )


def _absent_keys(job: Job, release: NemoRelease) -> Iterator[Finding]:
    """As when a whole config is carried over to a later release."""
    values = job.config.values
    absent = [key for key in release.needed if key not in values and not has_key(values, key)]
    if absent and release.source != "inferred" and not has_key(values, "ppo"):
        stock = yamlfile.flatten(release.stock[BASE_CONFIG])
        yield Finding(
            "keys-absent",
            "warning",
            "config",
            f"The config lacks {len(absent)} of the keys that {RELEASES.label(release)} reads",
            f"{', '.join(absent[:4])}{', …' * (len(absent) > 4)}: reading one that is absent raises a KeyError.",
            tuple(absent),
            fixes=(Fix("Add them with the stock values", {key: stock[key] for key in absent}, effect="experiment"),),
            sources=(RELEASES.cite("setup"),),
        )
