"""Finds which release will run: the one asked for, else the user's source, else the installed one, else a guess."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from rltui.trainers.kit.versioning import own_table, stated_version
from rltui.trainers.source import (
    ReleaseTable,
    SourceTree,
    find_source,
    load_table,
    name_releases,
    parse_version,
    release_for,
    requested_release,
)
from rltui.trainers.trainer import Release

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.kit.traits import Marker
    from rltui.trainers.trainer import SourceSearch

TRAIT = "trait:"
"""What a trait's name starts with in a bundled table. Its value is the file that holds it."""


@dataclass(frozen=True, kw_only=True, eq=False)
class KitRelease(Release):
    nearest: str
    """The bundled release that is most like it. `version` is what is really there."""
    traits: frozenset[str] = frozenset()
    spelling: Mapping[str, str] = field(default_factory=dict)
    """Its keys by their other names, from `Keys.spelling_in`."""
    rivals: tuple[KitRelease, ...] = ()
    """When it is inferred, the other releases that the launch may be for, likeliest first."""
    stands_for: tuple[str, ...] = ()
    """When it is inferred or a rival, the bundled releases that behave as it does."""
    other_defaults: Mapping[str, object] = field(default_factory=dict)
    """For a rival, the defaults in which it differs from the likeliest release."""

    # By identity, so that what is worked out for a release can be cached.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def surely_has(self, trait: str) -> bool:
        return all(trait in each.traits for each in (self, *self.rivals))


R = TypeVar("R", bound=KitRelease)


