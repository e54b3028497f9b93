"""Settings written as Hydra overrides on a trainer's command line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from rltui.findings import Finding, Fix
from rltui.launchfile.command import Word
from rltui.launchfile.hydra import OverrideError, Sweep, format_value, parse_head, parse_value
from rltui.launchfile.launch import Launch
from rltui.launchfile.launchers import Option, invocation
from rltui.launchfile.yaml.yamlfile import flatten, keys_inside
from rltui.trainers.config import Config, Origin, Unknown

_SWITCHES = ("-m", "--multirun", "-r", "--run", "--resolve")
_SWEEP_FUNCTION = re.compile(r"(?:\w+\s*\(\s*)*(?:choice|range|interval|glob)\s*\(")


@dataclass(frozen=True)
class Override:
    prefix: str
    """Empty, `+`, `++` or `~`."""
    key: str
    """For a config group, its path: `rollout`, `hydra/launcher`."""
    package: str | None
    """What follows `@`."""
    value: object
    """Typed, with interpolations still as text; Unknown when it can't be told or Hydra refuses it."""
    index: int
    value_start: int
    origin: Origin
    refusal: str | None = None
    """Why Hydra won't take the value."""
    is_sweep: bool = False

    @cached_property
    def leaves(self) -> dict[str, object]:
        return (
            flatten(self.value, f"{self.key}.") if self.value and type(self.value) is dict else {self.key: self.value}
        )


def read_overrides(launch: Launch) -> tuple[Override, ...]:
    """In command order, duplicates included."""
    return _arguments(launch.words).overrides


def read_option(launch: Launch, *names: str) -> Option | None:
    """The last of options such as `--config-name` and `-cn`, given as `NAME VALUE` or `NAME=VALUE`."""
    return next((option for name, option in reversed(read_options(launch)) if name in names), None)


def read_options(launch: Launch) -> list[tuple[str, Option]]:
    """All of them by name, in command order."""
    options = []
    for index in _arguments(launch.words).options:
        name, equals, value = launch.words[index].text.partition("=")
        if equals:
            options.append((name, Option(value, index, len(name) + 1)))
        elif index + 1 < len(launch.words):
            options.append((name, Option(launch.words[index + 1].text, index + 1)))
    return options


def apply_overrides(base: Config, overrides: Iterable[Override]) -> Config:
    """Lay overrides over a flat config. `trainers.interpolation.interpolate` comes after."""
    values, origins = dict(base.values), dict(base.origins)
    for override in overrides:
        if override.prefix == "~":
            _drop(origins, override.key)
        for key in apply_override(values, override):
            origins[key] = override.origin
    return Config(values, origins)


def apply_override(values: dict[str, object], override: Override) -> list[str]:
    """Changes `values`, and returns the leaves that it set."""
    if override.prefix == "~":
        _drop(values, override.key)
        parent = override.key.rpartition(".")[0]
        if holder := _holder(values, override.key):
            with suppress(LookupError, ValueError, TypeError):
                values[holder] = _without_item(values[holder], override.key[len(holder) + 1 :].split("."))
        elif parent and not keys_inside(values, parent):
            values[parent] = {}
        return []
    written = []
    for key, value in override.leaves.items():
        if value == "???" and key != override.key and (key in values or keys_inside(values, key)):
            continue  # Merged in, it leaves what is there.
        if key in values or _make_room(values, key, value):
            values[key] = value
            written.append(key)
    return written


def set_override(launch: Launch, key: str, value: object, prefix: str = "") -> Launch:
    """Change the override that wins, or add `prefix + key=value` beside the keys most like it."""
    overrides = read_overrides(launch)
    for override in reversed(overrides):
        if override.key == key and override.prefix != "~" and override.package is None:
            if type(override.value) is type(value) and override.value == value:
                return launch
            like = launch.words[override.index].text[override.value_start :]
            return launch.with_value(override.index, override.value_start, format_value(value, like))
        if override.key == key and override.prefix == "~":
            return set_override(launch.without_words([override.index]), key, value, prefix)
        if key.startswith(f"{override.key}."):
            break
    else:
        return launch.with_words([f"{prefix}{key}={format_value(value)}"], _nearest(overrides, key))
    # It must follow the override of its parent, which would otherwise win.
    return launch.with_words([f"{prefix}{key}={format_value(value)}"], override.index)


