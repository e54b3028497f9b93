"""How the settings are written: missing config files, and keys that are unknown, renamed or mistyped."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from rltui.findings import Finding, Fix, Severity
from rltui.trainers.config import Unknown
from rltui.trainers.kit.layers.hydra.findings import MOST_FINDINGS, OVERRIDING, HydraChecks
from rltui.trainers.kit.layers.hydra.refusals import Refusal
from rltui.trainers.spelling import closest_key, unknown_key
from rltui.trainers.verl.keys import ACTOR, KEYS, MODEL, ROLLOUT, STRATEGY, short
from rltui.trainers.verl.layout import VerlLayout
from rltui.trainers.verl.stock import VERL_TABLE, VerlCode, VerlRelease, bundled_code, in_words, verl_table

_COUNTS = ("batch_size", "_length", "nnodes", "_per_node", ".n")
"""Keys whose type `options` checks."""
_ALWAYS_BUILT = (f"{ACTOR}.", f"{ROLLOUT}.", f"{MODEL}.")
"""The sections that become dataclasses whatever the job."""


def check_keys(layout: VerlLayout) -> Iterator[Finding]:
    release, files = layout.release, layout.files
    hydra = HydraChecks(layout, "verl", release.label, release.knows_every_key, release.entry.is_verls)
    yield from hydra.of_composing()
    if not (files.is_whole and files.composed.values):
        return
    if misdirected := _meant_for_megatron(hydra.refused, release):
        yield _needs_megatron_config(misdirected, release, hydra.severity)
    yield from hydra.of_overrides(lambda each: () if each in misdirected else [_absent(layout, each, hydra.severity)])
    added = [each.key for each in files.value_overrides if each.prefix.startswith("+")]
    fieldless = dict(islice(_without_field(added, files.composed.values, release.code.fields), MOST_FINDINGS))
    for key, class_name in fieldless.items():
        if not (misdirected and ".megatron." in key):
            yield _fieldless(layout, key, class_name, hydra.severity)
    yield from _added_by_mistake(layout, [key for key in added if key not in fieldless])
    yield from _mistyped(layout)
    yield from hydra.of_interpolations("main_ppo.py OmegaConf.resolve", layout.has("registers-resolvers"))


@lru_cache(maxsize=64)
def _releases_with(key: str, strategy: str) -> list[str]:
    return [name for name in verl_table().releases if key in bundled_code(VERL_TABLE, name).defaults(strategy)]


def _keys_it_may_mean(release: VerlRelease, known: Mapping[str, object]) -> Collection[str]:
    """Few keys can make an old release the best guess, though the user has a new one."""
    if release.source != "inferred":
        return known
    return {*known, *bundled_code(VERL_TABLE, verl_table().releases[-1]).defaults(known.get(STRATEGY))}


def _renamed(key: str, known: Mapping[str, object]) -> str | None:
    return None if key in known else KEYS.other_name(key, known)


def _meant_for_megatron(refused: list[Refusal], release: VerlRelease) -> list[Refusal]:
    absent = [each for each in refused if each.kind == "absent" and ".megatron." in each.key]
    return [each for each in absent if each.key in release.code.defaults("megatron")]


def _needs_megatron_config(refused: list[Refusal], release: VerlRelease, severity: Severity) -> Finding:
    has_group = "model_engine" in release.code.defaults()
    fix = Fix("Add model_engine=megatron", set={"model_engine": "megatron"})
    return Finding(
        "megatron-keys",
        severity,
        "config",
        "Megatron's keys are set, but the config is FSDP's",
        f"Hydra refuses {short(refused[0].key)}, which only Megatron's config has.",
        keys=tuple(each.key for each in refused),
        fixes=(fix if has_group else Fix("Pass --config-name=ppo_megatron_trainer"),),
        sources=OVERRIDING,
    )


def _absent(layout: VerlLayout, refusal: Refusal, severity: Severity) -> Finding:
    release, key, known = layout.release, refusal.key, layout.files.composed.values
    releases, having = verl_table().releases, _releases_with(key, str(known.get(STRATEGY)))
    note = "Hydra refuses it." if release.knows_every_key else "Unless yours is a fork that adds it, Hydra refuses it."
    if having:
        note = f"It is a key of {in_words(having)}. {note}"
    is_older = release.nearest in releases and all(
        releases.index(name) < releases.index(release.nearest) for name in having
    )
    finding = unknown_key(
        key,
        layout.config,
        () if having else _keys_it_may_mean(release, known),
        trainer=release.label if not having or release.source != "inferred" else f"verl {release.version or ''}",
        severity=severity,
        renamed_to=_renamed(key, known),
        removed=bool(having) and is_older,
        note=note,
        sources=OVERRIDING,
    )
    finding = replace(finding, title=finding.title.replace(key, short(key)), line=refusal.override.origin.line)
    value = refusal.override.value
    if refusal.override.prefix or refusal.override.key != key or len(finding.keys) > 1 or isinstance(value, Unknown):
        return finding
    add = Fix("Add it with +, if your own code reads it", set={key: value}, confirmed=False)
    return replace(finding, fixes=(*finding.fixes, add))


def _without_field(
    added: Iterable[str], defaults: Mapping[str, object], fields: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, str]]:
    """Each added key that a config class lacks, with that class."""
    for key in added:
        parts = key.split(".")
        for depth in range(2, len(parts)) if key.startswith(_ALWAYS_BUILT) else ():
            name = str(defaults.get(".".join([*parts[:depth], "_target_"]))).rpartition(".")[2]
            if name not in fields:
                break
            if parts[depth] not in fields[name]:
                yield key, name
                break


def _fieldless(layout: VerlLayout, key: str, class_name: str, severity: Severity) -> Finding:
    release, known = layout.release, layout.files.composed.values
    finding = unknown_key(
        key,
        layout.config,
        known,
        trainer=release.label,
        severity=severity,
        renamed_to=_renamed(key, known),
        note=f"Hydra adds it, but from 0.6 verl then builds a {class_name}, which has no such field.",
        sources=("utils/config.py omega_conf_to_dataclass (verl 0.6.0 and later)",),
    )
    return replace(finding, title=finding.title.replace(key, short(key)))


def _added_by_mistake(layout: VerlLayout, added: Iterable[str]) -> Iterator[Finding]:
    """`+key` and a YAML file may add any key, so a misspelt one is silently ignored."""
    release, composed = layout.release, layout.files.composed
    strategy = str(composed.values.get(STRATEGY))
    stock = release.code.defaults(strategy)
    new = [
        *(key for key in added if key not in composed.values),
        *(key for key in composed.written_at if key not in stock),
    ]
    for key in new[: MOST_FINDINGS * 4]:
        meant = _misspelling_of(key, release.code, strategy) if key in layout.config else None
        if meant and meant not in layout.config.origins:
            note = "Hydra accepts it, and nothing in verl reads it."
            yield unknown_key(key, layout.config, (meant,), trainer=release.label, severity="warning", note=note)


@lru_cache(maxsize=256)
def _misspelling_of(key: str, code: VerlCode, strategy: str) -> str | None:
    """Stricter than for a refused key, as a fork's new key is often an old one with a word changed or added."""
    section, _, name = key.rpartition(".")
    known = code.defaults(strategy)
    siblings = [other for other in known if other.rpartition(".")[0] == section and abs(len(other) - len(key)) <= 2]
    meant = closest_key(key, siblings)
    if meant is None or len(name) < 6:
        return None
    letters, meant_letters = Counter(name), Counter(meant.rpartition(".")[2])
    return meant if (letters - meant_letters).total() + (meant_letters - letters).total() <= 2 else None


def _mistyped(layout: VerlLayout) -> Iterator[Finding]:
    """Text where a switch belongs is true, whatever it says."""
    config, defaults = layout.config, layout.files.composed.values
    for key in config.origins:
        value, default = config.values.get(key), defaults.get(key)
        if not isinstance(value, str):
            continue
        if isinstance(default, bool) and value:
            meant = value.lower() in ("yes", "on", "true") or closest_key(value, ("true", "false")) == "true"
            cause, fixes = "Python counts any text as true.", [Fix(f"Set it to {meant}", set={key: meant})]
        elif type(default) in (int, float) and not key.endswith(_COUNTS) and not value[:1].isdigit():
            cause, fixes = f"verl expects a number, such as its default of {default}.", []
        else:
            continue
        title = f"{short(key)} is the text {value[:20]!r}"
        yield Finding("mistyped-value", "warning", "config", title, cause, keys=(key,), fixes=tuple(fixes))
