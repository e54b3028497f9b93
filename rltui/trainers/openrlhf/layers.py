"""Where an OpenRLHF launch writes its settings: its flags, and the launcher's count of GPUs."""

from __future__ import annotations

from dataclasses import dataclass

from rltui.launchfile.launch import Launch
from rltui.launchfile.launchers import Invocation, invocation
from rltui.trainers.config import Config
from rltui.trainers.kit.layer import Defaults, Layer, laid_over
from rltui.trainers.kit.layers.flags import CommandFlags
from rltui.trainers.kit.layers.launcher import given_options, with_option
from rltui.trainers.openrlhf.layout import LAUNCHER_GPUS
from rltui.trainers.openrlhf.releases import OpenRlhfRelease, arguments_start


def layers(launch: Launch, release: OpenRlhfRelease) -> list[Layer]:
    flags = [Defaults(release.flags.defaults), CommandFlags(launch, arguments_start(launch), release.flags)]
    return [*flags, _LauncherGpus(launch, started)] if (started := invocation(launch.words)) else flags


@dataclass(frozen=True)
class _LauncherGpus(Layer):
    """One key for it, whichever launcher starts the old script."""

    launch: Launch
    started: Invocation

    @property
    def option(self) -> str:
        return "num_gpus" if self.started.launcher == "deepspeed" else "nproc_per_node"

    def over(self, below: Config) -> Config:
        given = given_options(self.launch, self.started, [self.option])
        if (count := given.values.get(self.option)) is True or count in (None, -1, "gpu", "auto"):
            return below
        return laid_over(below, Config({LAUNCHER_GPUS: count}, {LAUNCHER_GPUS: given.origins[self.option]}))

    def change(self, key: str, value: object) -> Launch | None:
        return with_option(self.launch, self.started, self.option, value) if key == LAUNCHER_GPUS else None

    def remove(self, key: str) -> Launch | None:
        return self.change(key, None)