def unset_override(launch: Launch, key: str) -> Launch:
    """Remove every override of the key."""
    return launch.without_words(override.index for override in read_overrides(launch) if override.key == key)


def check_overrides(launch: Launch, sweeps: bool = False) -> Iterator[Finding]:
    """Words that Hydra's grammar refuses, and keys given twice. Whether a key exists is the trainer's to say.

    `sweeps` is for a config file that turns multirun on.
    """
    arguments = _arguments(launch.words)
    strays = [launch.words[index] for index in arguments.strays if not launch.words[index].unknowns]
    if strays and invocation(launch.words):
        yield from (_stray_word(launch, word) for word in strays)
    earlier: dict[tuple[str, str | None], Override] = {}
    for override in arguments.overrides:
        if override.refusal and not (override.is_sweep and sweeps):
            yield _refused(launch, override)
        previous = earlier.get((override.key, override.package))
        if previous and "~" not in (previous.prefix, override.prefix):
            yield from _duplicate(launch, previous, override)
        if override.prefix == "~" or override.value is None or isinstance(override.value, dict | Unknown):
            earlier = {name: each for name, each in earlier.items() if not each.key.startswith(f"{override.key}.")}
        earlier[override.key, override.package] = override


class _Arguments(NamedTuple):
    options: list[int]
    strays: list[int]
    """The words that are neither options, their values nor overrides."""
    overrides: tuple[Override, ...]


@lru_cache(maxsize=8)
def _arguments(words: tuple[Word, ...]) -> _Arguments:
    started = invocation(words)
    indices = range(started.arguments_start if started else min(1, len(words)), len(words))
    options = [index for index in indices if words[index].text[:1] == "-"]
    left_out = set(options)
    for index in options:
        takes_value = "=" not in words[index].text and words[index].text not in _SWITCHES
        if takes_value and index + 1 < len(words) and parse_head(words[index + 1].text) is None:
            left_out.add(index + 1)
    others = [index for index in indices if index not in left_out]
    sweeps = any(words[index].text in ("-m", "--multirun") for index in options) or any(
        word.unknowns or "MULTIRUN" in word.text.upper() for word in words if "hydra.mode=" in word.text
    )
    overrides = {at: _override(at, words[at], sweeps) for at in others}
    strays = [at for at, override in overrides.items() if override is None]
    return _Arguments(options, strays, tuple(filter(None, overrides.values())))


@lru_cache(maxsize=1024)
def _override(index: int, word: Word, sweeps: bool) -> Override | None:
    """Cached, as an edit leaves nearly every word as it was."""
    if (head := parse_head(word.text)) is None:
        return None
    text = word.text[head.value_start :]
    value: object = Unknown(text, word.unknowns)
    refusal, is_sweep = None, False
    try:
        parsed = value if word.unknowns else parse_value(text)
        if not isinstance(parsed, Sweep):
            value = parsed
        elif not parsed.is_function:
            refusal, is_sweep = "commas outside brackets or quotes mean a sweep", True
        elif _SWEEP_FUNCTION.match(text):
            refusal, is_sweep = "the function makes a sweep, which needs --multirun", True
    except OverrideError as error:
        refusal = str(error)
    refusal = None if is_sweep and sweeps else refusal
    origin = Origin(word.file, word.line, index)
    return Override(head.prefix, head.key, head.package, value, index, head.value_start, origin, refusal, is_sweep)


def _drop(values: dict[str, object] | dict[str, Origin], key: str) -> None:
    for each in (key, *keys_inside(values, key)):
        values.pop(each, None)


