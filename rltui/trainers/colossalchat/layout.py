"""The batch arithmetic of ColossalChat's scripts: three fill a buffer on each GPU, and one has producers."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cached_property

from rltui.findings import Finding
from rltui.trainers.checks import if_known
from rltui.trainers.colossalchat.releases import ColossalRelease
from rltui.trainers.kit.batch import with_valid_values
from rltui.trainers.kit.layout import Layout
from rltui.trainers.kit.processes import Processes, count_processes
from rltui.trainers.trainer import Job
from rltui.workload.batch import BatchSplit, SplitLevel

BATCH, ACCUMULATION = "train_batch_size", "accumulation_steps"
MINI, MICRO = "train_minibatch_size", "train_microbatch_size"
ROLLOUT, ROLLOUT_MICRO = "inference_batch_size", "inference_microbatch_size"
TENSOR, PIPELINE, PRODUCER_TENSOR = "tensor_parallel_size", "pipeline_parallel_size", "producer_tensor_parallel_size"


class _Script(Layout[ColossalRelease]):
    def situations(self) -> Collection[str]:
        more = {"timesteps": self.knows("max_timesteps"), "no-experience-batch": not self.has("experience-batch")}
        return [self.release.script, *filter(more.__getitem__, more)]

    def choices(self, name: str) -> tuple[object, ...]:
        flag = self.release.flags.by_key.get(name)
        return flag.choices if flag else ()

    def break_note(self, finding: Finding) -> str:
        return with_valid_values(finding)


class Buffer(_Script):
    """Sizes are for one GPU. A step is one filling of the buffer."""

    @cached_property
    def processes(self) -> Processes:
        return count_processes(self.job, "colossalai" if "num_nodes" in self.config else "torchrun")

    @property
    def world(self) -> int:
        return self.processes.total

    @property
    def model_parallel(self) -> int:
        return self.config.size("tp", 1) * self.config.size("pp", 1) if self.config.get("plugin") == "3d" else 1

    @property
    def data_parallel(self) -> int:
        shares_tokens = self.config.flag("enable_sequence_parallelism") and self.config.get("sp_mode") == "all_to_all"
        return max(1, self.world // self.model_parallel // (self.config.size("sp", 1) if shares_tokens else 1))

    @property
    def has_timesteps(self) -> bool:
        return "update_timesteps" in self.release.flags.by_key

    @property
    def rounds_key(self) -> str:
        return "update_timesteps" if self.has_timesteps else "num_collect_steps"

    @property
    def epochs_key(self) -> str:
        return "max_epochs" if self.has_timesteps else "num_update_steps"

    @property
    def prompts_key(self) -> str:
        return "experience_batch_size" if "experience-batch" in self.release.traits else BATCH

    @property
    def group(self) -> int:
        return self.config.size("num_generations") if self.release.script == "grpo" else 1

    @property
    def generated_at_once(self) -> int:
        return self.config.size(self.prompts_key) * self.group

    @property
    def samples(self) -> int:
        return self.generated_at_once * self.config.size(self.rounds_key)

    @property
    def micro(self) -> int:
        return self.config.size(BATCH)

    @property
    def accumulation(self) -> int:
        return self.config.size(ACCUMULATION, 1)

    @property
    def passes(self) -> int:
        return self.samples // self.micro * self.config.size(self.epochs_key)

    @property
    def updates(self) -> float:
        updates = self.passes / self.accumulation
        return int(updates) if updates.is_integer() else updates

    @property
    def generations(self) -> int:
        return self.config.size("num_episodes") * self.config.size("max_timesteps")

    @property
    def steps(self) -> int:
        if self.has_timesteps:
            return self.generations // self.config.size("update_timesteps")
        return self.config.size("num_episodes")

    def split(self) -> BatchSplit:
        return BatchSplit(
            world_size=if_known(lambda: self.world),
            data_parallel=if_known(lambda: self.data_parallel),
            prompts_per_step=if_known(lambda: self.samples * self.data_parallel // self.group),
            samples_per_step=if_known(lambda: self.samples * self.data_parallel),
            updates_per_step=if_known(lambda: self.updates),
            micro_batch_per_gpu=if_known(lambda: self.micro),
            grad_accumulation=if_known(lambda: self.accumulation),
            tree=if_known(lambda: tuple(self._tree())) or (),
        )

    def _tree(self) -> Iterator[SplitLevel]:
        config, rounds, epochs = self.config, self.config.size(self.rounds_key), self.config.size(self.epochs_key)
        if self.has_timesteps:
            text = f"{config.size('num_episodes'):,} episodes x {config.size('max_timesteps'):,} timesteps"
            note = (
                f"A timestep is one generation. Only num_episodes x max_timesteps matters: {self.generations:,} in all."
            )
            yield SplitLevel(text, 0, ("num_episodes", "max_timesteps"), note=note)
            note = (
                "It trains after every update_timesteps generations, counted across episodes, then empties the buffer."
            )
            yield SplitLevel(f"{self.steps:,} steps of {rounds:,} timesteps", 1, ("update_timesteps",), note=note)
        else:
            note = "An episode is a step: num_collect_steps generations, then num_update_steps epochs over them."
            yield SplitLevel(
                f"{self.steps:,} episodes of {rounds:,} rounds", 0, ("num_episodes", self.rounds_key), note=note
            )
        depth, ranks = 1 + self.has_timesteps, if_known(lambda: self.data_parallel)
        note = f"Each generation takes {config.size(self.prompts_key)} prompts a GPU ({self.prompts_key})."
        keys = ("nproc_per_node", self.prompts_key, "num_generations", "inference_batch_size", "tp")
        text = f"{ranks or '?'} {'GPUs' if self.model_parallel == 1 else 'replicas'} x {self.samples:,} samples"
        yield SplitLevel(text, depth, tuple(key for key in keys if key in config), note=note)
        text = f"{epochs} epoch{'s' * (epochs > 1)} x {self.samples // self.micro} batches of {self.micro}"
        yield SplitLevel(text, depth + 1, (BATCH, self.epochs_key), note=f"{self.epochs_key} passes over the buffer.")
        if self.accumulation > 1:
            note = "" if self.passes % self.accumulation == 0 else "Gradients are carried into the next episode."
            yield SplitLevel(
                f"{self.updates:.3g} update{'s' * (self.updates != 1)} of {self.accumulation} batches",
                depth + 2,
                (ACCUMULATION,),
                note=note,
            )


class PipelineLayout(_Script):
    """Batches and mini-batches count prompts for each replica; only the training micro-batch counts samples."""

    @property
    def model_parallel(self) -> int:
        return self.config.size(TENSOR, 1) * self.config.size(PIPELINE, 1)

    @property
    def data_parallel(self) -> int:
        return max(1, self.config.size("num_trainers") // self.model_parallel)

    @property
    def producer_gpus(self) -> int:
        return self.config.size("num_inferencer") * self.config.size(PRODUCER_TENSOR, 1)

    @property
    def prompts(self) -> int:
        return self.config.size(ROLLOUT) * self.config.size("num_inferencer")

    @property
    def prompts_per_update(self) -> int:
        return self.config.size(BATCH) * self.data_parallel

    @property
    def mini_samples(self) -> int:
        return self.config.size(MINI) * self.config.size("num_generations")

    @property
    def accumulation(self) -> int:
        return self.config.size(BATCH) // self.config.size(MINI) * -(-self.mini_samples // self.config.size(MICRO))

    def split(self) -> BatchSplit:
        config = self.config
        updates = if_known(lambda: self.prompts / self.prompts_per_update)
        return BatchSplit(
            world_size=if_known(lambda: config.size("num_trainers")),
            data_parallel=if_known(lambda: self.data_parallel),
            prompts_per_step=if_known(lambda: self.prompts),
            samples_per_step=if_known(lambda: self.prompts * config.size("num_generations")),
            updates_per_step=int(updates) if updates and updates.is_integer() else updates,
            micro_batch_per_gpu=if_known(lambda: config.size(MICRO)),
            grad_accumulation=if_known(lambda: self.accumulation),
            tree=if_known(lambda: tuple(self._tree())) or (),
        )

    def _tree(self) -> Iterator[SplitLevel]:
        config, group = self.config, self.config.size("num_generations")
        note = f"from {config.size('num_inferencer')} producers, {config.size(ROLLOUT_MICRO)} prompts at a time"
        text = f"{self.prompts:,} prompts x {group} = {self.prompts * group:,} samples"
        yield SplitLevel(text, 0, (ROLLOUT_MICRO, "num_generations"), note=note)
        updates = self.prompts / self.prompts_per_update
        text = f"{updates:.3g} update{'s' * (updates != 1)} of {self.prompts_per_update * group:,}"
        yield SplitLevel(text, 1, (ROLLOUT, BATCH))
        yield SplitLevel(f"{self.data_parallel} replicas x {config.size(BATCH) * group:,}", 2, (TENSOR, "num_trainers"))
        yield SplitLevel(f"{self.accumulation} micro-batches of {config.size(MICRO)}", 3, (MICRO, MINI))


Script = Buffer | PipelineLayout


def layout_of(job: Job) -> Script:
    return PipelineLayout(job) if (buffer := Buffer(job)).release.script == "ray" else buffer
