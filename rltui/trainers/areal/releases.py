"""Which AReaL will run: from its source, or from the keys that it is given."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.trainers.areal.layers import PROGRAM, configs_above, written
from rltui.trainers.areal.schema import CLI_ARGS, Script, flattened, read_classes, read_script
from rltui.trainers.kit.releases import KitRelease, Releases, least, named
from rltui.trainers.kit.traits import Marker, find_traits

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.kit.schemas.dataclasses import Field
    from rltui.trainers.source import SourceTree
    from rltui.trainers.trainer import SourceSearch

FIELD = "field:"
_TRAINER = ("areal/trainer/rl_trainer.py", "areal/experimental/trainer/rl.py")
_CONTROLLER = ("areal/infra/controller/train_controller.py", "areal/infra/rpc/rtensor.py")
_DATA = ("areal/utils/data.py",)

MARKERS = {
    "allocation": Marker(("areal/api/alloc_mode.py",), "ALLOCATION_GRAMMAR", "ALLOCATION_GRAMMAR ="),
    "loader-shards": Marker(("areal/utils/dataloader.py",), "create_dataloader", "batch_size % world_size"),
    "whole-groups": Marker(_CONTROLLER, "_dispatch_tensors", r"balanced_greedy_partition\(\w+, K=dp_size"),
    "packs": Marker(_DATA, "allocate_balanced_mbs", "min_groups=mb_spec.n_mbs"),
    "scheduler": Marker(_TRAINER, "_init_scheduler", r"raise NotImplementedError\(.{0,40}cfg.type"),
    "offload-switch": Marker(_TRAINER, "_validate_cfg", "and not self.config.enable_offload"),
    "colocated-sync": Marker(_TRAINER, "_validate_cfg", r"colocated\(self.config\) and self.config.actor.weight_upd"),
    "awex-shares": Marker(_TRAINER, "_is_v1_awex_colocate", "def _is_v1_awex_colocate"),
    "megatron-lora": Marker(_TRAINER, "_validate_cfg", "megatron and self.config.actor.use_lora and rollout_backend"),
    "routed-experts": Marker(_TRAINER, "_validate_cfg", "vllm and self.config.rollout.return_routed_experts"),
    "sapo": Marker((CLI_ARGS,), "PPOActorConfig", "if self.use_decoupled_loss: raise"),
    "recover-modes": Marker((CLI_ARGS,), "RecoverConfig", "valid_modes = {on, off, auto, disabled}"),
    "one-update": Marker((CLI_ARGS,), "PPOActorConfig", "self.ppo_n_minibatches = 1"),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class ArealRelease(KitRelease):
    fields: Mapping[str, Field]
    script: Script = field(default_factory=Script)
    other_configs: Mapping[str, str] = field(default_factory=dict)
    """The files that the config's `defaults` can name."""


@cache
def fields_of(name: str) -> Mapping[str, Field]:
    return flattened(named(RELEASES.table.at(name), FIELD))


class ArealReleases(Releases[ArealRelease]):
    def find(self, launch: Launch, search: SourceSearch) -> ArealRelease:
        others = {**PROGRAM.read_other_configs(launch, search.host), **configs_above(launch)}
        found = super().find(replace(launch, files={**others, **launch.files}), search)
        script = read_script(launch)
        rivals = tuple(replace(rival, script=script) for rival in found.rivals if isinstance(rival, ArealRelease))
        return replace(found, script=script, other_configs=others, rivals=rivals)

    def bundled(self, name: str, launch: Launch) -> ArealRelease:
        return ArealRelease(name, "bundled", nearest=name, traits=self.traits_of(name), fields=fields_of(name))

    def stated_version(self, tree: SourceTree, search: SourceSearch) -> str | None:
        project = tree.read("pyproject.toml") or ""
        # A project that holds a copy of the package has a version of its own.
        own = re.search(r'(?ms)^name = "areal".*?^version = "(\d[\w.]{1,40})"', project)
        older = re.search(r'self\.__version__ = "(\d[\w.]{1,40})"', tree.read("areal/version.py") or "")
        return super().stated_version(tree, search) or next((each[1] for each in (own, older) if each), None)

    def read(self, tree: SourceTree, launch: Launch, stated: str | None) -> ArealRelease:
        fields = flattened(read_classes(tree.read(CLI_ARGS) or ""))
        nearest = self.most_like({name: len(fields.keys() ^ fields_of(name).keys()) for name in self.names}, stated)
        return replace(
            self.bundled(nearest, launch),
            traits=frozenset(find_traits(MARKERS, tree.read)),
            fields=fields or fields_of(nearest),
            unfamiliar=None if fields else f"its {CLI_ARGS} has no PPOConfig that can be read",
        )

    def fitting(self, launch: Launch) -> Sequence[str]:
        keys = written(launch).values.keys()
        # Later releases still declare allocation_mode, but place nothing by it.
        is_old = "allocation_mode" in keys and "actor.backend" not in keys
        names = [name for name in self.names if not (is_old and "actor.backend" in fields_of(name))]
        return least({name: len(keys - fields_of(name).keys()) for name in names})


RELEASES = ArealReleases(
    title="AReaL",
    table_path=Path(__file__).with_name("releases.json"),
    markers=MARKERS,
    marker_files=(CLI_ARGS,),
    package="areal",
)
