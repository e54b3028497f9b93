"""Which OpenRLHF will run: its flags and its traits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rltui.findings import InputError
from rltui.launchfile.launch import Launch
from rltui.launchfile.launchers import invocation
from rltui.trainers.flag_style import flag_names
from rltui.trainers.flags import Flag, Flags
from rltui.trainers.kit.releases import KitRelease, Releases, least, named
from rltui.trainers.kit.schemas.argparse import read_flags
from rltui.trainers.openrlhf.traits import KEYS, MARKERS, RAY_ENTRY, WORKLOAD_MARKERS, read_traits
from rltui.trainers.source import SourceTree, name_releases
from rltui.trainers.trainer import SourceSearch

RAY_SCRIPT, DEEPSPEED_SCRIPT = "train_ppo_ray", "train_ppo"

_BATCH_FLAGS = ("rollout_batch_size", "n_samples_per_prompt", "train_batch_size", "micro_train_batch_size")
_DEFAULTS_THAT_RULES_READ = (*_BATCH_FLAGS, "micro_rollout_batch_size", "vllm_gpu_memory_utilization")
_TRAITS_WITHOUT_RAY = frozenset(
    ("entry", "deepspeed-batch", "drops-partial", "pretrain-doubles", "optional-ref", "needs-groups", "fp32-logits")
)


@dataclass(frozen=True, kw_only=True, eq=False)
class OpenRlhfRelease(KitRelease):
    flags: Flags
    script: str
    """The stock script that the launch's own behaves like."""


def script_name(launch: Launch) -> str:
    started = invocation(launch.words)
    return started.target.removesuffix(".py").replace("/", ".").rpartition(".")[2] if started else RAY_SCRIPT


def arguments_start(launch: Launch) -> int:
    started = invocation(launch.words)
    return started.arguments_start if started else min(1, len(launch.words))


def _stock_script(launch: Launch) -> str:
    started = invocation(launch.words)
    is_old = started and (script_name(launch) == DEEPSPEED_SCRIPT or started.launcher != "python")
    return DEEPSPEED_SCRIPT if is_old else RAY_SCRIPT


class OpenRlhfReleases(Releases[OpenRlhfRelease]):
    def with_flag(self, key: str, script: str) -> list[str]:
        return self.table.releases_with(f"{script}:{key}")

    def with_script(self, script: str) -> list[str]:
        return self.with_flag("local_rank", script)

    def flags_of(self, name: str, script: str) -> Flags:
        rows = named(self.table.at(name), f"{script}:")
        return Flags(Flag.from_json({"key": key, **row}) for key, key_rows in rows.items() for row in key_rows)

    def find(self, launch: Launch, search: SourceSearch) -> OpenRlhfRelease:
        release, name = super().find(launch, search), script_name(launch)
        if search.requested_version or release.root or name in (RAY_SCRIPT, DEEPSPEED_SCRIPT):
            return release
        return replace(release, unfamiliar=f"{name} is not one of OpenRLHF's own scripts, and its source wasn't found")

    def runs(self, name: str | None, launch: Launch) -> bool:
        return name in self.with_script(_stock_script(launch))

    def bundled(self, name: str, launch: Launch) -> OpenRlhfRelease:
        script = _stock_script(launch)
        if not self.runs(name, launch):
            had_it = name_releases(self.with_script(script), self.names)
            raise InputError(f"{self.title} {name} has no {script}, only {RAY_SCRIPT}. Choose from {had_it}.")
        return _release(name, self.traits_for(name, launch), self.flags_of(name, script), script)

    def read(self, tree: SourceTree, launch: Launch, stated: str | None) -> OpenRlhfRelease | None:
        if (started := invocation(launch.words)) is None:
            return None
        entry = started.target.replace(".", "/") + ".py" if started.is_module else launch.resolve(started.target)
        if not (flags := Flags(read_flags(tree.read(entry) or ""))).all:
            return None
        script = _stock_script(launch)
        traits = _for_script(frozenset(read_traits(tree.read, entry)), script)
        distances = {name: len(traits ^ self.traits_for(name, launch)) for name in self.with_script(script)}
        for key in named(self.table.spans, f"{script}:"):
            for name in self.with_flag(key, script):
                distances[name] += -1 if key in flags.by_key else 1
        release = _release(self.most_like(distances, stated), traits, flags, script)
        return replace(release, unfamiliar=_unfamiliar(release))

    def fitting(self, launch: Launch) -> Sequence[str]:
        script = _stock_script(launch)
        distances = dict.fromkeys(self.with_script(script), 0)
        for flag in set(flag_names(launch, arguments_start(launch))):
            for name in self.with_flag(flag.lstrip("-"), script):
                distances[name] -= 1
        return least(distances)

    def traits_for(self, name: str, launch: Launch) -> frozenset[str]:
        return _for_script(self.traits_of(name), _stock_script(launch))

    def rule_defaults(self, name: str, launch: Launch) -> Mapping[str, object]:
        index, script = self.names.index(name), _stock_script(launch)
        return {
            key: rows[0].get("default")
            for key in _DEFAULTS_THAT_RULES_READ
            for first, last, rows in self.table.spans.get(f"{script}:{key}", ())
            if first <= index <= last
        }


def _release(name: str, traits: frozenset[str], flags: Flags, script: str) -> OpenRlhfRelease:
    spelling = KEYS.spelling_in(flags.by_key)
    return OpenRlhfRelease(name, "", nearest=name, traits=traits, spelling=spelling, flags=flags, script=script)


def _for_script(traits: frozenset[str], script: str) -> frozenset[str]:
    return traits if script == RAY_SCRIPT else traits & _TRAITS_WITHOUT_RAY | {"prompts-per-rank"}


def _unfamiliar(release: OpenRlhfRelease) -> str | None:
    if missing := [name for name in _BATCH_FLAGS if name not in release.spelling]:
        return f"this fork has no --{missing[0]}, so it sizes batches its own way"
    if not {"deepspeed-batch", "drops-partial"} <= release.traits:
        return "this fork doesn't hand its batches to DeepSpeed as any release does"
    return None


RELEASES = OpenRlhfReleases(
    title="OpenRLHF",
    table_path=Path(__file__).with_name("releases.json"),
    markers=MARKERS,
    marker_files=(RAY_ENTRY,),
    package="openrlhf",
    version_files=("version.txt",),
    unruled=frozenset(WORKLOAD_MARKERS),
)
