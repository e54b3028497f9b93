"""Finds which NeMo-RL will run: from its source, from its version, or from the keys that it is given."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace

from rltui.findings import InputError
from rltui.launchfile import yamlfile
from rltui.launchfile.launch import Launch
from rltui.trainers.hydra_style import read_overrides
from rltui.trainers.markers import find_traits
from rltui.trainers.nemo_rl.composition import compose, entry_name
from rltui.trainers.nemo_rl.releases import (
    BASE_CONFIG,
    PACKAGES,
    STOCK_FOLDER,
    TABLE,
    TITLE,
    NemoRelease,
    bundled,
    by_either_name,
    releases_with_key,
)
from rltui.trainers.nemo_rl.schema import declared_keys, without_stale
from rltui.trainers.nemo_rl.traits import ALGORITHM, MARKERS
from rltui.trainers.rulebook import best_scored, bundled_traits, group_candidates
from rltui.trainers.source import SourceTree, find_source, load_table, outgrown, release_for, requested_release
from rltui.trainers.trainer import SourceSearch

_ARITHMETIC = frozenset(("setup", "global-batch", "whole-updates", "even-shards", "whole-micro-batches"))


def find_release(launch: Launch, search: SourceSearch) -> NemoRelease:
    releases = load_table(TABLE).releases
    if version := search.requested_version:
        release = bundled(requested_release(TITLE, version, releases))
        return replace(
            release, version=version.removeprefix("v"), source="--trainer", outgrown=outgrown(version, releases)
        )
    if tree := find_source(search, ALGORITHM, ALGORITHM.replace(*PACKAGES)):
        return _from_source(tree)
    if installed := release_for(search.versions.get("nemo-rl"), releases):
        return replace(bundled(installed), source="installed")
    return _inferred(launch)


def _from_source(tree: SourceTree) -> NemoRelease:
    read = by_either_name(tree.read)
    traits, declared = frozenset(find_traits(MARKERS, read)), declared_keys(read)
    scores = {release: -len(traits ^ bundled_traits(TABLE, release)) for release in load_table(TABLE).releases}
    # The version file only breaks ties: a fork keeps its parent's, and 0.2.1's says 0.2.0.
    claimed = ".".join(re.findall(r"^(?:MAJOR|MINOR|PATCH) = (\d+)", read("nemo_rl/package_info.py") or "", re.M))
    nearest = bundled(claimed if claimed in best_scored(scores) else best_scored(scores)[-1])
    stock = dict(nearest.stock)
    with suppress(InputError):
        if isinstance(base := yamlfile.load(read(f"{STOCK_FOLDER}/{BASE_CONFIG}") or ""), dict):
            stock[BASE_CONFIG] = base
    own_keys = yamlfile.flatten(stock[BASE_CONFIG])
    return replace(
        nearest,
        source=tree.kind,
        root=tree.root,
        unfamiliar=None if traits >= _ARITHMETIC else "this fork doesn't shard its batches as any release does",
        traits=traits,
        keys=without_stale({**dict.fromkeys(own_keys, ""), **nearest.keys, **declared}),
        needed=tuple(key for key in nearest.needed if key in own_keys),
        stock=stock,
    )


def _inferred(launch: Launch) -> NemoRelease:
    table = load_table(TABLE)
    written = compose(launch, bundled(table.releases[-1]))
    overrides = read_overrides(launch)
    scores = dict.fromkeys(table.releases, 0)
    evidence = [releases_with_key(key) for key in {*written.files, *(override.key for override in overrides)}]
    evidence.append(table.releases_with(f"entry:{entry_name(launch)}"))
    evidence += [table.releases_with(f"config:{gap.path.rpartition('/')[2]}") for gap in written.gaps]
    for release in (release for releases in evidence for release in releases):
        scores[release] += 1
    possible = best_scored(scores)
    if written.complete:
        present = {*written.values, *(override.key for override in overrides)}
        lacking = {name: sum(key not in present for key in bundled(name).needed) for name in possible}
        possible = [name for name in possible if not lacking[name]] or possible
    candidates = group_candidates(
        possible, lambda name: bundled(name).traits, lambda name: compose(launch, bundled(name)).values
    )
    return replace(bundled(possible[-1]), candidates=candidates)
