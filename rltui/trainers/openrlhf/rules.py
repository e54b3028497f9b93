"""OpenRLHF's rules together, and the batch split that they judge."""

from __future__ import annotations

from rltui.trainers.checks import if_known
from rltui.trainers.openrlhf.batch_rules import BATCH_RULES
from rltui.trainers.openrlhf.layout import Layout
from rltui.trainers.openrlhf.option_rules import OPTION_RULES
from rltui.trainers.openrlhf.placement_rules import PLACEMENT_RULES
from rltui.trainers.openrlhf.releases import TABLE, TITLE
from rltui.trainers.openrlhf.traits import MARKERS
from rltui.trainers.rulebook import Rulebook
from rltui.trainers.sample_split import MICRO_BATCH, RANK, STEP, UPDATE, SampleSizes, sample_split
from rltui.trainers.trainer import Job
from rltui.workload.batch import BatchSplit

RULES = Rulebook(TITLE, TABLE, MARKERS, Layout, (*BATCH_RULES, *PLACEMENT_RULES, *OPTION_RULES))
_LEVELS = {
    **dict.fromkeys(("prompts-by-gpus", "prompts-floored", "group-of-one", "too-few-rollout-batches"), STEP),
    "unequal-ranks": STEP,
    "samples-by-update": UPDATE,
    "sharing-by-gpus": RANK,
    "update-floored": RANK,
    "update-by-gpus": MICRO_BATCH,
}


def batch_split(job: Job) -> BatchSplit:
    layout = Layout(job)

    def size(flat: str) -> int | None:
        return if_known(lambda: layout.size(flat))

    pass_size = "train_max_tokens_per_gpu" if layout.by_tokens else "micro_train_batch_size"
    sizes = SampleSizes(
        world=if_known(lambda: layout.world),
        ranks=if_known(lambda: layout.data_parallel),
        prompts=if_known(lambda: layout.prompts) or size("rollout_batch_size"),
        group=size("n_samples_per_prompt"),
        update=size("train_batch_size"),
        epochs=size("max_epochs"),
        micro_batch=None if layout.by_tokens else size(pass_size),
        token_budget=size(pass_size) if layout.by_tokens else None,
        whole_updates=layout.by_tokens,
    )
    keys = (
        layout.keys("rollout_batch_size", "n_samples_per_prompt"),
        layout.keys("train_batch_size", "max_epochs"),
        layout.gpu_keys("actor"),
        layout.keys(pass_size),
    )
    return sample_split(sizes, keys, RULES.findings_for_tree(job), _LEVELS)
