"""The overrides that Hydra refuses for what the config holds (`config_loader_impl._apply_overrides_to_config`)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from rltui.launchfile.yaml.yamlfile import flatten, keys_inside
from rltui.trainers.config import Unknown
from rltui.trainers.hydra_style import Override, apply_override
from rltui.trainers.interpolation import Resolver
from rltui.trainers.kit.layers.hydra.documents import MISSING

_ABSENT = object()
_UNTOLD = Unknown("inside a value that only running could tell")
# The sections of Hydra's own config that take no other keys (`hydra/conf/__init__.py`).
_HYDRA_SECTIONS = {
    "hydra": "mode searchpath run sweep hydra_logging job_logging sweeper launcher callbacks help hydra_help "
    "output_subdir overrides job runtime verbose",
    "hydra.run": "dir",
    "hydra.sweep": "dir subdir",
    "hydra.job": "name chdir override_dirname id num config_name env_set env_copy config",
}


@dataclass(frozen=True)
class Refusal:
    kind: Literal["absent", "present", "other"]
    """The key must exist and doesn't, `+` was put before a key that has a value, or as `reason` says."""
    key: str
    override: Override
    reason: str = ""


def refusals(defaults: Mapping[str, object], overrides: Iterable[Override]) -> Iterator[Refusal]:
    """Each override is judged against the config as those before it leave it."""
    values = dict(defaults)
    for override in overrides:
        is_scalar = not isinstance(override.value, dict | list)
        if is_scalar and not override.prefix and override.package is None and override.key in values:
            values[override.key] = override.value  # The usual case: a new value for a key that exists.
        else:
            yield from _refused(values, override)
            apply_override(values, override)


def refused_for_hydra_itself(overrides: Iterable[Override]) -> Iterator[Refusal]:
    added: list[str] = []
    for override in overrides:
        parts = override.key.split(".")
        if override.prefix.startswith("+"):
            added += override.leaves
            continue
        for depth in range(1, len(parts)):
            section, key = ".".join(parts[:depth]), ".".join(parts[: depth + 1])
            is_added = any(f"{each}.".startswith(f"{key}.") for each in added)
            if section in _HYDRA_SECTIONS and parts[depth] not in _HYDRA_SECTIONS[section].split() and not is_added:
                reason = f"Hydra's own settings have no {key}. It has {', '.join(_HYDRA_SECTIONS[section].split())}."
                yield Refusal("other", override.key, override, reason)


def _refused(values: dict[str, object], override: Override) -> Iterator[Refusal]:
    key, held = override.key, _held(values, override.key)
    if override.package is not None:
        yield Refusal("other", key, override, f"@ follows a config group, and there is no group {key}.")
    elif isinstance(held, IndexError):
        yield Refusal("other", key, override, str(held))
    elif held is _ABSENT:
        if not override.prefix.startswith("+"):
            yield Refusal("absent", key, override)
    elif override.prefix == "~":
        if reason := _why_not_deleted(_resolved(values, key, held), override.value):
            yield Refusal("other", key, override, reason)
    elif isinstance(override.value, dict | list):
        yield from _refused_in_merging(values, override)
    elif override.prefix == "+" and not isinstance(override.value, Unknown):
        value = held if held == {} else _resolved(values, key, held)
        if value not in (None, MISSING) and not isinstance(value, Unknown):
            yield Refusal("present", key, override)


def _refused_in_merging(values: dict[str, object], override: Override) -> Iterator[Refusal]:
    """A dict merges into a section, which takes no new keys without `+`. It replaces anything else but a list."""
    pending = [(override.key, override.value)]
    for key, value in pending:
        held = _held(values, key)
        if held is _ABSENT and not override.prefix:
            yield Refusal("absent", key, override)
        elif {type(held), type(value)} == {list, dict}:
            shapes = ("a list", "a dict") if isinstance(held, list) else ("a section", "a list")
            yield Refusal(
                "other", key, override, f"{key} is {shapes[0]}, and OmegaConf can't merge {shapes[1]} into it."
            )
        elif isinstance(held, dict) and isinstance(value, dict):
            pending += [(f"{key}.{name}", item) for name, item in value.items()]


def _why_not_deleted(held: object, expected: object) -> str | None:
    if held in (None, MISSING):
        return "It has no value, and Hydra removes only a key that has one."
    if isinstance(held, dict) and isinstance(expected, dict):
        held, expected = flatten(held), flatten(expected)
    if expected not in (None, "", held) and Unknown not in (type(expected), type(held)):
        return f"Hydra removes it only if it is {expected}, and it is {held}. Leave the value out."
    return None


def _resolved(values: dict[str, object], key: str, held: object) -> object:
    if held == {}:
        inner = {name: _resolved(values, name, values[name]) for name in keys_inside(values, key)}
        is_told = not any(isinstance(value, Unknown) for value in inner.values())
        return {name[len(key) + 1 :]: value for name, value in inner.items()} if is_told else _UNTOLD
    if "${" not in str(held):
        return held
    # The environment may be other than what `oc.env` falls back on.
    resolver = Resolver(values, {})
    value = resolver.leaf(key) if key in values else _UNTOLD
    return _UNTOLD if any("oc.env" in str(values[name]) for name in resolver.done) else value


def _held(values: Mapping[str, object], key: str) -> object:
    """A section is an empty dict. An item that a list lacks is an IndexError that says so."""
    if key in values:
        return values[key]
    parent = key
    while (parent := parent.rpartition(".")[0]) and parent not in values:
        pass
    if not parent:
        return {} if keys_inside(values, key) else _ABSENT
    held = values[parent]
    for name in key[len(parent) + 1 :].split("."):
        if isinstance(held, Unknown) or (isinstance(held, str) and held.startswith("${")):
            return _UNTOLD
        if isinstance(held, list):
            if not name.isdecimal() or len(name) > 9 or int(name) >= len(held):
                return IndexError(f"{parent} is a list of {len(held)}, so it has no item {name}. Give the whole list.")
            held = held[int(name)]
        else:
            held = held.get(name, _ABSENT) if isinstance(held, dict) else _ABSENT
        parent = f"{parent}.{name}"
    return held
