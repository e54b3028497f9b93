"""Which slime or miles will run: its flags and its traits."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from rltui.launchfile.launch import Launch
from rltui.launchfile.launchers import invocation
from rltui.trainers.flag_style import flag_names
from rltui.trainers.flags import Flag, Flags
from rltui.trainers.kit.releases import KitRelease, Releases, least, named
from rltui.trainers.kit.traits import find_traits
from rltui.trainers.slime.flags import GPUS, GROUP, PROMPTS, declared_flags, with_borrowed
from rltui.trainers.slime.traits import ARGUMENTS, markers
from rltui.trainers.source import SourceTree
from rltui.trainers.trainer import SourceSearch

FLAG, MEGATRON = "flag:", "megatron:"
"""What comes before a flag's name in the bundled table: for its declaration, and to say that it is Megatron's."""


@dataclass(frozen=True, kw_only=True, eq=False)
class SlimeRelease(KitRelease):
    flags: Flags
    family: SlimeReleases


def arguments_start(launch: Launch) -> int:
    started = invocation(launch.words)
    return started.arguments_start if started else min(1, len(launch.words))


class SlimeReleases(Releases[SlimeRelease]):
    def with_flag(self, name: str) -> list[str]:
        """None for a flag of Megatron's, which every release takes whether it mentions it or not."""
        return [] if MEGATRON + name in self.table.spans else self.table.releases_with(FLAG + name)

    def cite(self, trait: str) -> str:
        """A checkout may enforce a rule that no release does."""
        marker = self.markers[trait]
        return super().cite(trait) if self.having(trait) else f"{marker.files[0]} {marker.function}"

    def bundled(self, name: str, launch: Launch) -> SlimeRelease:
        flags = _bundled_flags(self, name)
        return SlimeRelease(name, "", nearest=name, traits=self.traits_of(name), flags=flags, family=self)

    def read(self, tree: SourceTree, launch: Launch, stated: str | None) -> SlimeRelease | None:
        if not (own := declared_flags(tree.read(self.marker_files[0]) or "")):
            return None
        traits, flags = frozenset(find_traits(self.markers, tree.read)), with_borrowed(own)
        keys = set(flags.by_key)
        distances = {name: len(keys ^ set(_bundled_flags(self, name).by_key)) for name in self.names}
        release = SlimeRelease(None, "", nearest=self.most_like(distances, stated), flags=flags, family=self)
        lacking = next((key for key in (PROMPTS, GROUP, GPUS) if key not in keys), None)
        why = lacking and f"this fork has no {lacking}, so it sizes its steps its own way"
        return replace(release, traits=traits, unfamiliar=why)

    def stated_version(self, tree: SourceTree, search: SourceSearch) -> str | None:
        written = re.search(r"""\bversion=["'](\d[\w.+-]{0,40})["']""", tree.read("setup.py") or "")
        return written[1] if written and tree.kind == "checkout" else super().stated_version(tree, search)

    def fitting(self, launch: Launch) -> Sequence[str]:
        distances = dict.fromkeys(self.names, 0)
        for flag in set(flag_names(launch, arguments_start(launch))) - set(with_borrowed(()).by_name):
            for name in self.with_flag(flag):
                distances[name] -= 1
        return least(distances)


@cache
def _bundled_flags(family: SlimeReleases, name: str) -> Flags:
    return with_borrowed(map(Flag.from_json, named(family.table.at(name), FLAG).values()))


def _releases(package: str) -> SlimeReleases:
    return SlimeReleases(
        title=package,
        table_path=Path(__file__).with_name(f"{package}_releases.json"),
        markers=markers(package),
        marker_files=(f"{package}/{ARGUMENTS}",),
        package=package,
        unruled=frozenset({"one-softmax", "ignores-unknown"}),
    )


SLIME_RELEASES, MILES_RELEASES = _releases("slime"), _releases("miles")