def _make_room(values: dict[str, object], key: str, value: object) -> bool:
    """Clear what a new leaf replaces. False when it is no new leaf: a list's item, or nothing merged into a dict."""
    if (holder := _holder(values, key)) and isinstance(values[holder], list):
        with suppress(LookupError, ValueError):
            values[holder] = _with_item(values[holder], key[len(holder) + 1 :].split("."), value)
            return False
    if value == {} and keys_inside(values, key):
        return False
    _drop(values, key)
    values.pop(holder, None)
    return True


def _holder(values: Mapping[str, object], key: str) -> str:
    """The leaf that this key lies inside, if any."""
    while (key := key.rpartition(".")[0]) and key not in values:
        pass
    return key


def _with_item(holder: object, path: list[str], value: object) -> object:
    if not path:
        return holder if value == {} and isinstance(holder, dict) else value
    if isinstance(holder, list):
        at = int(path[0])
        return [*holder[:at], _with_item(holder[at], path[1:], value), *holder[at + 1 :]]
    entries = holder if isinstance(holder, dict) else {}
    return {**entries, path[0]: _with_item(entries.get(path[0]), path[1:], value)}


def _without_item(holder: object, path: list[str]) -> object:
    if not isinstance(holder, list | dict):
        return holder
    copy: Any = holder.copy()
    name = int(path[0]) if isinstance(holder, list) else path[0]
    if path[1:]:
        copy[name] = _without_item(copy[name], path[1:])
    else:
        del copy[name]
    return copy


def _nearest(overrides: Iterable[Override], key: str) -> int | None:
    """The last of the overrides that share most of the key's path."""
    parent = key
    while parent := parent.rpartition(".")[0]:
        if siblings := [each.index for each in overrides if each.origin.file and each.key.startswith(f"{parent}.")]:
            return siblings[-1]
    return None


def _stray_word(launch: Launch, word: Word) -> Finding:
    shown = repr(word.text[:40]) if word.text.strip() else "An empty argument"
    return Finding(
        "override-syntax",
        "warning" if launch.kind == "trace" else "error",
        "config",
        f"{shown} is no key=value override",
        "Hydra stops at an argument that it can't parse. Look for a space that split a value, or a missing `=`.",
        file=word.file,
        line=word.line,
    )


def _refused(launch: Launch, override: Override) -> Finding:
    text = launch.words[override.index].text[override.value_start :]
    is_text = not text.startswith(("[", "{", "'", '"'))
    return Finding(
        "override-syntax",
        "warning" if launch.kind == "trace" else "error",
        "config",
        f"Hydra can't parse the value of {override.key.rpartition('.')[2]}",
        f"It gets {override.key}={text[:80]}, where {override.refusal}.",
        keys=(override.key,),
        file=override.origin.file,
        line=override.origin.line,
        fixes=(Fix("Quote it as text", set={override.key: text}),) if is_text else (),
    )


def _duplicate(launch: Launch, first: Override, last: Override) -> Iterator[Finding]:
    """A caller's arguments are there to override the script, so only repeats in one place are remarked on."""
    is_set = first.value not in (None, "???") and "${" not in str(first.value)
    is_refused = last.prefix == "+" and is_set and not isinstance(last.value, Mapping | list | Unknown)
    if not is_refused and (first.origin.file != last.origin.file or isinstance(last.value, Mapping)):
        return
    old, new = (launch.words[each.index].text[each.value_start :][:40] for each in (first, last))
    name = last.key.rpartition(".")[2]
    lines = f" on line {first.origin.line}" if first.origin.line else ""
    if is_refused:
        title, cause = f"+{name} adds a key that is already set", f"Hydra refuses `+` for it once it is set{lines}."
    elif first.value == last.value:
        title, cause = f"{name} is given twice", f"Both say {new}, so nothing changes."
    else:
        title, cause = f"{name} is given twice: {old}, then {new}", f"The last wins, so {old}{lines} has no effect."
    edits = launch.removal(first.index)
    yield Finding(
        "duplicate-key",
        "error" if is_refused else "info" if first.value == last.value else "warning",
        "config",
        title,
        cause,
        keys=(last.key,),
        file=last.origin.file,
        line=last.origin.line,
        fixes=(Fix("Remove the first", edits=edits),) if edits and first.prefix == last.prefix else (),
    )
