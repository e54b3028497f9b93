"""verl and Search-R1 behind the Trainer interface."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.trainers.lazy import LazyTrainer, Parts
from rltui.trainers.verl import keys
from rltui.trainers.verl.entry import starts_search_r1, starts_verl

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch


class Verl(LazyTrainer):
    name = "verl"
    title = "verl"
    folder = Path(__file__).parent

    def recognizes(self, launch: Launch) -> int:
        return 10 * starts_verl(launch)

    def attach_files(self, launch: Launch) -> Launch:
        from rltui.trainers.verl.config_files import attach_config

        return attach_config(launch)

    def load(self) -> Parts:
        from rltui.trainers.verl import (
            detection,
            editing,
            key_checks,
            key_help,
            knobs,
            needs,
            settings,
            tree,
            verdict,
            workload,
        )

        return Parts(
            find_release=partial(detection.find_release, self.name, self.title),
            configure=settings.configure,
            edit=editing.edit,
            unset=editing.unset,
            needs=needs.needs_of,
            batch=tree.batch_split,
            check=verdict.findings_of,
            is_valid=verdict.is_valid,
            check_keys=key_checks.check_keys,
            workload=workload.workload_of,
            key_help=key_help.key_help,
            knobs=knobs.knobs_of,
            resize=lambda job, gpus_per_node, nodes: {keys.GPUS_PER_NODE: gpus_per_node, keys.NODES: nodes},
        )


class SearchR1(Verl):
    name = "search-r1"
    title = "Search-R1"

    def recognizes(self, launch: Launch) -> int:
        return 20 * starts_search_r1(launch)
