"""Where a SkyRL launch writes its settings: Hydra's overrides, or OmegaConf's `key=value` over dataclasses."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rltui.trainers.kit.layer import Defaults, Layer
from rltui.trainers.kit.layers.dotlist import DotList
from rltui.trainers.kit.layers.hydra.layers import hydra_layers
from rltui.trainers.skyrl.entry import stock_program

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.skyrl.releases import SkyRlRelease


def layers(launch: Launch, release: SkyRlRelease) -> list[Layer]:
    if release.code.fields:
        return [Defaults(release.schema.defaults), DotList(launch, release.schema)]
    return hydra_layers(release.composer(launch), release.code.configs)


def attach_files(launch: Launch) -> Launch:
    return stock_program().attach_config(launch)
