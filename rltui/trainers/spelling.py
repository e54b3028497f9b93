"""The finding for a key that the trainer doesn't have: misspelt, misplaced, renamed or removed."""

from __future__ import annotations

from collections.abc import Collection
from difflib import SequenceMatcher
from functools import lru_cache

from rltui.findings import Finding, Fix, Severity
from rltui.trainers.config import Config, Unknown

CLOSE_ENOUGH = 0.8
LONGEST_COMPARED = 200


def _similarity(written: str, known: str) -> float:
    matcher = SequenceMatcher(None, written, known)
    if matcher.real_quick_ratio() < CLOSE_ENOUGH or matcher.quick_ratio() < CLOSE_ENOUGH:
        return 0.0
    return matcher.ratio()


def closest_key(key: str, known: Collection[str]) -> str | None:
    """The known key that was most likely meant: a similar name, in the most similar section."""
    return _closest_key(key, frozenset(known)) if len(key) <= LONGEST_COMPARED else None


@lru_cache(maxsize=256)
def _closest_key(key: str, known: frozenset[str]) -> str | None:
    section, _, name = key.lower().replace("-", "_").rpartition(".")
    split = {other: other.lower().replace("-", "_").rpartition(".") for other in known if other != key}
    names = {other: _similarity(name, other) for other in {parts[2] for parts in split.values()}}
    scored = []
    for other, (other_section, _, other_name) in split.items():
        if names[other_name] >= CLOSE_ENOUGH:
            sections = SequenceMatcher(None, section, other_section).ratio()
            # The same name in an unrelated section, such as `enable`, is no evidence.
            if sections >= 0.6 or (other_name == name and "_" in name):
                scored.append((-names[other_name] - sections, len(other), other))
    return min(scored)[2] if scored else None


def unknown_key(
    key: str,
    config: Config,
    known: Collection[str],
    *,
    trainer: str,
    severity: Severity = "error",
    renamed_to: str | None = None,
    removed: bool = False,
    note: str = "",
    sources: tuple[str, ...] = (),
) -> Finding:
    """`trainer` is shown, with its release. `note` says what the trainer does about it, or which releases have it.

    With neither `renamed_to` nor `removed`, the closest of the `known` keys is offered.
    """
    meant = renamed_to or (None if removed else closest_key(key, known))
    if meant and not renamed_to and meant in config.origins and _words(meant) < _words(key):
        meant = None  # `val_temperature` beside `temperature` is a key of its own, not a slip.
    if renamed_to:
        kind, advice = "renamed", f"In {trainer} it is called {renamed_to}."
    elif removed:
        kind, advice = "removed", f"{trainer} no longer has it."
    else:
        kind, advice = "unknown", f"Did you mean {meant}?" if meant else ""
    origin = config.origins.get(key)
    return Finding(
        id=f"{kind}-key",
        severity=severity,
        category="config",
        title=f"{trainer} has no key {key}",
        cause=" ".join(filter(None, (advice, note))) or "No key has a similar name.",
        keys=(key, meant) if meant else (key,),
        file=origin.file if origin else None,
        line=origin.line if origin else None,
        fixes=_fixes(key, meant, config),
        sources=sources,
    )


def _words(key: str) -> set[str]:
    return set(key.replace(".", "_").split("_"))


def _fixes(key: str, meant: str | None, config: Config) -> tuple[Fix, ...]:
    remove = Fix(f"Remove {key}", unset=(key,))
    if meant is None or meant in config.origins:
        return (remove,)
    value = config.values.get(key)
    if isinstance(value, Unknown):
        # Setting it anew would turn the shell's expression into text.
        return (Fix(f"Rename it to {meant} in your editor"), remove)
    return (Fix(f"Rename it to {meant}", set={meant: value}, unset=(key,)), remove)
