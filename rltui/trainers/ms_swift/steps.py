"""The batch arithmetic of ms-swift's two GRPO trainers."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, ClassVar

from rltui.launchfile.yaml import yamlfile
from rltui.trainers.checks import if_known
from rltui.trainers.config import Config, UnusableValueError
from rltui.trainers.kit import batch
from rltui.trainers.kit.backends.accelerate import ZERO, ShardingPlan, sharding_plan
from rltui.trainers.kit.grouped.groups import GroupedStep
from rltui.trainers.kit.grouped.step import ACCUMULATION, GENERATION_BATCH, GENERATION_STEPS, GROUP
from rltui.trainers.ms_swift.files import ZERO_PRESETS
from rltui.trainers.ms_swift.layout import Swift
from rltui.trainers.ms_swift.releases import RELEASES, SwiftRelease

if TYPE_CHECKING:
    from rltui.findings import Effect
    from rltui.trainers.trainer import Job
    from rltui.workload.batch import BatchSplit, SplitLevel

SEQUENCE_PARALLEL = "sequence_parallel_size"
UPDATE, MEGATRON_MICRO = "global_batch_size", "micro_batch_size"
TENSOR, PIPELINE, CONTEXT = "tensor_model_parallel_size", "pipeline_model_parallel_size", "context_parallel_size"
GRID = (TENSOR, PIPELINE, CONTEXT)

_EARLY_UPDATE = 16
"""The samples that early releases accumulate to when they aren't told."""


class Grpo(Swift, GroupedStep[SwiftRelease]):
    """On transformers' Trainer. Sequence parallelism multiplies the passes, and leaves the samples as they are."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        if self.config.values.get(ACCUMULATION) is None:
            passes = 1 if self.has("accumulates_once") else if_known(lambda: -(-_EARLY_UPDATE // self.per_pass))
            self.config = self.config.with_defaults({ACCUMULATION: passes})

    @property
    def sequence_parallel(self) -> int:
        return self.config.size(SEQUENCE_PARALLEL, 1)

    @property
    def micro_batch_effect(self) -> Effect:
        return "weighting" if self.config.values.get("loss_type") in ("bnpo", ["bnpo"]) else "none"

    @property
    def evaluates(self) -> bool:
        """Whenever it saves, if it has data to evaluate on."""
        config = self.config
        has_data = (
            config.get("val_dataset") or config.get("eval_dataset") or config.number("split_dataset_ratio", 0) > 0
        )
        return bool(has_data) and config.get("eval_strategy", config.get("save_strategy")) != "no"

    def uses(self, key: str) -> bool:
        return key in self.release.own_fields

    def validation(self, trait: str) -> tuple[str, ...]:
        return (RELEASES.cite(trait),)

    def split(self) -> BatchSplit:
        split, shared = GroupedStep.split(self), if_known(lambda: self.sequence_parallel)
        if shared == 1:
            return split
        if not (shared and split.world_size and split.grad_accumulation) or split.world_size % shared:
            return replace(split, data_parallel=None, grad_accumulation=None)
        return replace(
            split, data_parallel=split.world_size // shared, grad_accumulation=split.grad_accumulation * shared
        )

    def tree(self) -> Iterator[SplitLevel]:
        levels, shared, world = list(super().tree()), self.sequence_parallel, self.processes.total
        if shared > 1 and not world % shared:
            groups, passes = world // shared, self.config.size(ACCUMULATION) * shared
            text = f"{groups} group{'s' * (groups > 1)} x {passes * self.micro:,}"
            levels[2] = replace(levels[2], text=text, note=f"{shared} GPUs share each group's samples")
            levels[3] = replace(levels[3], text=f"{passes} micro-batches of {self.micro}")
        return iter(levels)

    @cached_property
    def sharded_config(self) -> Config:
        """With what a preset, or JSON in place of a file's name, stands for."""
        chosen = self.config.get("deepspeed")
        if isinstance(chosen, str) and chosen in ZERO_PRESETS:
            return self.config.with_values(_preset(chosen))
        if isinstance(chosen, str) and chosen.lstrip().startswith("{"):
            try:
                chosen = json.loads(chosen)
            except (ValueError, RecursionError):
                raise UnusableValueError("deepspeed") from None
        return self.config.with_values(yamlfile.flatten(chosen, "deepspeed.") if isinstance(chosen, dict) else {})

    @cached_property
    def sharding(self) -> ShardingPlan:
        if self.config.get("fsdp") == "fsdp2":
            return ShardingPlan("fsdp2")
        if self.config.get("fsdp"):
            raise UnusableValueError("fsdp")
        return sharding_plan(self.sharded_config)


def _preset(name: str) -> dict[str, object]:
    """From the files in `swift/config`."""
    stage, offloads = int(name[len("zero")]), name.endswith("_offload")
    return {
        f"{ZERO}.stage": stage,
        f"{ZERO}.offload_optimizer.device": "cpu" if offloads else "none",
        f"{ZERO}.offload_param.device": "cpu" if offloads and stage == 3 else "none",
        f"{ZERO}.reduce_bucket_size": "auto" if stage == 3 else 2e8,
    }


class MegatronGrpo(Swift):
    breaks: ClassVar[Mapping[str, int]] = {
        "uneven-groups": batch.STEP,
        "uneven-prompts": batch.STEP,
        "generation-sized-twice": batch.UPDATE,
        "uneven-generation-batch": batch.UPDATE,
        "parallel-grid": batch.RANK,
        "uneven-micro-batches": batch.MICRO_BATCH,
    }

    @property
    def sizing_key(self) -> str:
        return next(filter(self.optional_size, (GENERATION_BATCH, GENERATION_STEPS)), UPDATE)

    @property
    def samples(self) -> int:
        return self.optional_size(GENERATION_BATCH) or self.size(UPDATE) * self.size(GENERATION_STEPS, 1)

    @property
    def ranks(self) -> int:
        ranks, left = divmod(self.processes.total, prod(self.size(key, 1) for key in GRID))
        if left:
            raise UnusableValueError(TENSOR)
        return ranks

    def step(self) -> batch.StepSizes:
        samples, group = if_known(lambda: self.samples), self.size_if_known(GROUP)
        return batch.StepSizes(
            world=if_known(lambda: self.processes.total),
            ranks=if_known(lambda: self.ranks),
            prompts=samples // group if samples and group and not samples % group else None,
            group=group,
            update=self.size_if_known(UPDATE),
            epochs=1,
            micro_batch=self.size_if_known(MEGATRON_MICRO),
            token_budget=None,
            keys=((GROUP, GENERATION_STEPS, GENERATION_BATCH), (UPDATE,), GRID, (MEGATRON_MICRO,)),
        )

    def split(self) -> BatchSplit:
        return batch.split_of(self.step())


def layout_of(job: Job) -> Swift:
    plain = Swift(job)
    return plain if plain.unplanned else MegatronGrpo(job) if plain.on_megatron else Grpo(job)
