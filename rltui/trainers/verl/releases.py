"""Which verl will run a launch, and which bundled releases its keys fit."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from rltui.trainers.kit.layers.hydra.refusals import refusals
from rltui.trainers.kit.releases import Releases, least
from rltui.trainers.kit.review import Review
from rltui.trainers.kit.settings import Settings
from rltui.trainers.kit.versioning import own_table, tables_around
from rltui.trainers.source import SourceTree, release_for
from rltui.trainers.spelling import closest_key
from rltui.trainers.trainer import Job
from rltui.trainers.verl.checks.rules import rules_for
from rltui.trainers.verl.entry import VerlEntry
from rltui.trainers.verl.layers import RESOLVERS, layers
from rltui.trainers.verl.layout import LEFT_UNSET, VerlLayout
from rltui.trainers.verl.stages import REWARD
from rltui.trainers.verl.stock import SEARCH_R1_TABLE, VERL_TABLE, VerlCode, VerlRelease, bundled_code, read_code
from rltui.trainers.verl.traits import MARKERS, UNRULED, read_strangeness

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.trainer import SourceSearch

UNREAD_KEYS = re.compile(
    r"profiler|prometheus|router_replay|turbo_config|separate_async|continuous_token|rollout_is|\.optim\."
    r"|(dtype|max_samples|patch_size|filter_groups\.metric|data\.tool_config_path)$"
)
"""No rule reads these, so releases whose defaults differ only in them are judged once."""
_CHANGES_ARITHMETIC = re.compile(r"n_samples|num_generations|n_repeat|oversample|^worker\.|\w_model\.ref_path")


@dataclass(frozen=True, kw_only=True, eq=False)
class VerlReleases(Releases[VerlRelease]):
    entry: VerlEntry | None = None
    """Set in the copy that serves one launch, since every candidate release composes the same files."""

    def find(self, launch: Launch, search: SourceSearch) -> VerlRelease:
        return Releases.find(replace(self, entry=VerlEntry.found(launch, search)), launch, search)

    def bundled(self, name: str, launch: Launch) -> VerlRelease:
        return self._release(name, bundled_code(self.table_path, name), launch)

    def read(self, tree: SourceTree, launch: Launch, stated: str | None) -> VerlRelease | None:
        code = read_code(tree)
        traits = code.traits.keys() - {"search-loop"}
        closest = least({name: len(self.traits_of(name) ^ traits) for name in self.names})
        # A fork's version only breaks ties, and one that is older than them all is nearest to the oldest.
        name = release_for(stated, closest) or closest[0]
        release = self._release(name, replace(code, vllm=code.vllm or bundled_code(self.table_path, name).vllm), launch)
        return replace(release, unfamiliar=read_strangeness(tree.read, release.traits) or release.unfamiliar)

    def fitting(self, launch: Launch) -> Sequence[str]:
        return self._fitting_among(self.names, launch)

    def inferred(self, launch: Launch) -> VerlRelease:
        release = self.any_of(self.fitting(launch), launch)
        composed, overrides = release.entry.composer(launch).over(release.code.configs)
        absent = (each.key for each in refusals(composed.values, overrides) if each.kind == "absent")
        foreign = (key for key in absent if _CHANGES_ARITHMETIC.search(key) and not closest_key(key, composed.values))
        if not release.unfamiliar and (key := next(foreign, None)):
            return _all_with(release, unfamiliar=f"No release has {key}")
        return release

    def any_of(self, names: Sequence[str], launch: Launch) -> VerlRelease:
        """The newest on which the launch does best leads."""
        # 0.1 validates nothing, so an incomplete launch does best on it. Its real launches size micro-batches globally.
        if not any("micro_batch_size=" in word.text for word in launch.words) and launch.kind != "yaml":
            names = [name for name in names if name != "0.1"] or names
        candidates = [replace(self.bundled(name, launch), stands_for=(name,)) for name in reversed(names)]
        config = Settings.of(layers(launch, candidates[0]), launch.known_exports, RESOLVERS)
        newest = Review(Job(launch, candidates[0], config), VerlLayout, rules_for)
        reviews = {each: newest.under(each) for each in candidates}
        errors = {each: [p.id for p in review.problems if p.severity == "error"] for each, review in reviews.items()}
        # A reward model named without an engine to serve it is meant for a release that runs it in a worker.
        best = min(candidates, key=lambda each: (len(errors[each]), REWARD not in reviews[each].layout.stages))
        # A script that leaves out what an older release requires wasn't written for it.
        unset, at = {each: sum(map(LEFT_UNSET.__contains__, errors[each])) for each in errors}, candidates.index(best)
        older = [each for each in candidates[at + 1 :] if unset[each] <= unset[best]]
        likeliest_first = [best, *candidates[:at], *older]
        return self.grouped(
            likeliest_first, lambda each: (each.code.estimators, self.rule_defaults(each.nearest, launch))
        )

    def rule_defaults(self, name: str, launch: Launch) -> Mapping[str, object]:
        """One that is null or false counts as absent, as it does to the rules of releases with the same traits."""
        values = self._entry(launch).composer(launch).over(bundled_code(self.table_path, name).configs)[0].values
        return {key: values[key] for key in sorted(values) if values[key] and not UNREAD_KEYS.search(key)}

    def standing_for(self, version: str, source: str, launch: Launch) -> VerlRelease:
        """Without a table of its own, a version is judged by those on either side."""
        around = tables_around(version, self.names)
        if len(around) > 1:
            release = self.any_of(self._fitting_among(around, launch), launch)
        else:
            release = self.bundled(around[0], launch)
        is_own, unfamiliar = own_table(version, self.names) is not None, release.unfamiliar
        if source == "installed":
            # A fork keeps the version that it branched from, so the keys overrule one that they don't fit.
            guess = self.inferred(launch)
            unfamiliar = guess.unfamiliar
            if release.nearest not in self._fitting_among([release.nearest, guess.nearest], launch):
                release, is_own = guess, False
        outgrown = None if is_own else release.nearest
        return _all_with(release, version=version, source=source, unfamiliar=unfamiliar, outgrown=outgrown)

    def _fitting_among(self, names: Sequence[str], launch: Launch) -> list[str]:
        configs = {name: bundled_code(self.table_path, name).configs for name in names}
        return least(self._entry(launch).composer(launch).misfits(configs))

    def _release(self, name: str, code: VerlCode, launch: Launch) -> VerlRelease:
        entry = self._entry(launch)
        own_loop = None if entry.has_stock_loop else f"{posixpath.basename(entry.path)} runs a training loop of its own"
        return VerlRelease(
            name,
            "inferred",
            unfamiliar=own_loop,
            nearest=name,
            traits=frozenset(code.traits),
            title=self.title,
            code=code,
            entry=entry,
        )

    def _entry(self, launch: Launch) -> VerlEntry:
        return self.entry or VerlEntry.named_by(launch)


class SearchR1Releases(VerlReleases):
    """It has one table and no versions. Those that its source and pip state are verl's."""

    def find(self, launch: Launch, search: SourceSearch) -> VerlRelease:
        located = replace(self, entry=VerlEntry.found(launch, search))
        if search.requested_version:
            return replace(located.bundled(self.names[0], launch), version=None, source="--trainer")
        return replace(located.from_source(launch, search) or located.inferred(launch), version=None)

    def read(self, tree: SourceTree, launch: Launch, stated: str | None) -> VerlRelease | None:
        release = super().read(tree, launch, stated)
        searches = release and {"max_turns", "data.max_obs_length"} & release.code.defaults().keys()
        return release if searches else None


def _all_with(release: VerlRelease, **changes: Any) -> VerlRelease:
    """The rules read these under each rival too."""
    return replace(release, rivals=tuple(replace(each, **changes) for each in release.rivals), **changes)


RELEASES = VerlReleases(
    title="verl",
    table_path=VERL_TABLE,
    markers=MARKERS,
    marker_files=("verl/trainer/ppo/ray_trainer.py", "verl/trainer/ray_trainer.py"),
    package="verl",
    unruled=UNRULED,
    version_files=("verl/version/version", "verl/__init__.py"),
)
SEARCH_R1_RELEASES = SearchR1Releases(
    title="Search-R1", table_path=SEARCH_R1_TABLE, markers=MARKERS, marker_files=RELEASES.marker_files, package="verl"
)
