"""NeMo-RL behind the Trainer interface. Its modules load only once a launch turns out to be NeMo-RL's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.trainers.checks import if_known
from rltui.trainers.nemo_rl.recognition import bid
from rltui.trainers.trainer import Job, KeyHelp, Knob, Release, SourceSearch, Trainer

if TYPE_CHECKING:
    from rltui.findings import Finding
    from rltui.launchfile.launch import Launch
    from rltui.trainers.config import Config
    from rltui.trainers.nemo_rl.layout import Layout
    from rltui.workload.batch import BatchSplit
    from rltui.workload.needs import Needs
    from rltui.workload.roles import Workload


def _layout(job: Job) -> Layout:
    from rltui.trainers.nemo_rl.layout import Layout

    return Layout(job)


class NemoRl(Trainer):
    name = "nemo-rl"
    title = "NeMo-RL"
    folder = Path(__file__).parent

    def recognizes(self, launch: Launch) -> int:
        return bid(launch)

    def attach_files(self, launch: Launch) -> Launch:
        from rltui.trainers.nemo_rl.settings import attach_files

        return attach_files(launch)

    def find_release(self, launch: Launch, search: SourceSearch) -> Release:
        from rltui.trainers.nemo_rl.detection import find_release

        return find_release(launch, search)

    def configure(self, launch: Launch, release: Release) -> Config:
        from rltui.trainers.nemo_rl.settings import configure

        return configure(launch, release)

    def edit(self, launch: Launch, release: Release, key: str, value: object) -> Launch:
        from rltui.trainers.nemo_rl.settings import edit

        return edit(launch, release, key, value)

    def unset(self, launch: Launch, release: Release, key: str) -> Launch:
        from rltui.trainers.nemo_rl.settings import unset

        return unset(launch, release, key)

    def needs(self, job: Job) -> Needs:
        from rltui.trainers.nemo_rl.needs import needs

        return needs(_layout(job))

    def batch(self, job: Job) -> BatchSplit:
        from rltui.trainers.nemo_rl.rules import batch_split

        return batch_split(job)

    def check(self, job: Job) -> Iterable[Finding]:
        from rltui.trainers.nemo_rl.rules import RULES

        return RULES.findings(job)

    def is_valid(self, job: Job) -> bool:
        from rltui.trainers.nemo_rl.rules import RULES

        return RULES.allows(job)

    def check_keys(self, job: Job) -> Iterable[Finding]:
        from rltui.trainers.nemo_rl.key_findings import check_keys

        return check_keys(job)

    def workload(self, job: Job) -> Workload:
        from rltui.trainers.nemo_rl.workload import workload

        return workload(_layout(job))

    def key_help(self, job: Job) -> Sequence[KeyHelp]:
        from rltui.trainers.nemo_rl.key_help import key_help

        return key_help(_layout(job))

    def knobs(self, job: Job) -> Sequence[Knob]:
        from rltui.trainers.nemo_rl.knobs import knobs

        return knobs(_layout(job))

    def resize(self, job: Job, gpus_per_node: int, nodes: int) -> Mapping[str, object]:
        from rltui.trainers.nemo_rl.knobs import resize

        return if_known(lambda: resize(_layout(job), gpus_per_node, nodes)) or {}
