"""OpenRLHF behind the Trainer interface."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.launchfile.launchers import invocation
from rltui.trainers.lazy import LazyTrainer, Parts

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

_ENTRY = re.compile(r"openrlhf\w*[./]cli[./]train_ppo|(?:^|[./])train_ppo_ray")
_OWN_FLAGS = ("--micro_rollout_batch_size", "--vllm_num_engines", "--rollout.batch_size", "--vllm.num_engines")


class OpenRlhf(LazyTrainer):
    name = "openrlhf"
    title = "OpenRLHF"
    folder = Path(__file__).parent

    def recognizes(self, launch: Launch) -> int:
        if (started := invocation(launch.words)) is None:
            return 0
        if _ENTRY.search(started.target):
            return 90
        return 40 * any(word.text.partition("=")[0] in _OWN_FLAGS for word in launch.words)

    def load(self) -> Parts:
        from rltui.trainers.openrlhf import key_help, knobs, needs, releases, rules, settings, workload
        from rltui.trainers.openrlhf.layout import Layout

        return Parts(
            find_release=releases.find_release,
            configure=settings.configure,
            edit=settings.edit,
            needs=lambda job: needs.needs(Layout(job)),
            batch=rules.batch_split,
            check=rules.RULES.findings,
            is_valid=rules.RULES.allows,
            check_keys=settings.check_keys,
            workload=lambda job: workload.workload(Layout(job)),
            key_help=lambda job: key_help.key_help(Layout(job)),
            knobs=lambda job: knobs.knobs(Layout(job)),
            resize=lambda job, gpus_per_node, nodes: knobs.resize(Layout(job), gpus_per_node, nodes),
        )