@dataclass(frozen=True, kw_only=True, eq=False)
class Releases(ABC, Generic[R]):
    """A trainer says how to build a release from its table and from source, and which ones a launch fits."""

    title: str
    table_path: Path
    markers: Mapping[str, Marker]
    marker_files: tuple[str, ...]
    """A folder that holds one of these is the trainer's source."""
    package: str
    """The name that pip knows it by."""
    version_files: tuple[str, ...] = ()
    unruled: frozenset[str] = frozenset()
    """Traits that no rule reads, so that releases which differ only in them are judged once."""

    @abstractmethod
    def bundled(self, name: str, launch: Launch) -> R:
        """One release of the table. The kit fills in `version` and `source`."""

    @abstractmethod
    def read(self, tree: SourceTree, launch: Launch, stated: str | None) -> R | None:
        """The release in a folder, or None if this launch doesn't run it. Choose its `nearest` with `most_like`."""

    @abstractmethod
    def fitting(self, launch: Launch) -> Sequence[str]:
        """The bundled releases that the launch's keys fit best, oldest first."""

    def rule_defaults(self, name: str, launch: Launch) -> Mapping[str, object]:
        """The defaults of one release that can change what a rule finds."""
        return {}

    def traits_for(self, name: str, launch: Launch) -> frozenset[str]:
        """Those of `bundled(name, launch)`, without the cost of building it."""
        return self.traits_of(name)

    def find(self, launch: Launch, search: SourceSearch) -> R:
        if asked := search.requested_version:
            requested_release(self.title, asked, self.names)
            return self.standing_for(asked.removeprefix("v"), "--trainer", launch)
        if found := self.from_source(launch, search):
            return found
        installed = search.versions.get(self.package)
        if installed and self.runs(release_for(installed, self.names), launch):
            return self.standing_for(installed, "installed", launch)
        return self.inferred(launch)

    def runs(self, name: str | None, launch: Launch) -> bool:
        """Whether a bundled release has the program that the launch starts."""
        return name is not None

    def standing_for(self, version: str, source: str, launch: Launch) -> R:
        """A version under its own name, with the table that is its own or that comes nearest."""
        own = version if version in self.names else own_table(version, self.names)
        wanted = parse_version(version) or (0, 0, 0)
        is_later = all((parse_version(name) or (0, 0, 0)) < wanted for name in self.names)
        name = own or (self.names[-1] if is_later else release_for(version, self.names) or self.names[0])
        release = self.bundled(name, launch)
        is_own = own is not None and release.nearest == own
        return replace(release, version=version, source=source, outgrown=None if is_own else release.nearest)

    def from_source(self, launch: Launch, search: SourceSearch) -> R | None:
        if (tree := find_source(search, *self.marker_files)) is None:
            return None
        stated = self.stated_version(tree, search)
        release = self.read(tree, launch, stated)
        return release and replace(release, version=stated, source=tree.kind, root=tree.root)

    def stated_version(self, tree: SourceTree, search: SourceSearch) -> str | None:
        return stated_version(tree, search, self.package.replace("-", "_"), *self.version_files)

    def most_like(self, distances: Mapping[str, int], stated: str | None) -> str:
        """The version that the source states only breaks ties, since a fork keeps its parent's."""
        closest = least(distances)
        return release_for(stated, closest) or closest[-1]

    def inferred(self, launch: Launch) -> R:
        return self.any_of(self.fitting(launch), launch)

    def any_of(self, names: Sequence[str], launch: Launch) -> R:
        """The last leads, with the others as its rivals. Those that behave alike are judged once."""
        likeliest = replace(self.bundled(names[-1], launch), version=names[-1], source="inferred")
        defaults = self.rule_defaults(names[-1], launch)
        candidates = []
        for name in reversed(names):
            own, traits = self.rule_defaults(name, launch), self.traits_for(name, launch)
            other = {key: value for key, value in own.items() if key in defaults and defaults[key] != value}
            candidates.append(replace(likeliest, version=name, traits=traits, other_defaults=other, stands_for=(name,)))
        return self.grouped(candidates, lambda each: each.other_defaults)

    def grouped(self, candidates: Sequence[R], settings: Callable[[R], object]) -> R:
        """The first, with the others as its rivals. Those with the same ruled traits and `settings` become one."""
        groups: dict[object, R] = {}
        for each in candidates:
            likeness = (each.traits - self.unruled, repr(settings(each)))
            group = groups.get(likeness)
            groups[likeness] = replace(group, stands_for=(*each.stands_for, *group.stands_for)) if group else each
        first, *rivals = groups.values()
        return replace(first, rivals=tuple(rivals))

    # The bundled table.

    @property
    def table(self) -> ReleaseTable:
        return load_table(self.table_path)

    @property
    def names(self) -> Sequence[str]:
        return self.table.releases

    def having(self, trait: str) -> Sequence[str]:
        return self.table.releases_with(TRAIT + trait)

    def traits_of(self, name: str) -> frozenset[str]:
        return self._traits[name]

    @cached_property
    def _traits(self) -> dict[str, frozenset[str]]:
        having = {trait: set(self.having(trait)) for trait in self.markers}
        return {name: frozenset(trait for trait in having if name in having[trait]) for name in self.names}

    def name(self, releases: Iterable[str]) -> str:
        return f"{self.title} {name_releases(releases, self.names)}"

    def label(self, release: KitRelease) -> str:
        return f"{self.title} {release.version}" if release.version else f"This {self.title}"

    def cite(self, trait: str) -> str:
        """The file and function that enforce a rule, and the releases that have it."""
        path = self.table.spans[TRAIT + trait][-1][2]
        return f"{path} {self.markers[trait].function} ({self.name(self.having(trait))})"

    def was_removed(self, having: Sequence[str], release: KitRelease) -> bool:
        """Whether only earlier releases have something."""
        return bool(having) and self.names.index(having[-1]) < self.names.index(release.nearest)


def least(distances: Mapping[str, int]) -> list[str]:
    lowest = min(distances.values())
    return [name for name, distance in distances.items() if distance == lowest]


def named(entries: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """The entries of a bundled table whose names start with `prefix`, without it."""
    return {name[len(prefix) :]: value for name, value in entries.items() if name.startswith(prefix)}
