"""All the rules on a TRL job's values."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.findings import Finding, has_error
from rltui.trainers.checks import run_checks
from rltui.trainers.trainer import Job
from rltui.trainers.trl.episodes import episode_split, episodes_split_evenly
from rltui.trainers.trl.group_rules import GROUP_CHECKS, group_split
from rltui.trainers.trl.inference import across_candidates, fails_on_every_candidate
from rltui.trainers.trl.padding import log_probs_survive_right_padding
from rltui.trainers.trl.processes import launcher_starts_what_is_asked
from rltui.trainers.trl.refusals import REFUSAL_CHECKS
from rltui.trainers.trl.release import release_of
from rltui.trainers.trl.sharding import (
    deepspeed_agrees_with_trainer,
    deepspeed_file_stands_alone,
    with_deepspeed_following,
)
from rltui.trainers.trl.vllm import VLLM_CHECKS
from rltui.workload.batch import BatchSplit

_OF_LAUNCHERS = (launcher_starts_what_is_asked, deepspeed_agrees_with_trainer, deepspeed_file_stands_alone)


def check(job: Job) -> list[Finding]:
    findings = (*across_candidates(job, _of_release), *run_checks(job, _OF_LAUNCHERS))
    return [with_deepspeed_following(job.config, finding) for finding in findings]


def is_valid(job: Job) -> bool:
    return not (has_error(run_checks(job, _OF_LAUNCHERS)) or fails_on_every_candidate(job, _of_release))


def batch_split(job: Job) -> BatchSplit:
    return episode_split(job) if release_of(job).has("episodes") else group_split(job)


def _of_release(job: Job) -> Iterator[Finding]:
    if release_of(job).has("episodes"):
        return run_checks(job, (episodes_split_evenly, *REFUSAL_CHECKS))
    return run_checks(job, (*GROUP_CHECKS, *VLLM_CHECKS, *REFUSAL_CHECKS, log_probs_survive_right_padding))
