"""TRL and X-R1 behind the Trainer interface. Most modules load only once a launch turns out to be theirs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from rltui.trainers.trainer import Job, KeyHelp, Knob, Release, SourceSearch, Trainer

if TYPE_CHECKING:
    from rltui.findings import Finding
    from rltui.launchfile.launch import Launch
    from rltui.trainers.config import Config
    from rltui.trainers.trl.command import Command
    from rltui.trainers.trl.release import TrlRelease
    from rltui.workload.batch import BatchSplit
    from rltui.workload.needs import Needs
    from rltui.workload.roles import Workload


def _command(launch: Launch) -> Command:
    from rltui.trainers.trl.command import Command

    return Command(launch)


def _has_hydra_overrides(launch: Launch) -> bool:
    """Which no script of TRL's takes, so that its files needn't be read to rule it out."""
    return sum(bool(re.match(r"\+*\w+\.[\w.]+=", word.text)) for word in launch.words) > 1


class Trl(Trainer):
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

    def find_release(self, launch: Launch, search: SourceSearch) -> Release:
        from rltui.trainers.trl.discovery import find_trl

        return find_trl(_command(launch), search)

    def configure(self, launch: Launch, release: Release) -> Config:
        from rltui.trainers.trl.settings import configure

        return configure(_command(launch), cast("TrlRelease", release))

    def edit(self, launch: Launch, release: Release, key: str, value: object) -> Launch:
        from rltui.trainers.trl.editing import edit

        return edit(_command(launch), cast("TrlRelease", release), key, value)

    def unset(self, launch: Launch, release: Release, key: str) -> Launch:
        from rltui.trainers.trl.editing import unset

        return unset(_command(launch), cast("TrlRelease", release), key)

    def needs(self, job: Job) -> Needs:
        from rltui.trainers.trl.needs import needs

        return needs(job)

    def batch(self, job: Job) -> BatchSplit:
        from rltui.trainers.trl.checks import batch_split

        return batch_split(job)

    def check(self, job: Job) -> Iterable[Finding]:
        from rltui.trainers.trl.checks import check

        return check(job)

    def is_valid(self, job: Job) -> bool:
        from rltui.trainers.trl.checks import is_valid

        return is_valid(job)

    def check_keys(self, job: Job) -> Iterable[Finding]:
        from rltui.trainers.trl.keys import check_keys

        return check_keys(job)

    def workload(self, job: Job) -> Workload:
        from rltui.trainers.trl.workload import workload

        return workload(job)

    def key_help(self, job: Job) -> Sequence[KeyHelp]:
        from rltui.trainers.trl.key_help import key_help

        return key_help(job)

    def knobs(self, job: Job) -> Sequence[Knob]:
        from rltui.trainers.trl.knobs import knobs

        return knobs(job)

    def resize(self, job: Job, gpus_per_node: int, nodes: int) -> Mapping[str, object]:
        from rltui.trainers.trl.knobs import resize

        return resize(job, gpus_per_node, nodes)


class XR1(Trl):
    name = "x-r1"
    title = "X-R1"

    def find_release(self, launch: Launch, search: SourceSearch) -> Release:
        from rltui.trainers.trl.discovery import find_x_r1

        return find_x_r1(_command(launch), search)
