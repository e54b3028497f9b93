"""Finds the release: the one asked for, else the user's own source, else those that the keys fit."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.trainers.source import SourceTree, find_source, parse_version, release_for, requested_release
from rltui.trainers.spelling import closest_key
from rltui.trainers.verl.codebase import (
    Codebase,
    bundled_codebase,
    bundled_table,
    bundled_traits,
    read_codebase,
    read_configs,
)
from rltui.trainers.verl.config_files import Composer, request_of, stock_keys
from rltui.trainers.verl.entry import Entry, entry_of
from rltui.trainers.verl.refusals import refusals
from rltui.trainers.verl.release import VerlRelease
from rltui.trainers.verl.traits import Trait, read_strangeness
from rltui.trainers.verl.verdict import least_failing
from rltui.trainers.versioning import own_table, stated_version, tables_around

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.trainer import SourceSearch

MARKER = "verl/trainer/ppo/ray_trainer.py"
MARKERS = (MARKER, "verl/trainer/ray_trainer.py")
WHOLE_CONFIG_SHARE = 0.9
_CHANGES_ARITHMETIC = re.compile(r"n_samples|num_generations|n_repeat|oversample|^worker\.|\w_model\.ref_path")


def find_release(trainer: str, title: str, launch: Launch, search: SourceSearch) -> VerlRelease:
    releases = bundled_table(trainer).releases
    is_versioned = len(releases) > 1
    requested = search.requested_version
    name = requested_release(title, requested, releases) if requested and is_versioned else releases[-1]
    entry, program_folder = _locate_program(launch, search)
    release = VerlRelease(
        name if is_versioned else None,
        "--trainer" if requested else "inferred",
        unfamiliar=None
        if entry.has_stock_loop
        else f"{posixpath.basename(entry.path)} runs a training loop of its own",
        trainer=trainer,
        title=title,
        codebase=bundled_codebase(trainer, name),
        entry=entry,
        program_folder=program_folder,
        files=_read_own_configs(launch, entry, program_folder, search),
        knows_every_key=bool(requested),
    )
    if requested:
        return _named(release, launch, requested.removeprefix("v")) if is_versioned else release
    tree = find_source(search, *MARKERS)
    if tree and (found := _from_source(release, tree, search)):
        return found
    if is_versioned and parse_version(installed := search.versions.get("verl")) and installed:
        return _installed_unseen(release, launch, installed)
    return _inferred(release, launch)


def _locate_program(launch: Launch, search: SourceSearch) -> tuple[Entry, str]:
    entry = entry_of(launch)
    folder = posixpath.dirname(entry.path)
    in_verl = entry.path.startswith("verl/")
    if in_verl and search.requested_version:
        return entry, folder
    tree = find_source(search, entry.path)
    if tree is None:
        return entry, folder
    entry = entry.as_declared_in(tree.read(entry.path) or "")
    return entry, folder if folder == "verl/trainer" else posixpath.join(tree.root, folder)


def _read_own_configs(launch: Launch, entry: Entry, program_folder: str, search: SourceSearch) -> dict[str, str]:
    request = request_of(launch, entry, program_folder)
    tree = SourceTree(search.host, "/")
    # A file opened directly may lie in a folder of anything, which is worth reading only if it names others.
    if request.file and not re.search(r"(?m)^defaults:", launch.files.get(request.file, "")):
        return {}
    folders = [folder for folder in request.folders if posixpath.isabs(folder)]
    return {path: text for folder in folders for path, text in read_configs(tree, folder).items()}


def _from_source(release: VerlRelease, tree: SourceTree, search: SourceSearch) -> VerlRelease | None:
    codebase = read_codebase(tree, release.codebase.name)
    if release.trainer == "search-r1" and not {"max_turns", "data.max_obs_length"} & set(stock_keys(codebase).values):
        return None  # Some other verl, which this script isn't meant for.
    stated = stated_version(tree, search, "verl", "verl/version/version", "verl/__init__.py")
    if release.version is not None:
        name = _most_alike(codebase, stated)
        vllm = codebase.vllm or bundled_codebase(release.trainer, name).vllm
        codebase = replace(codebase, name=name, vllm=vllm)
    strangeness = read_strangeness(tree.read, codebase.traits)
    return replace(
        release,
        version=stated if release.version else None,
        source=tree.kind,
        root=tree.root,
        unfamiliar=strangeness or release.unfamiliar,
        codebase=codebase,
        knows_every_key=True,
    )


def _most_alike(codebase: Codebase, stated: str | None) -> str:
    """The version file only breaks ties between releases with the same traits."""
    traits = bundled_traits("verl")
    distances = {name: len(traits[name] ^ codebase.traits - {Trait.SEARCH_LOOP}) for name in traits}
    nearest = [name for name in traits if distances[name] == min(distances.values())]
    return release_for(stated, nearest) or nearest[0]


def _named(release: VerlRelease, launch: Launch, version: str) -> VerlRelease:
    """Without a table of its own, a version is judged by those on either side."""
    releases = bundled_table(release.trainer).releases
    around = [bundled_codebase(release.trainer, name) for name in tables_around(version, releases)]
    release = replace(release, version=version, codebase=around[-1])
    if len(around) > 1:
        release = least_failing(launch, release, _best_fitting(around, Composer.of(launch, release)))
    return replace(release, outgrown=None if own_table(version, releases) else release.codebase.name)


def _installed_unseen(release: VerlRelease, launch: Launch, version: str) -> VerlRelease:
    """A fork keeps the version that it branched from, so the keys overrule one that they don't fit."""
    guess = _inferred(release, launch)
    named = _named(replace(release, source="installed", unfamiliar=guess.unfamiliar), launch, version)
    if named.codebase in _best_fitting([named.codebase, guess.codebase], Composer.of(launch, release)):
        return named
    return replace(guess, version=version, source="installed", outgrown=guess.codebase.name)


def _inferred(release: VerlRelease, launch: Launch) -> VerlRelease:
    releases = bundled_table(release.trainer).releases
    composer = Composer.of(launch, release)
    fitting = _best_fitting([bundled_codebase(release.trainer, name) for name in releases], composer)
    release = least_failing(launch, release, fitting)
    composed, overrides = composer.over(release.codebase)
    foreign = [
        each.key
        for each in refusals(composed.values, overrides)
        if each.kind == "absent" and _CHANGES_ARITHMETIC.search(each.key) and not closest_key(each.key, composed.values)
    ]
    return replace(
        release,
        version=release.version and release.codebase.name,
        unfamiliar=release.unfamiliar or (f"No release has {foreign[0]}" if foreign else None),
    )


def _best_fitting(codebases: Sequence[Codebase], composer: Composer) -> list[Codebase]:
    misfits, absent, is_whole = {}, {}, False
    for codebase in codebases:
        composed, overrides = composer.over(codebase)
        stock = stock_keys(codebase, composer.request.name).values.keys() if composed.written_at else composed.values
        written = {*composed.written_at, *(each.key for each in overrides)}
        invented = sum(key not in stock for key in composed.written_at)
        refused = [*refusals(composed.values, overrides), *composed.objections]
        misfits[codebase] = len(refused) + invented + 3 * len(composed.missing)
        absent[codebase] = sum(key not in written for key in stock)
        is_whole = is_whole or absent[codebase] < (1 - WHOLE_CONFIG_SHARE) * len(stock)
    # A config that verl printed lists every key, so one that it lacks also tells.
    scores = {codebase: misfits[codebase] + is_whole * absent[codebase] for codebase in codebases}
    return [codebase for codebase in codebases if scores[codebase] == min(scores.values())]
