"""Which NeMo-RL will run: from its source, or from the keys that it is given."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from rltui.findings import InputError
from rltui.launchfile.launch import Launch
from rltui.launchfile.yaml import yamlfile
from rltui.trainers.hydra_style import read_overrides
from rltui.trainers.kit.releases import Releases, least
from rltui.trainers.kit.traits import find_traits
from rltui.trainers.nemo_rl.composition import compose, entry_name
from rltui.trainers.nemo_rl.schema import declared_keys, without_stale
from rltui.trainers.nemo_rl.stock import (
    BASE_CONFIG,
    PACKAGES,
    STOCK_FOLDER,
    TABLE,
    NemoRelease,
    bundled,
    by_either_name,
    releases_with_key,
)
from rltui.trainers.nemo_rl.traits import ALGORITHM, MARKERS
from rltui.trainers.source import SourceTree
from rltui.trainers.trainer import SourceSearch

_ARITHMETIC = frozenset(("setup", "global-batch", "whole-updates", "even-shards", "whole-micro-batches"))
_VERSION_PART = re.compile(r"""^(?:MAJOR|MINOR|PATCH)\s*=\s*(\d+)|^PRE_RELEASE\s*=\s*['"](\w*)""", re.MULTILINE)


class NemoReleases(Releases[NemoRelease]):
    def bundled(self, name: str, launch: Launch) -> NemoRelease:
        return bundled(name)

    def stated_version(self, tree: SourceTree, search: SourceSearch) -> str | None:
        parts = _VERSION_PART.findall(by_either_name(tree.read)("nemo_rl/package_info.py") or "")
        written = ".".join(number for number, _ in parts if number) + "".join(suffix for _, suffix in parts)
        return super().stated_version(tree, search) or written or None

    def read(self, tree: SourceTree, launch: Launch, stated: str | None) -> NemoRelease:
        read = by_either_name(tree.read)
        traits = frozenset(find_traits(MARKERS, read))
        nearest = bundled(self.most_like({name: len(traits ^ self.traits_of(name)) for name in self.names}, stated))
        stock = dict(nearest.stock)
        with suppress(InputError):
            if isinstance(base := yamlfile.load(read(f"{STOCK_FOLDER}/{BASE_CONFIG}") or ""), dict):
                stock[BASE_CONFIG] = base
        own_keys = yamlfile.flatten(stock[BASE_CONFIG])
        return replace(
            nearest,
            unfamiliar=None if traits >= _ARITHMETIC else "this fork doesn't shard its batches as any release does",
            traits=traits,
            keys=without_stale({**dict.fromkeys(own_keys, ""), **nearest.keys, **declared_keys(read)}),
            needed=tuple(key for key in nearest.needed if key in own_keys),
            stock=stock,
        )

    def fitting(self, launch: Launch) -> Sequence[str]:
        written = compose(launch, bundled(self.names[-1]))
        overridden = {override.key for override in read_overrides(launch)}
        evidence = [releases_with_key(key) for key in {*written.files, *overridden}]
        evidence.append(self.table.releases_with(f"entry:{entry_name(launch)}"))
        evidence += [self.table.releases_with(f"config:{gap.path.rpartition('/')[2]}") for gap in written.gaps]
        possible = least({name: sum(name not in having for having in evidence) for name in self.names})
        present = {*written.values, *overridden}
        served = [name for name in possible if written.complete and present.issuperset(bundled(name).needed)]
        return served or possible

    def rule_defaults(self, name: str, launch: Launch) -> Mapping[str, object]:
        return compose(launch, bundled(name)).values


RELEASES = NemoReleases(
    title="NeMo-RL",
    table_path=TABLE,
    markers=MARKERS,
    marker_files=(ALGORITHM, ALGORITHM.replace(*PACKAGES)),
    package="nemo-rl",
)
