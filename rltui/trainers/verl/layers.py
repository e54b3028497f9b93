"""Where a verl launch writes its settings: the configs that Hydra composes, then overrides."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rltui.trainers.interpolation import Resolvers
from rltui.trainers.kit.layer import Layer
from rltui.trainers.kit.layers.hydra.layers import hydra_layers
from rltui.trainers.verl.entry import VerlEntry
from rltui.trainers.verl.stock import VerlRelease

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

RESOLVERS: Resolvers = {}


def layers(launch: Launch, release: VerlRelease) -> list[Layer]:
    return hydra_layers(release.entry.composer(launch), release.code.configs)


def attach_files(launch: Launch) -> Launch:
    return VerlEntry.named_by(launch).program.attach_config(launch)
