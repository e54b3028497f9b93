"""The TRL that a launch will run, with the transformers beneath it and the program above it."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rltui.trainers.kit.backends import transformers
from rltui.trainers.kit.layers.accelerate import saved_default
from rltui.trainers.kit.releases import KitRelease, Releases, least
from rltui.trainers.kit.versioning import own_table, tables_around
from rltui.trainers.source import ReleaseTable, SourceTree, find_source, load_table, name_releases, release_for
from rltui.trainers.trl.command import TrlCommand
from rltui.trainers.trl.program import TrlProgram, read_program
from rltui.trainers.trl.script_traits import ScriptTraits
from rltui.trainers.trl.traits import (
    BATCH_TRAITS,
    CONFIG_CLASSES,
    RULE_TRAITS,
    SHARED_CLASSES,
    TRAITS,
    describe,
    fields_in,
    traits_in,
    traits_of,
)

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.kit.layers.yaml_file import ConfigFile
    from rltui.trainers.kit.schemas.dataclasses import Field
    from rltui.trainers.trainer import SourceSearch

TABLES = Path(__file__).parent / "tables"

# Keys whose presence or default changes a rule.
_RULE_KEYS = ("vllm_mode", "vllm_device", "steps_per_generation", "num_iterations", "num_generations", "rloo_k")
_TRANSFORMERS_OF_ITS_DAY = {"0.14.0": "4.48.3", "0.18.0": "4.52.4", "0.22.0": "4.56.2", "0.28.0": "5.0.0"}


def table_path(name: str) -> Path:
    return transformers.TABLE_PATH if name == "transformers" else TABLES / f"{name}.json"


def table(name: str) -> ReleaseTable:
    """`trl`, `transformers` or `x_r1`."""
    return load_table(table_path(name))


@dataclass(frozen=True, kw_only=True, eq=False)
class TrlRelease(KitRelease):
    algorithm: str
    entries: Mapping[str, Any]
    """As in the bundled table. `fields` and `program` are made from them."""
    rivals: tuple[TrlRelease, ...] = ()
    title: str = "TRL"
    lacks_algorithm: bool = False
    launcher: str = "python"
    fields: Mapping[str, Field] = field(default_factory=dict)
    """Those of the algorithm's config class, with what it inherits from transformers."""
    program: TrlProgram = field(default_factory=TrlProgram)
    forced: Mapping[str, object] = field(default_factory=dict)
    """What a stock script sets whatever it is told, for when that script can't be read."""
    transformers: str | None = None
    """The release whose TrainingArguments were used; None when the keys of all releases are allowed."""
    accelerate_default: ConfigFile | None = None

    @property
    def label(self) -> str:
        if self.title != "TRL" or not self.is_guess:
            return self.named if self.title == "TRL" else self.title
        names = (name for each in (self, *self.rivals) for name in each.stands_for)
        return f"TRL {name_releases(names, table('trl').releases)}"

    @property
    def named(self) -> str:
        return f"TRL {self.version}" if self.version else "TRL"

    @property
    def forwards_options(self) -> bool:
        """`trl grpo` long dropped accelerate's options. A lone recipe's are taken as a note of how it is launched."""
        return self.launcher == "yaml" or (self.launcher == "trl" and "cli_forwards" in self.traits)

    @cached_property
    def config_defaults(self) -> dict[str, object]:
        return {key: each.default for key, each in self.fields.items()}

    @cached_property
    def defaults(self) -> dict[str, object]:
        return {**self.config_defaults, **self.program.flags.defaults}

    def uses(self, key: str) -> bool:
        return key in self.fields and self.fields[key].note != "deprecated"

    def cite(self, place: str, trait: str | None = None) -> tuple[str, ...]:
        """`place` is a file and function, with `{}` for the algorithm. The rule holds where `trait` does."""
        if self.title != "TRL":
            return ("X-R1: src/x_r1/x_grpo_trainer.py, XGRPOTrainer",)
        era = "accumulation_counts" in self.traits, self.uses("steps_per_generation")
        span = _releases_alike(self.algorithm, trait, *era) if trait else None
        return (f"{f'TRL {span}' if span else self.named}: trl/{place.format(self.algorithm)}",)


