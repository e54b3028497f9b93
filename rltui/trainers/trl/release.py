"""The TRL code that a launch will run: its settings, its traits and its script's habits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from rltui.trainers.flags import Flag, Flags
from rltui.trainers.kit.schemas.dataclasses import Field, flags_of
from rltui.trainers.source import ReleaseTable, load_table, name_releases
from rltui.trainers.trainer import Job, Release
from rltui.trainers.trl.command import ConfigFile
from rltui.trainers.trl.habits import Habits
from rltui.trainers.trl.traits import CONFIG_CLASSES


def table(name: str) -> ReleaseTable:
    """`trl`, `transformers` or `x_r1`."""
    return load_table(Path(__file__).parent / "tables" / f"{name}.json")


def fields_in(entries: Mapping[str, Any], class_name: str) -> dict[str, Field]:
    prefix = f"{class_name}."
    return {name.removeprefix(prefix): Field.from_json(row) for name, row in entries.items() if name.startswith(prefix)}


def traits_of(entries: Mapping[str, Any], algorithm: str) -> frozenset[str]:
    return frozenset(name.partition(":")[2] for name in entries if name.startswith(f"{algorithm}:"))


@dataclass(frozen=True)
class Candidate:
    """Releases that the keys allow, and that agree on every rule."""

    releases: tuple[str, ...]
    traits: frozenset[str]
    fields: Mapping[str, Field]


@dataclass(frozen=True)
class TrlRelease(Release):
    title: str = "TRL"
    nearest: str | None = None
    """The bundled release that it is most like, which places it among the tables. It is never shown."""
    algorithm: str = "grpo"
    launcher: str = "python"
    traits: frozenset[str] = frozenset()
    fields: Mapping[str, Field] = field(default_factory=dict)
    """Those of the algorithm's config class."""
    arguments: Mapping[str, Field] = field(default_factory=dict)
    """What the script's parser takes, which are usually `fields` and more."""
    own_flags: tuple[Flag, ...] = ()
    """What the script adds with argparse."""
    arguments_complete: bool = False
    """False when the script, or a class that it parses, couldn't be read."""
    known_script: bool = False
    """Whether the script is TRL's or X-R1's own."""
    stock_config: bool = False
    """Whether the config that the script makes itself is TRL's class, with no fields added."""
    parses_config: bool = True
    """False when the script makes its config itself."""
    habits: Habits = field(default_factory=Habits)
    forced: Mapping[str, object] = field(default_factory=dict)
    """What a known script sets whatever it is told, for when that script can't be read."""
    transformers: str | None = None
    """The release whose TrainingArguments were used; None when the keys of all releases are allowed."""
    accelerate_default: ConfigFile | None = None
    candidates: tuple[Candidate, ...] = ()
    """When the release is inferred, or lies between two tables."""
    lacks_algorithm: bool = False

    @property
    def label(self) -> str:
        if self.title != "TRL" or self.version is None:
            return self.title
        names = [name for candidate in self.candidates for name in candidate.releases if self.is_guess]
        return f"TRL {name_releases(names, table('trl').releases) if names else self.version}"

    @property
    def named(self) -> str:
        return f"TRL {self.version}" if self.version else "TRL"

    @cached_property
    def flags(self) -> Flags:
        return Flags([*flags_of(self.arguments), *self.own_flags])

    @cached_property
    def defaults(self) -> dict[str, object]:
        fields = {key: field.default for key, field in self.fields.items()}
        return {**fields, **self.flags.defaults} if self.parses_config else {**self.flags.defaults, **fields}

    def has(self, trait: str) -> bool:
        return trait in self.traits

    def uses(self, key: str) -> bool:
        return key in self.fields and self.fields[key].note != "deprecated"

    def cite(self, place: str, trait: str | None = None) -> tuple[str, ...]:
        """`place` is a file and function, with `{}` for the algorithm. The rule holds where `trait` does."""
        if self.title != "TRL":
            return ("X-R1: src/x_r1/x_grpo_trainer.py, XGRPOTrainer",)
        era = self.has("accumulation_counts"), self.uses("steps_per_generation")
        span = _releases_alike(self.algorithm, trait, *era) if trait else None
        return (f"{f'TRL {span}' if span else self.named}: trl/{place.format(self.algorithm)}",)


@cache
def _releases_alike(algorithm: str, trait: str, accumulates: bool, sizes_generation: bool) -> str:
    """Those with the trait that also size their batch in the same way, since the rules moved when that changed."""
    known = table("trl")
    accumulating = known.releases_with(f"{algorithm}:accumulation_counts")
    sizing = known.releases_with(f"{CONFIG_CLASSES[algorithm]}.steps_per_generation")
    having = known.releases_with(f"{algorithm}:{trait}")
    alike = [name for name in having if (name in accumulating, name in sizing) == (accumulates, sizes_generation)]
    return name_releases(alike, known.releases)


def release_of(job: Job) -> TrlRelease:
    assert isinstance(job.release, TrlRelease)
    return job.release
