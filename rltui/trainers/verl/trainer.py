"""verl and Search-R1 behind the `Trainer` interface. Imports are late, as every trainer is loaded to be recognized."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.trainers.trainer import Job, KeyHelp, Knob, Release, SourceSearch, Trainer
from rltui.trainers.verl import keys
from rltui.trainers.verl.entry import starts_search_r1, starts_verl

if TYPE_CHECKING:
    from rltui.findings import Finding
    from rltui.launchfile.launch import Launch
    from rltui.trainers.config import Config
    from rltui.workload.batch import BatchSplit
    from rltui.workload.needs import Needs
    from rltui.workload.roles import Workload


class Verl(Trainer):
    name = "verl"
    title = "verl"
    folder = Path(__file__).parent

    def recognizes(self, launch: Launch) -> int:
        return 10 * starts_verl(launch)

    def attach_files(self, launch: Launch) -> Launch:
        from rltui.trainers.verl.config_files import attach_config

        return attach_config(launch)

    def find_release(self, launch: Launch, search: SourceSearch) -> Release:
        from rltui.trainers.verl.detection import find_release

        return find_release(self.name, self.title, launch, search)

    def configure(self, launch: Launch, release: Release) -> Config:
        from rltui.trainers.verl.settings import configure

        return configure(launch, release)

    def edit(self, launch: Launch, release: Release, key: str, value: object) -> Launch:
        from rltui.trainers.verl.editing import edit

        return edit(launch, release, key, value)

    def unset(self, launch: Launch, release: Release, key: str) -> Launch:
        from rltui.trainers.verl.editing import unset

        return unset(launch, release, key)

    def needs(self, job: Job) -> Needs:
        from rltui.trainers.verl.needs import needs_of

        return needs_of(job)

    def batch(self, job: Job) -> BatchSplit:
        from rltui.trainers.verl.tree import batch_split

        return batch_split(job)

    def check(self, job: Job) -> Iterable[Finding]:
        from rltui.trainers.verl.verdict import findings_of

        return findings_of(job)

    def is_valid(self, job: Job) -> bool:
        from rltui.trainers.verl.verdict import is_valid

        return is_valid(job)

    def check_keys(self, job: Job) -> Iterable[Finding]:
        from rltui.trainers.verl.key_checks import check_keys

        return check_keys(job)

    def workload(self, job: Job) -> Workload:
        from rltui.trainers.verl.workload import workload_of

        return workload_of(job)

    def key_help(self, job: Job) -> Sequence[KeyHelp]:
        from rltui.trainers.verl.key_help import key_help

        return key_help(job)

    def knobs(self, job: Job) -> Sequence[Knob]:
        from rltui.trainers.verl.knobs import knobs_of

        return knobs_of(job)

    def resize(self, job: Job, gpus_per_node: int, nodes: int) -> Mapping[str, object]:
        return {keys.GPUS_PER_NODE: gpus_per_node, keys.NODES: nodes}


class SearchR1(Verl):
    name = "search-r1"
    title = "Search-R1"

    def recognizes(self, launch: Launch) -> int:
        return 20 * starts_search_r1(launch)