class TrlReleases(Releases[TrlRelease]):
    """The kit's steps find TRL itself. `find` then adds what the launch and the machine give it."""

    def find(self, launch: Launch, search: SourceSearch) -> TrlRelease:
        command = TrlCommand(launch)
        release = _completed(super().find(launch, search), command, search, bool(command.stock_algorithm))
        return replace(release, unfamiliar=release.unfamiliar or release.program.foreign_trainer)

    def bundled(self, name: str, launch: Launch) -> TrlRelease:
        algorithm, entries = _algorithm(launch), self.table.at(name)
        traits = traits_of(entries, algorithm)
        return TrlRelease(name, "inferred", nearest=name, traits=traits, algorithm=algorithm, entries=entries)

    def read(self, tree: SourceTree, launch: Launch, stated: str | None) -> TrlRelease | None:
        algorithm = _algorithm(launch)
        if not (entries := describe(cache(tree.read), algorithm)):
            return self.standing_for(stated, tree.kind, launch) if stated else None
        traits = traits_of(entries, algorithm)
        return TrlRelease(
            stated,
            tree.kind,
            unfamiliar=self._unfamiliar(traits, algorithm),
            nearest=self.most_like(self._distances(entries, algorithm), stated),
            traits=traits,
            algorithm=algorithm,
            entries=entries,
        )

    def fitting(self, launch: Launch) -> Sequence[str]:
        return self._best_fitting(launch, self._having_algorithm(launch))

    def runs(self, name: str | None, launch: Launch) -> bool:
        """An installed TRL is the one that will run, however old it is."""
        return True

    def standing_for(self, version: str, source: str, launch: Launch) -> TrlRelease:
        """A version without a table of its own is judged by those on either side."""
        around, having = tables_around(version, self.names), self._having_algorithm(launch)
        among = [name for name in around if name in having]
        release = self.any_of(self._best_fitting(launch, among or having[-1:]), launch)
        nearest = release.nearest if among else around[-1]
        too_old = f"TRL {version} is older than {self.names[0]}, the oldest release that rltui knows."
        return replace(
            release,
            version=version,
            source=source,
            unfamiliar=None if release_for(version, self.names) else too_old,
            outgrown=None if own_table(version, self.names) else nearest,
            nearest=nearest,
            lacks_algorithm=not among,
        )

    def any_of(self, names: Sequence[str], launch: Launch) -> TrlRelease:
        """A rival has keys of its own too."""
        release = super().any_of(names, launch)
        return replace(
            release, rivals=tuple(replace(each, entries=self.table.at(each.stands_for[-1])) for each in release.rivals)
        )

    def rule_defaults(self, name: str, launch: Launch) -> Mapping[str, object]:
        fields, _ = _described(name, _algorithm(launch))
        return {key: fields[key].default if key in fields else None for key in _RULE_KEYS}

    def traits_for(self, name: str, launch: Launch) -> frozenset[str]:
        """Having a key parts releases as a trait does."""
        fields, traits = _described(name, _algorithm(launch))
        return traits | {f"has {key} {fields[key].note}" for key in _RULE_KEYS if key in fields}

    def _having_algorithm(self, launch: Launch) -> list[str]:
        return self.table.releases_with(f"{CONFIG_CLASSES[_algorithm(launch)]}.temperature")

    def _best_fitting(self, launch: Launch, among: Iterable[str]) -> list[str]:
        """Those that know the most of the launch's keys. A deprecated key counts for half."""
        classes, distances = (CONFIG_CLASSES[_algorithm(launch)], "ModelConfig"), dict.fromkeys(among, 0)
        own = [
            key
            for key in TrlCommand(launch).written_keys
            if f"TrainingArguments.{key}" not in table("transformers").spans
        ]
        for name in (f"{class_name}.{key}" for class_name in classes for key in own):
            for first, last, row in self.table.spans.get(name, ()):
                for release in distances.keys() & self.names[first : last + 1]:
                    distances[release] -= 1 if "deprecated" in row[2:3] else 2
        return least(distances)

    def _distances(self, entries: Mapping[str, Any], algorithm: str) -> dict[str, int]:
        """In how many keys and traits each bundled release differs."""
        prefixes = (f"{CONFIG_CLASSES[algorithm]}.", f"{algorithm}:")
        own = {name for name in entries if name.startswith(prefixes)}
        return {
            release: len(own ^ {name for name in self.table.at(release) if name.startswith(prefixes)})
            for release in self.names
        }

    def _unfamiliar(self, traits: frozenset[str], algorithm: str) -> str | None:
        if any(BATCH_TRAITS.keys().isdisjoint(traits ^ _described(name, algorithm)[1]) for name in self.names):
            return None
        return f"This copy of TRL splits {algorithm.upper()}'s batch as no release does."


