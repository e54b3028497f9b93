"""NeMo-RL's rules together, and the batch split that they judge."""

from __future__ import annotations

from rltui.trainers import sample_split as levels
from rltui.trainers.checks import if_known
from rltui.trainers.nemo_rl.batch_rules import OTHER_SIZE_RULES, SPLIT_RULES
from rltui.trainers.nemo_rl.layout import MICRO_BATCH, UPDATE, Layout
from rltui.trainers.nemo_rl.option_rules import OPTION_RULES
from rltui.trainers.nemo_rl.parallel_rules import PARALLEL_RULES
from rltui.trainers.nemo_rl.releases import TABLE, TITLE
from rltui.trainers.nemo_rl.traits import MARKERS
from rltui.trainers.rulebook import Rulebook
from rltui.trainers.trainer import Job
from rltui.workload.batch import BatchSplit

RULES = Rulebook(TITLE, TABLE, MARKERS, Layout, (*SPLIT_RULES, *OTHER_SIZE_RULES, *PARALLEL_RULES, *OPTION_RULES))
_LEVELS = {
    "log-prob-batch": levels.STEP,
    "samples-by-update": levels.UPDATE,
    "on-policy": levels.UPDATE,
    "update-by-ranks": levels.RANK,
    "sharing-by-gpus": levels.RANK,
    "micro-batch": levels.MICRO_BATCH,
}


def batch_split(job: Job) -> BatchSplit:
    layout = Layout(job)

    def size(key: str) -> int | None:
        return if_known(lambda: job.config.size(key))

    batching = if_known(lambda: layout.policy.batching or "")
    pass_key = f"policy.{batching}.train_mb_tokens" if batching else MICRO_BATCH
    sizes = levels.SampleSizes(
        world=if_known(lambda: layout.world),
        ranks=if_known(lambda: layout.ranks(layout.policy)),
        prompts=size(layout.prompts_key),
        group=size(layout.group_key),
        update=size(UPDATE),
        epochs=size("ppo.ppo_epochs") if layout.algorithm == "ppo" else 1,
        micro_batch=size(MICRO_BATCH) if batching == "" else None,
        token_budget=size(pass_key) if batching else None,
    )
    keys = ((layout.prompts_key, layout.group_key), (UPDATE,), layout.gpu_keys, (pass_key,))
    return levels.sample_split(sizes, keys, RULES.findings_for_tree(job), _LEVELS)
