"""Which SkyRL will run. `skyrl` began again at 0.1.0, so the releases of `skyrl-train` are named `train-0.3.0`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.trainers.hydra_style import read_overrides
from rltui.trainers.kit.keys import Keys
from rltui.trainers.kit.layers.hydra.composer import Composer
from rltui.trainers.kit.layers.structured import Schema
from rltui.trainers.kit.releases import KitRelease, Releases, least
from rltui.trainers.kit.schemas.dataclasses import Field
from rltui.trainers.kit.versioning import stated_version
from rltui.trainers.skyrl.code import SkyRlCode
from rltui.trainers.skyrl.entry import SkyRlEntry, stock_program
from rltui.trainers.skyrl.recognition import HYDRA_PACKAGE, PACKAGE, program_of
from rltui.trainers.skyrl.traits import MARKERS, UNRULED
from rltui.trainers.source import SourceTree, find_source, release_for

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.trainer import SourceSearch

KEYS = Keys(Path(__file__).parent)
OLD_SERIES = "train-"
TOLERATED = {
    "trainer.use_sample_packing": "packing-alias",
    "generator.inference_engine.async_engine": "ignores-async-engine",
}
"""Keys that are no field, with the trait of the releases that take them all the same."""


@dataclass(frozen=True, kw_only=True, eq=False)
class SkyRlRelease(KitRelease):
    code: SkyRlCode
    entry: SkyRlEntry
    is_old_spelling: bool
    """The command has flat `generator` keys, so this release takes the defaults of its old YAML for all the others."""

    @cached_property
    def schema(self) -> Schema:
        """SkyRL converts no value to its field's type."""
        defaults = self.code.yaml_defaults if self.is_old_spelling else self.code.fields
        own = {key: value for key, value in self.entry.own_fields.items() if key not in _sections(self.code)}
        return Schema({key: Field("other", value) for key, value in {**defaults, **own}.items()})

    def composer(self, launch: Launch) -> Composer:
        return Composer(launch, self.entry.own_program or stock_program(self.code.package), self.entry.other_configs)

    def takes(self, key: str) -> bool:
        return self.schema.takes(key) or TOLERATED.get(key) in self.traits

    def misfits(self, launch: Launch) -> int:
        if not self.code.fields:
            return self.composer(launch).misfits({"": self.code.configs})[""]
        return sum(bool(each.prefix) or not self.takes(each.key) for each in read_overrides(launch))


