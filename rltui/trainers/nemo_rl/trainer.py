"""NeMo-RL behind the Trainer interface."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from rltui.trainers.lazy import LazyTrainer, Parts
from rltui.trainers.nemo_rl.recognition import bid

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch


class NemoRl(LazyTrainer):
    name = "nemo-rl"
    title = "NeMo-RL"
    folder = Path(__file__).parent

    def recognizes(self, launch: Launch) -> int:
        return bid(launch)

    def attach_files(self, launch: Launch) -> Launch:
        from rltui.trainers.nemo_rl.settings import attach_files

        return attach_files(launch)

    def load(self) -> Parts:
        from rltui.trainers.nemo_rl import detection, key_findings, key_help, knobs, needs, rules, settings, workload
        from rltui.trainers.nemo_rl.layout import Layout

        return Parts(
            find_release=detection.find_release,
            configure=settings.configure,
            edit=settings.edit,
            unset=settings.unset,
            needs=lambda job: needs.needs(Layout(job)),
            batch=rules.batch_split,
            check=rules.RULES.findings,
            is_valid=rules.RULES.allows,
            check_keys=key_findings.check_keys,
            workload=lambda job: workload.workload(Layout(job)),
            key_help=lambda job: key_help.key_help(Layout(job)),
            knobs=lambda job: knobs.knobs(Layout(job)),
            resize=lambda job, gpus_per_node, nodes: knobs.resize(Layout(job), gpus_per_node, nodes),
        )
