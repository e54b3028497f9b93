"""Which prime-rl will run: from its source, or from the keys that it is given."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rltui.trainers.kit.releases import TRAIT, KitRelease, Releases, least, named
from rltui.trainers.prime_rl.keys import KEYS, TRAIN_GPUS
from rltui.trainers.prime_rl.layers import written_keys
from rltui.trainers.prime_rl.schema import Schema
from rltui.trainers.prime_rl.source import MARKERS, PROGRAMS, entries
from rltui.trainers.source import load_table

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.source import SourceTree
    from rltui.trainers.trainer import SourceSearch

TABLE = Path(__file__).with_name("releases.json")


@dataclass(frozen=True, kw_only=True, eq=False)
class PrimeRelease(KitRelease):
    schema: Schema


def _release(nearest: str, found: Mapping[str, Any]) -> PrimeRelease:
    schema = Schema(named(found, "key:"))
    traits, spelling = frozenset(named(found, TRAIT)), KEYS.spelling_in(schema.defaults)
    return PrimeRelease(nearest, "inferred", nearest=nearest, traits=traits, spelling=spelling, schema=schema)


@cache
def _bundled(name: str) -> PrimeRelease:
    return _release(name, load_table(TABLE).at(name))


class PrimeReleases(Releases[PrimeRelease]):
    def bundled(self, name: str, launch: Launch) -> PrimeRelease:
        return _bundled(name)

    def read(self, tree: SourceTree, launch: Launch, stated: str | None) -> PrimeRelease:
        found = entries(tree.read)
        nearest = self.most_like({name: len(self.table.at(name).keys() ^ found.keys()) for name in self.names}, stated)
        if not named(found, "key:"):
            return replace(_bundled(nearest), unfamiliar="this fork's config classes can't be read")
        unfamiliar = None if f"key:{TRAIN_GPUS}" in found else f"it doesn't assign GPUs as {self.names[0]} and later do"
        return replace(_release(nearest, found), unfamiliar=unfamiliar)

    def stated_version(self, tree: SourceTree, search: SourceSearch) -> str | None:
        stated = re.search(r'(?m)^name = "prime-rl"\nversion = "([\w.+-]{1,40})"', tree.read("pyproject.toml") or "")
        return stated[1] if stated else super().stated_version(tree, search)

    def fitting(self, launch: Launch) -> Sequence[str]:
        written = written_keys(launch)
        return least({name: sum(not _bundled(name).schema.takes(key) for key in written) for name in self.names})

    def rule_defaults(self, name: str, launch: Launch) -> Mapping[str, object]:
        return {key: value for key, value in _bundled(name).schema.defaults.items() if key.endswith("_cpu_offload")}


RELEASES = PrimeReleases(
    title="prime-rl",
    table_path=TABLE,
    markers=MARKERS,
    marker_files=PROGRAMS,
    package="prime-rl",
    unruled=frozenset(("offload-checkpoints",)),
)
