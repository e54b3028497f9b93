"""ColossalChat behind the Trainer interface. Its modules load only once a launch turns out to be ColossalChat's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from rltui.trainers.checks import if_known
from rltui.trainers.colossalchat.scripts import script_of
from rltui.trainers.trainer import Job, KeyHelp, Knob, Release, SourceSearch, Trainer

if TYPE_CHECKING:
    from rltui.findings import Finding
    from rltui.launchfile.launch import Launch
    from rltui.trainers.colossalchat.releases import ColossalRelease
    from rltui.trainers.config import Config
    from rltui.workload.batch import BatchSplit
    from rltui.workload.needs import Needs
    from rltui.workload.roles import Workload


class ColossalChat(Trainer):
    name = "colossalchat"
    title = "ColossalChat"
    folder = Path(__file__).parent

    def recognizes(self, launch: Launch) -> int:
        return 70 if script_of(launch) else 0

    def attach_files(self, launch: Launch) -> Launch:
        from rltui.trainers.colossalchat.settings import with_hostfile

        return with_hostfile(launch)

    def find_release(self, launch: Launch, search: SourceSearch) -> Release:
        from rltui.trainers.colossalchat.releases import find_release

        return find_release(launch, search)

    def configure(self, launch: Launch, release: Release) -> Config:
        from rltui.trainers.colossalchat.settings import configure

        return configure(launch, cast("ColossalRelease", release))

    def edit(self, launch: Launch, release: Release, key: str, value: object) -> Launch:
        from rltui.trainers.colossalchat.settings import edit

        return edit(launch, cast("ColossalRelease", release), key, value)

    def unset(self, launch: Launch, release: Release, key: str) -> Launch:
        return self.edit(launch, release, key, None)

    def needs(self, job: Job) -> Needs:
        from rltui.trainers.colossalchat.needs import needs

        return needs(job)

    def batch(self, job: Job) -> BatchSplit:
        from rltui.trainers.colossalchat.rules import batch_split

        return batch_split(job)

    def check(self, job: Job) -> Iterable[Finding]:
        from rltui.trainers.colossalchat.rules import findings

        return findings(job)

    def check_keys(self, job: Job) -> Iterable[Finding]:
        from rltui.trainers.colossalchat.settings import check_keys

        return check_keys(job)

    def workload(self, job: Job) -> Workload:
        from rltui.trainers.colossalchat.workload import workload

        return workload(job)

    def key_help(self, job: Job) -> Sequence[KeyHelp]:
        from rltui.trainers.colossalchat.key_help import key_help

        return key_help(job)

    def knobs(self, job: Job) -> Sequence[Knob]:
        from rltui.trainers.colossalchat.knobs import knobs

        return if_known(lambda: knobs(job)) or ()

    def resize(self, job: Job, gpus_per_node: int, nodes: int) -> Mapping[str, object]:
        from rltui.trainers.colossalchat.knobs import resize

        return if_known(lambda: resize(job, gpus_per_node, nodes)) or {}
