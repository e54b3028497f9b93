"""Which EasyR1 will run: from its source, or from the keys that it is given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rltui.trainers.easyr1.keys import CONFIG, KEYS
from rltui.trainers.easyr1.layers import written_keys
from rltui.trainers.easyr1.source import ARITHMETIC, MARKERS, PROGRAM, entries
from rltui.trainers.kit.layers.structured import Schema
from rltui.trainers.kit.releases import TRAIT, KitRelease, Releases, least, named
from rltui.trainers.kit.schemas.dataclasses import Field
from rltui.trainers.source import load_table

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.source import SourceTree

TABLE = Path(__file__).with_name("releases.json")


@dataclass(frozen=True, kw_only=True, eq=False)
class EasyRelease(KitRelease):
    schema: Schema
    choices: Mapping[str, Sequence[str]]
    stock: Mapping[str, object]
    """The leaves of its example config, for a launch that names that file where it can't be read."""


def _release(nearest: str, found: Mapping[str, Any]) -> EasyRelease:
    fields = {key: Field.from_json(row) for key, row in named(found, "key:").items()}
    return EasyRelease(
        nearest,
        "inferred",
        nearest=nearest,
        traits=frozenset(named(found, TRAIT)),
        spelling=KEYS.spelling_in(fields),
        schema=Schema({CONFIG: Field("str?"), **fields}),
        choices=named(found, "choices:"),
        stock=named(load_table(TABLE).at(nearest), "stock:"),
    )


@cache
def _bundled(name: str) -> EasyRelease:
    return _release(name, load_table(TABLE).at(name))


class EasyReleases(Releases[EasyRelease]):
    def bundled(self, name: str, launch: Launch) -> EasyRelease:
        return _bundled(name)

    def read(self, tree: SourceTree, launch: Launch, stated: str | None) -> EasyRelease:
        found = entries(tree.read)
        known = {name: self.table.at(name).keys() for name in self.names}
        distances = {name: sum("stock:" not in each for each in known[name] ^ found.keys()) for name in known}
        nearest = self.most_like(distances, stated)
        if not named(found, "key:"):
            return replace(_bundled(nearest), unfamiliar="this fork's config classes can't be read")
        release = _release(nearest, found)
        unfamiliar = None if release.traits >= ARITHMETIC else "this fork doesn't split its batches as any release does"
        return replace(release, unfamiliar=unfamiliar)

    def fitting(self, launch: Launch) -> Sequence[str]:
        written = written_keys(launch)
        return least({name: sum(not _bundled(name).schema.takes(key) for key in written) for name in self.names})

    def rule_defaults(self, name: str, launch: Launch) -> Mapping[str, object]:
        return {key: value for key, value in _bundled(name).schema.defaults.items() if key.endswith(".padding_free")}


RELEASES = EasyReleases(
    title="EasyR1",
    table_path=TABLE,
    markers=MARKERS,
    marker_files=(PROGRAM,),
    package="easyr1",  # It installs as `verl`, whose version may as well be that of verl itself.
    unruled=frozenset(("json-tracker",)),
    version_files=("verl/__init__.py",),
)