@dataclass(frozen=True, kw_only=True, eq=False)
class SkyRlReleases(Releases[SkyRlRelease]):
    entry: SkyRlEntry | None = None
    """Set for one search, since the program says which package runs."""

    def find(self, launch: Launch, search: SourceSearch) -> SkyRlRelease:
        if self.entry is None:
            return replace(self, entry=SkyRlEntry.found(launch, search)).find(launch, search)
        old = search.versions.get("skyrl-train")
        if old and (self.entry.package == HYDRA_PACKAGE or not (self.entry.package or self.package in search.versions)):
            search = replace(search, versions={**search.versions, self.package: OLD_SERIES + old})
        return super().find(launch, search)

    def runs(self, name: str | None, launch: Launch) -> bool:
        return name is not None and self._entry(launch).package in (None, bundled_code(name).package)

    def bundled(self, name: str, launch: Launch) -> SkyRlRelease:
        return self._release(bundled_code(name), name, launch)

    def from_source(self, launch: Launch, search: SourceSearch) -> SkyRlRelease | None:
        folders = (each for folder in search.folders for each in (folder, f"{folder}/skyrl-train"))
        search = replace(search, folders=tuple(folders))
        if (tree := find_source(search, *map(_main_file, self._packages(launch)))) is None:
            return None
        package = self._package_in(tree, launch)
        stated = _stated_version(tree, search, package)
        release = self.read(tree, launch, stated)
        return release and replace(release, version=stated, source=tree.kind, root=tree.root)

    def read(self, tree: SourceTree, launch: Launch, stated: str | None) -> SkyRlRelease | None:
        code = SkyRlCode.read(tree, self._package_in(tree, launch))
        if not code.defaults:
            return None
        distances = {name: len(bundled_code(name).defaults.keys() ^ code.defaults.keys()) for name in self.names}
        release = self._release(code, self.most_like(distances, stated), launch)
        if not {"whole-updates", "whole-passes", "rank-updates"} & release.traits:
            return replace(release, unfamiliar="It has none of SkyRL's checks on batch sizes")
        return release

    def fitting(self, launch: Launch) -> Sequence[str]:
        releases = {name: self.bundled(name, launch) for name in self.names if self.runs(name, launch)}
        # The old spelling is only tolerated by later releases, so Hydra's own win a tie.
        best = least({name: 2 * each.misfits(launch) + each.is_old_spelling for name, each in releases.items()})
        return [name for name in best if releases[name].code.package == releases[best[-1]].code.package]

    def rule_defaults(self, name: str, launch: Launch) -> Mapping[str, object]:
        release = self.bundled(name, launch)
        defaults = release.code.yaml_defaults if release.is_old_spelling else release.code.defaults
        keys = (release.spelling.get(line.name) for line in KEYS.help if line.group in ("Batch", "Hardware"))
        return {key: defaults[key] for key in keys if key in defaults and key is not None}

    def standing_for(self, version: str, source: str, launch: Launch) -> SkyRlRelease:
        if version in self.names or not version.startswith(OLD_SERIES):
            return super().standing_for(version, source, launch)
        numbers = [name.removeprefix(OLD_SERIES) for name in self.names if name.startswith(OLD_SERIES)]
        name = OLD_SERIES + (release_for(version.removeprefix(OLD_SERIES), numbers) or numbers[0])
        return replace(self.bundled(name, launch), version=version, source=source, outgrown=name)

    def _entry(self, launch: Launch) -> SkyRlEntry:
        return self.entry or SkyRlEntry(program_of(launch))

    def _packages(self, launch: Launch) -> tuple[str, ...]:
        package = self._entry(launch).package
        return (package,) if package else (PACKAGE, HYDRA_PACKAGE)

    def _package_in(self, tree: SourceTree, launch: Launch) -> str:
        return next(package for package in self._packages(launch) if tree.has(_main_file(package)))

    def _release(self, code: SkyRlCode, nearest: str, launch: Launch) -> SkyRlRelease:
        release = SkyRlRelease(
            version=None,
            source="",
            nearest=nearest,
            traits=frozenset(code.traits),
            spelling=_spelling(code, False),
            code=code,
            entry=self._entry(launch),
            is_old_spelling=False,
        )
        if not (code.fields and code.configs.files):
            return release
        old = replace(release, is_old_spelling=True, spelling=_spelling(code, True))
        return old if old.misfits(launch) < release.misfits(launch) else release


RELEASES = SkyRlReleases(
    title="SkyRL",
    table_path=Path(__file__).with_name("releases.json"),
    markers=MARKERS,
    marker_files=(),
    package="skyrl",
    unruled=UNRULED,
)


@cache
def bundled_code(name: str) -> SkyRlCode:
    return SkyRlCode.from_table(RELEASES.table.at(name))


def _spelling(code: SkyRlCode, is_old: bool) -> dict[str, str]:
    return KEYS.spelling_in(code.yaml_defaults if is_old else code.defaults)


@cache
def _sections(code: SkyRlCode) -> frozenset[str]:
    return Schema(dict.fromkeys(code.fields, Field("other"))).sections


def _main_file(package: str) -> str:
    return f"{package}/entrypoints/main_base.py"


def _stated_version(tree: SourceTree, search: SourceSearch, package: str) -> str | None:
    if package == PACKAGE:
        return stated_version(tree, search, "skyrl", "skyrl/__init__.py")
    written = re.search(r'(?m)^version = "(\d[\w.+-]{0,40})"', tree.read("pyproject.toml") or "")
    version = stated_version(tree, search, HYDRA_PACKAGE) or (written and written[1])
    return OLD_SERIES + version if version else None