class XR1Releases(TrlReleases):
    """X-R1 has no releases. Its trainer replaces TRL's, but its settings are those of the TRL that is installed."""

    def find(self, launch: Launch, search: SourceSearch) -> TrlRelease:
        command, commit, asked = TrlCommand(launch), table("x_r1").releases[-1], search.requested_version
        entries = table("x_r1").at(commit) if asked else self._over_installed(table("x_r1").at(commit), launch, search)
        beside = [posixpath.dirname(command.script_path)] if command.script_path else []
        places = (*beside, *(f"{folder}/src/x_r1" for folder in search.folders if not asked))
        folder = find_source(replace(search, folders=places), "x_grpo_trainer.py")
        source, root = "--trainer" if asked else "inferred", None
        if folder and (trainer := folder.read("x_grpo_trainer.py")):
            if "repeats_prompts" not in (own := traits_in(trainer)):
                # Its first commits were a thin subclass, which left the batch to TRL.
                return super().find(launch, replace(search, requested_version=search.versions.get("trl", "0.14.0")))
            entries = {name: value for name, value in entries.items() if name[:5] != "grpo:" or "parser" in name}
            entries |= {f"grpo:{trait}": True for trait in own}
            source, root = "checkout", folder.root
        traits = traits_of(entries, "grpo")
        release = TrlRelease(commit, source, root, nearest=commit, traits=traits, algorithm="grpo", entries=entries)
        release = _completed(release, command, search, is_stock=True)
        # Its own trainer still reads the settings that a newer TRL has retired.
        fields = {
            key: each._replace(note="") if each.note == "deprecated" else each for key, each in release.fields.items()
        }
        forced = {} if command.script else {"gradient_checkpointing": False}
        return replace(release, title="X-R1", fields=fields, forced=forced)

    def _over_installed(self, pinned: dict[str, Any], launch: Launch, search: SourceSearch) -> dict[str, Any]:
        installed = self.from_source(launch, search)
        if installed is None and (version := search.versions.get("trl")):
            installed = self.standing_for(version, "installed", launch)
        if installed is None or installed.algorithm != "grpo":
            return pinned
        own, parser = ("grpo:", "grpo script", "GRPOScriptArguments."), "grpo:parser_refuses_yaml"
        theirs = {
            name: value for name, value in installed.entries.items() if name == parser or not name.startswith(own)
        }
        return theirs | {name: value for name, value in pinned.items() if name != parser and name.startswith(own)}


def _algorithm(launch: Launch) -> str:
    return TrlCommand(launch).algorithm or "grpo"


@cache
def _described(name: str, algorithm: str) -> tuple[Mapping[str, Field], frozenset[str]]:
    """A bundled release's config fields and traits."""
    entries = table("trl").at(name)
    return fields_in(entries, CONFIG_CLASSES[algorithm]), traits_of(entries, algorithm)


def _completed(release: TrlRelease, command: TrlCommand, search: SourceSearch, is_stock: bool) -> TrlRelease:
    entries, algorithm, config_class = release.entries, release.algorithm, CONFIG_CLASSES[release.algorithm]
    version, base = _training_arguments(search, release.nearest)
    classes = {name: fields_in(entries, name) for name in (*SHARED_CLASSES, f"{algorithm.upper()}ScriptArguments")}
    classes |= {"TrainingArguments": base, config_class: base | fields_in(entries, config_class)}
    stock = entries.get(f"{algorithm} script") if is_stock else None
    program = read_program(command, search, classes, config_class, ScriptTraits(**stock) if stock else None)
    default = saved_default(command.launch, search) if command.launcher in ("accelerate", "trl") else None

    def with_launch(each: TrlRelease) -> TrlRelease:
        return replace(
            each,
            version=each.version if release.is_guess else release.version,
            source=release.source,
            outgrown=release.outgrown,
            launcher=command.launcher,
            fields=base | fields_in(each.entries, config_class),
            program=program,
            transformers=version,
            accelerate_default=default,
            rivals=tuple(with_launch(rival) for rival in release.rivals if each is release),
        )

    return with_launch(release)


def _training_arguments(search: SourceSearch, trl: str) -> tuple[str | None, dict[str, Field]]:
    """With transformers unknown: every key that any release has had, and the defaults of TRL's own day."""
    if fields := transformers.installed_arguments(search):
        return search.versions.get("transformers", "as found"), fields
    day = _TRANSFORMERS_OF_ITS_DAY[release_for(trl, list(_TRANSFORMERS_OF_ITS_DAY)) or "0.14.0"]
    return None, transformers.arguments_of_any_release(day)


@cache
def _releases_alike(algorithm: str, trait: str, accumulates: bool, sizes_generation: bool) -> str:
    """Those with the trait that also size their batch in the same way, since the rules moved when that changed."""
    known = table("trl")
    accumulating = known.releases_with(f"{algorithm}:accumulation_counts")
    sizing = known.releases_with(f"{CONFIG_CLASSES[algorithm]}.steps_per_generation")
    having = known.releases_with(f"{algorithm}:{trait}")
    alike = [name for name in having if (name in accumulating, name in sizing) == (accumulates, sizes_generation)]
    return name_releases(alike, known.releases)


TRL_RELEASES = TrlReleases(
    title="TRL",
    table_path=TABLES / "trl.json",
    markers={},  # Where a trait is looked for depends on the algorithm, so `traits.describe` does that.
    marker_files=("trl/trainer/grpo_config.py",),
    package="trl",
    version_files=("trl/__init__.py", "VERSION"),
    unruled=frozenset(TRAITS.keys() - RULE_TRAITS.keys()),
)
X_R1_RELEASES = XR1Releases(**vars(TRL_RELEASES))
