"""A trainer's `keys.yaml`: what its keys are called in each release, and one line on each main one."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from rltui.findings import InputError

FILE_NAME = "keys.yaml"
FORMAT = 1
SECTIONS = ("help", "spellings", "renamed", "settings")


@dataclass(frozen=True)
class HelpLine:
    name: str
    group: str
    text: str
    choices: tuple[object, ...] = ()
    when: Mapping[str, str] = field(default_factory=dict)
    """Other texts, by the situation in which each holds. The first that applies wins."""

    def text_in(self, situations: Container[str]) -> str:
        return next((text for name, text in self.when.items() if name in situations), self.text)


class Keys:
    """The file is read when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME

    @cached_property
    def _data(self) -> Mapping[str, Any]:
        from rltui.launchfile.yaml import yamlfile  # Reading a log finds these settings in its cache.

        data = yamlfile.load(self.path.read_text(encoding="utf-8"), str(self.path))
        if not isinstance(data, dict) or data.get("version") != FORMAT:
            raise InputError(f"{self.path} must say `version: {FORMAT}`, the only version that this rltui reads.")
        for name, section in data.items():
            if name != "version" and name not in SECTIONS:
                raise InputError(f"{self.path} has an unknown section, {name!r}. It takes {', '.join(SECTIONS)}.")
            if name != "version" and not isinstance(section, dict):
                raise InputError(f"{self.path} needs `name: value` lines under {name}.")
        return data

    @cached_property
    def help(self) -> tuple[HelpLine, ...]:
        """In the order shown."""
        return tuple(
            HelpLine(name, group, line)
            if isinstance(line, str)
            else HelpLine(name, group, line["text"], tuple(line.get("choices", ())), line.get("when", {}))
            for group, lines in self._data.get("help", {}).items()
            for name, line in lines.items()
        )

    @cached_property
    def spellings(self) -> Mapping[str, tuple[str, ...]]:
        """By each spelling, all that one setting has had. The first is the one that the trainer's folder uses."""
        families = ((name, *_listed(others)) for name, others in self._data.get("spellings", {}).items())
        return {spelling: family for family in families for spelling in family}

    @cached_property
    def settings(self) -> Mapping[str, Mapping[str, tuple[str, ...]]]:
        """By trainer, the keys that stand for each abstract setting of the diagnosis rules."""
        return {
            trainer: {
                name: tuple(spelling for key in _listed(keys) for spelling in self.spellings.get(key, (key,)))
                for name, keys in settings.items()
            }
            for trainer, settings in self._data.get("settings", {}).items()
        }

    def name_of(self, key: str) -> str:
        return self.spellings.get(key, (key,))[0]

    def spelt_in(self, name: str, known: Container[str]) -> str | None:
        return next(filter(known.__contains__, self.spellings.get(name, (name,))), None)

    def spelling_in(self, known: Collection[str]) -> dict[str, str]:
        """For `KitRelease.spelling`: each known key, by itself and by its other spellings."""
        others = {name: key for key in known for name in self.spellings.get(key, ())}
        return others | {key: key for key in known}

    @cached_property
    def renamed(self) -> Mapping[str, str]:
        """Old to new, for keys and for whole sections. Unlike spellings, the two may not mean quite the same."""
        return dict(self._data.get("renamed", {}))

    def other_name(self, key: str, known: Container[str]) -> str | None:
        """What a release with these keys calls one that it lacks, be that an older or a newer name."""
        name = self.name_of(key)
        swaps = (swap for pair in self.renamed.items() for swap in (pair, pair[::-1]))
        others = (new + name.removeprefix(old) for old, new in swaps if f"{name}.".startswith(f"{old}."))
        return next(filter(None, (self.spelt_in(each, known) for each in (name, *others))), None)


def _listed(value: str | Iterable[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)
