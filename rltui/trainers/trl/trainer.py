"""TRL and X-R1 behind the Trainer interface."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.trainers.lazy import LazyTrainer, Parts
from rltui.trainers.trainer import Release, SourceSearch

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.trl.command import Command


def _command(launch: Launch) -> Command:
    from rltui.trainers.trl.command import Command

    return Command(launch)


def _has_hydra_overrides(launch: Launch) -> bool:
    """Which no script of TRL's takes, so that its files needn't be read to rule it out."""
    return sum(bool(re.match(r"\+*\w+\.[\w.]+=", word.text)) for word in launch.words) > 1


class Trl(LazyTrainer):
    name = "trl"
    title = "TRL"
    folder = Path(__file__).parent

    def recognizes(self, launch: Launch) -> int:
        if _has_hydra_overrides(launch):
            return 0
        from rltui.trainers.trl.recognition import BIDS

        return BIDS[self.name](_command(self.attach_files(launch)))

    def attach_files(self, launch: Launch) -> Launch:
        from rltui.trainers.trl.command import with_files

        return with_files(launch)

    def load(self) -> Parts:
        from rltui.trainers.trl import checks, discovery, editing, key_help, keys, knobs, needs, settings, workload

        return Parts(
            find_release=lambda launch, search: discovery.find_trl(_command(launch), search),
            configure=lambda launch, release: settings.configure(_command(launch), release),
            edit=lambda launch, release, key, value: editing.edit(_command(launch), release, key, value),
            unset=lambda launch, release, key: editing.unset(_command(launch), release, key),
            needs=needs.needs,
            batch=checks.batch_split,
            check=checks.check,
            is_valid=checks.is_valid,
            check_keys=keys.check_keys,
            workload=workload.workload,
            key_help=key_help.key_help,
            knobs=knobs.knobs,
            resize=knobs.resize,
        )


class XR1(Trl):
    name = "x-r1"
    title = "X-R1"

    def find_release(self, launch: Launch, search: SourceSearch) -> Release:
        from rltui.trainers.trl.discovery import find_x_r1

        return find_x_r1(_command(launch), search)
