"""Keys that this SkyRL doesn't have, and values of the wrong type."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice

from rltui.findings import Finding, Fix, Severity
from rltui.trainers.config import Unknown
from rltui.trainers.kit.layers.dotlist import DotList
from rltui.trainers.kit.layers.hydra.findings import MOST_FINDINGS, HydraChecks
from rltui.trainers.skyrl.layout import SkyRl
from rltui.trainers.skyrl.releases import KEYS, RELEASES, bundled_code
from rltui.trainers.spelling import unknown_key

_DATACLASSES = ("skyrl/train/config/config.py from_cli_overrides",)


def check_keys(layout: SkyRl) -> Iterator[Finding]:
    release = layout.release
    is_seen = release.source != "inferred" and release.entry.has_stock_keys
    yield from (_of_dataclasses if release.code.fields else _of_hydra)(layout, is_seen)
    yield from _wrong_types(layout)


def _of_hydra(layout: SkyRl, is_seen: bool) -> Iterator[Finding]:
    words = layout.job.launch.words
    searches_further = any("hydra.searchpath" in word.text for word in words)
    is_seen = is_seen and not searches_further
    checks = HydraChecks(layout, "SkyRL", RELEASES.label(layout.release), is_seen, layout.release.entry.is_stock)
    yield from checks.of_composing()
    if checks.files.is_whole:
        known = checks.files.composed.values
        # `+group=option` may bring a whole section from a folder that wasn't read.
        unread = {each.key for each in checks.files.value_overrides if searches_further and each.prefix == "+"}
        found = checks.of_overrides(lambda refusal: [_absent(layout, refusal.key, known, checks.severity)])
        yield from (each for each in found if each.keys[0].partition(".")[0] not in unread)


def _of_dataclasses(layout: SkyRl, is_seen: bool) -> Iterator[Finding]:
    release, arguments = layout.release, layout.config.layer(DotList)
    yield from arguments.findings()
    strange = {each.key: each for each in arguments.assignments if not release.takes(each.key)}
    for key, each in islice(strange.items(), MOST_FINDINGS):
        if key.startswith("+"):
            bare, title = key.lstrip("+"), f"SkyRL refuses the + before {key.rpartition('.')[2].lstrip('+')}"
            can_move = not isinstance(each.value, Unknown)
            fixes = (Fix("Drop the +", set={bare: each.value}, unset=(key,)),) if can_move else ()
            cause = "Its config is no longer Hydra's. A new key must be a field of a config class."
            severity: Severity = "error" if is_seen or release.entry.is_stock else "warning"
            yield Finding("skyrl-plus", severity, "config", title, cause, (key,), fixes=fixes, sources=_DATACLASSES)
        elif not key.startswith("-") and (each.text is not None or release.entry.is_stock):
            yield _absent(layout, key, release.schema.defaults, "error" if is_seen else "warning")


def _absent(layout: SkyRl, key: str, known: Mapping[str, object], severity: Severity) -> Finding:
    having = [name for name in RELEASES.names if key in bundled_code(name).defaults]
    note = f"It is a key of {RELEASES.name(having)}." if having else ""
    if not layout.release.entry.has_stock_keys:
        note = f"{note} {layout.release.entry.path} may add it.".strip()
    return unknown_key(
        key,
        layout.config,
        known,
        trainer=RELEASES.label(layout.release),
        severity=severity,
        renamed_to=KEYS.other_name(key, known),
        removed=RELEASES.was_removed(having, layout.release),
        note=note,
        sources=_DATACLASSES if layout.release.code.fields else (),
    )


def _wrong_types(layout: SkyRl) -> Iterator[Finding]:
    """Nothing converts them, so text stays text: it fails in arithmetic, and counts as true."""
    defaults = layout.release.code.defaults
    for key in layout.config.origins:
        value, kind = layout.config.values.get(key), type(defaults.get(key))
        if kind in (bool, int, float) and isinstance(value, str) and "${" not in value:
            title = f"{key.rpartition('.')[2]} is the text {value[:30]!r}"
            is_main = kind is not bool and any(layout.key(line.name) == key for line in KEYS.help)
            reading = f"counts as {str(bool(value)).lower()}" if kind is bool else "is no number"
            cause = f"SkyRL doesn't convert it, so it {reading}."
            yield Finding("wrong-type", "error" if is_main else "warning", "config", title, cause, (key,))
