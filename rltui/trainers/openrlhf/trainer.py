"""OpenRLHF behind the Trainer interface. Its modules load only once a launch turns out to be OpenRLHF's."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.launchfile.launchers import invocation
from rltui.trainers.checks import if_known
from rltui.trainers.trainer import Job, KeyHelp, Knob, Release, SourceSearch, Trainer

if TYPE_CHECKING:
    from rltui.findings import Finding
    from rltui.launchfile.launch import Launch
    from rltui.trainers.config import Config
    from rltui.trainers.openrlhf.layout import Layout
    from rltui.workload.batch import BatchSplit
    from rltui.workload.needs import Needs
    from rltui.workload.roles import Workload

_ENTRY = re.compile(r"openrlhf\w*[./]cli[./]train_ppo|(?:^|[./])train_ppo_ray")
_OWN_FLAGS = ("--micro_rollout_batch_size", "--vllm_num_engines", "--rollout.batch_size", "--vllm.num_engines")


def _layout(job: Job) -> Layout:
    from rltui.trainers.openrlhf.layout import Layout

    return Layout(job)


class OpenRlhf(Trainer):
    name = "openrlhf"
    title = "OpenRLHF"
    folder = Path(__file__).parent

    def recognizes(self, launch: Launch) -> int:
        if (started := invocation(launch.words)) is None:
            return 0
        if _ENTRY.search(started.target):
            return 90
        return 40 * any(word.text.partition("=")[0] in _OWN_FLAGS for word in launch.words)

    def find_release(self, launch: Launch, search: SourceSearch) -> Release:
        from rltui.trainers.openrlhf.releases import find_release

        return find_release(launch, search)

    def configure(self, launch: Launch, release: Release) -> Config:
        from rltui.trainers.openrlhf.settings import configure

        return configure(launch, release)

    def edit(self, launch: Launch, release: Release, key: str, value: object) -> Launch:
        from rltui.trainers.openrlhf.settings import edit

        return edit(launch, release, key, value)

    def unset(self, launch: Launch, release: Release, key: str) -> Launch:
        return self.edit(launch, release, key, None)

    def needs(self, job: Job) -> Needs:
        from rltui.trainers.openrlhf.needs import needs

        return needs(_layout(job))

    def batch(self, job: Job) -> BatchSplit:
        from rltui.trainers.openrlhf.rules import batch_split

        return batch_split(job)

    def check(self, job: Job) -> Iterable[Finding]:
        from rltui.trainers.openrlhf.rules import RULES

        return RULES.findings(job)

    def is_valid(self, job: Job) -> bool:
        from rltui.trainers.openrlhf.rules import RULES

        return RULES.allows(job)

    def check_keys(self, job: Job) -> Iterable[Finding]:
        from rltui.trainers.openrlhf.settings import check_keys

        return check_keys(job)

    def workload(self, job: Job) -> Workload:
        from rltui.trainers.openrlhf.workload import workload

        return workload(_layout(job))

    def key_help(self, job: Job) -> Sequence[KeyHelp]:
        from rltui.trainers.openrlhf.key_help import key_help

        return key_help(_layout(job))

    def knobs(self, job: Job) -> Sequence[Knob]:
        from rltui.trainers.openrlhf.knobs import knobs

        return knobs(_layout(job))

    def resize(self, job: Job, gpus_per_node: int, nodes: int) -> Mapping[str, object]:
        from rltui.trainers.openrlhf.knobs import resize

        return if_known(lambda: resize(_layout(job), gpus_per_node, nodes)) or {}
