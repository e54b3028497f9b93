"""TRL's GRPO, RLOO and PPO, and X-R1, which replaces GRPO's trainer with its own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.findings import Finding
from rltui.trainers.checks import run_checks
from rltui.trainers.config import Config
from rltui.trainers.trainer import Job, KeyHelp, Knob, Release, SourceSearch, Trainer
from rltui.trainers.trl import editing, knobs
from rltui.trainers.trl.command import Command, with_files
from rltui.trainers.trl.discovery import find_trl, find_x_r1
from rltui.trainers.trl.episodes import episode_split, episodes_split_evenly
from rltui.trainers.trl.groups import GROUP_CHECKS, group_split
from rltui.trainers.trl.inference import across_candidates
from rltui.trainers.trl.key_help import key_help
from rltui.trainers.trl.keys import check_keys
from rltui.trainers.trl.needs import needs
from rltui.trainers.trl.padding import log_probs_survive_right_padding
from rltui.trainers.trl.processes import launcher_starts_what_is_asked
from rltui.trainers.trl.recognition import bid_for_trl, bid_for_x_r1
from rltui.trainers.trl.refusals import REFUSAL_CHECKS
from rltui.trainers.trl.release import TrlRelease, release_of
from rltui.trainers.trl.settings import configure
from rltui.trainers.trl.sharding import (
    deepspeed_agrees_with_trainer,
    deepspeed_file_stands_alone,
    with_deepspeed_following,
)
from rltui.trainers.trl.vllm import VLLM_CHECKS
from rltui.trainers.trl.workload import workload

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.workload.batch import BatchSplit
    from rltui.workload.needs import Needs
    from rltui.workload.roles import Workload


def _own(release: Release) -> TrlRelease:
    assert isinstance(release, TrlRelease)
    return release


def _rules_of_release(job: Job) -> Iterator[Finding]:
    if release_of(job).has("episodes"):
        return run_checks(job, (episodes_split_evenly, *REFUSAL_CHECKS))
    return run_checks(job, (*GROUP_CHECKS, *VLLM_CHECKS, *REFUSAL_CHECKS, log_probs_survive_right_padding))


class Trl(Trainer):
    name = "trl"
    title = "TRL"
    folder = Path(__file__).parent

    def recognizes(self, launch: Launch) -> int:
        return bid_for_trl(Command(with_files(launch)))

    def attach_files(self, launch: Launch) -> Launch:
        return with_files(launch)

    def find_release(self, launch: Launch, search: SourceSearch) -> Release:
        return find_trl(Command(launch), search)

    def configure(self, launch: Launch, release: Release) -> Config:
        return configure(Command(launch), _own(release))

    def edit(self, launch: Launch, release: Release, key: str, value: object) -> Launch:
        return editing.edit(Command(launch), _own(release), key, value)

    def unset(self, launch: Launch, release: Release, key: str) -> Launch:
        return editing.unset(Command(launch), _own(release), key)

    def needs(self, job: Job) -> Needs:
        return needs(job)

    def batch(self, job: Job) -> BatchSplit:
        return episode_split(job) if release_of(job).has("episodes") else group_split(job)

    def check(self, job: Job) -> Iterable[Finding]:
        launchers = (launcher_starts_what_is_asked, deepspeed_agrees_with_trainer, deepspeed_file_stands_alone)
        findings = (*across_candidates(job, _rules_of_release), *run_checks(job, launchers))
        return [with_deepspeed_following(job.config, finding) for finding in findings]

    def check_keys(self, job: Job) -> Iterable[Finding]:
        return list(check_keys(job))

    def workload(self, job: Job) -> Workload:
        return workload(job)

    def key_help(self, job: Job) -> Sequence[KeyHelp]:
        return key_help(job)

    def knobs(self, job: Job) -> Sequence[Knob]:
        return knobs.knobs(job)

    def resize(self, job: Job, gpus_per_node: int, nodes: int) -> Mapping[str, object]:
        return knobs.resize(job, gpus_per_node, nodes)


class XR1(Trl):
    name = "x-r1"
    title = "X-R1"

    def recognizes(self, launch: Launch) -> int:
        return bid_for_x_r1(Command(with_files(launch)))

    def find_release(self, launch: Launch, search: SourceSearch) -> Release:
        return find_x_r1(Command(launch), search)
