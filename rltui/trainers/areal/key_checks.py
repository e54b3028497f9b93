"""Keys that Hydra or the dataclasses refuse: absent from the config, undeclared, mistyped or left without a value."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from rltui.findings import Finding, Fix, Severity
from rltui.trainers.areal.layout import MODE, Areal
from rltui.trainers.areal.releases import RELEASES, fields_of
from rltui.trainers.areal.schema import CLI_ARGS, SECTION
from rltui.trainers.config import Unknown
from rltui.trainers.kit.layers.hydra.documents import MISSING
from rltui.trainers.kit.layers.hydra.findings import MOST_FINDINGS, OVERRIDING, HydraChecks
from rltui.trainers.spelling import unknown_key

if TYPE_CHECKING:
    from rltui.trainers.kit.layers.hydra.refusals import Refusal

_LOADING = f"{CLI_ARGS} load_expr_config"
_TAKES = {"int": (int, str), "float": (int, float, str), "bool": (bool, int, str), "str": (bool, int, float, str)}
_KINDS = {"int": "a whole number", "float": "a number", "bool": "true or false", "str": "text"}


def check_keys(layout: Areal) -> Iterator[Finding]:
    release, command = layout.release, layout.command
    if command.config is None:
        yield Finding("config-missing", "error", "config", "No --config is given", "AReaL stops without that file.")
        return
    hydra = HydraChecks(layout, "AReaL", RELEASES.label(release), True, release.script.own_keys is not None)
    # The launcher takes the script's name out before Hydra sees the rest.
    script = posixpath.basename(command.script or "") if command.launcher else ""
    yield from (each for each in hydra.of_composing() if not (script and script in f"{each.title} {each.cause}"))
    if not hydra.files.is_whole or release.unfamiliar:
        return
    undeclared = list(islice(_undeclared(layout), MOST_FINDINGS))
    yield from undeclared
    told = {finding.keys[0] for finding in undeclared}
    yield from hydra.of_overrides(lambda refusal: [] if refusal.override.key in told else [_needs_plus(refusal)])
    yield from hydra.of_interpolations(_LOADING, may_add_resolvers=True)
    yield from islice(_values(layout), MOST_FINDINGS)


def _severity(layout: Areal) -> Severity:
    release = layout.release
    is_read = release.root is not None or not (release.is_guess or release.outgrown)
    return "error" if is_read and release.script.own_keys is not None else "warning"


def _is_the_scripts(layout: Areal, key: str) -> bool:
    top, own = key.partition(".")[0], layout.release.script.own_keys
    return top not in layout.release.fields if own is None else top in own


def _undeclared(layout: Areal) -> Iterator[Finding]:
    release, config, fields = layout.release, layout.config, layout.release.fields
    for key in config.origins:
        if key in fields or key not in config or _is_the_scripts(layout, key):
            continue
        holder = key
        while holder and holder not in fields:
            holder = holder.rpartition(".")[0]
        if holder and not fields[holder].type.startswith(SECTION):
            continue  # A dict or a list takes any key.
        having = [name for name in RELEASES.names if key in fields_of(name)]
        note = f"It is a key of {RELEASES.name(having)}. " * bool(having) + "AReaL stops at a key that isn't declared."
        yield unknown_key(
            key,
            config,
            () if having else fields,
            trainer=RELEASES.label(release),
            severity=_severity(layout),
            removed=RELEASES.was_removed(having, release),
            note=note + " Your script's config class may declare it." * (release.script.own_keys is None),
            sources=(_LOADING,),
        )


def _needs_plus(refusal: Refusal) -> Finding:
    override = refusal.override
    is_known = not isinstance(override.value, Unknown)
    return Finding(
        "key-needs-plus",
        "error",
        "config",
        f"{override.key} isn't in the config, so it needs a +",
        "Hydra applies overrides before AReaL adds its defaults, and refuses a key that the YAML lacks.",
        keys=(override.key,),
        file=override.origin.file,
        line=override.origin.line,
        fixes=(Fix(f"Write +{override.key}", set={override.key: override.value}),) * is_known,
        sources=OVERRIDING,
    )


def _values(layout: Areal) -> Iterator[Finding]:
    config, fields = layout.config, layout.release.fields
    is_older = config.values.get(MODE) and config.values.get("actor.backend") == MISSING
    for key, written in config.raw.items():
        if (field := fields.get(key)) is None or (written != MISSING and key not in config.origins):
            continue
        value, kind, origin = config.values.get(key), field.type.rstrip("?"), config.origins.get(key)
        if _is_the_scripts(layout, key) or (is_older and key.endswith(".backend")):
            continue
        if written == MISSING:
            name, title, cause = "missing-key", f"{key} has no value", "It has no default, so AReaL stops."
        elif kind in _TAKES and not _fits(value, written, field.type):
            name, title = "wrong-type", f"{key} can't be {'null' if value is None else str(value)[:40]}"
            cause = f"It takes {_KINDS[kind]}."
        elif kind.startswith(SECTION) and isinstance(value, int | float | str | list):
            name, title, cause = "wrong-type", f"{key} can't be {str(value)[:40]}", "It is a section of other keys."
        else:
            continue
        is_whole = kind == "int" and isinstance(value, float) and value.is_integer()
        yield Finding(
            name,
            _severity(layout),
            "config",
            title,
            cause,
            keys=(key,),
            file=origin.file if origin else None,
            line=origin.line if origin else None,
            fixes=(Fix(f"Write {value:.0f}", set={key: int(f"{value:.0f}")}),) if is_whole else (),
            sources=(_LOADING,),
        )


def _fits(value: object, written: object, declared: str) -> bool:
    """Text that is still text here wasn't convertible, unless a reference brought it."""
    kind = declared.rstrip("?")
    if value is None or isinstance(value, Unknown):
        return value is not None or declared.endswith("?")
    return type(value) in _TAKES[kind] and (kind == "str" or not isinstance(value, str) or value != written)
