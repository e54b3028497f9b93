"""A job's pools of GPUs, its batch sizes and its model, as the trainer derives them from its flags."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

from rltui.trainers.checks import if_known
from rltui.trainers.config import Unknown, UnusableValueError
from rltui.trainers.kit.backends.megatron_shape import dimensions, shape_from_flags
from rltui.trainers.kit.batch import MICRO_BATCH, RANK, STEP, UPDATE, StepSizes, split_of
from rltui.trainers.kit.layers.flags import CommandFlags
from rltui.trainers.kit.layout import Layout
from rltui.trainers.kit.once import once
from rltui.trainers.kit.problems import Problem
from rltui.trainers.slime import flags
from rltui.trainers.slime.flags import BUDGET, GPUS, GROUP, MICRO, NODES, PROMPTS, UPDATE_COUNT, UPDATE_SIZE
from rltui.trainers.slime.layers import unread_words
from rltui.trainers.slime.releases import SlimeRelease
from rltui.workload.batch import BatchSplit
from rltui.workload.model import ModelShape
from rltui.workload.roles import Lengths

GRID = (flags.TENSOR, flags.PIPELINE, flags.CONTEXT)
LENGTH_KEYS = RESPONSE, PROMPT, TOTAL = "rollout_max_response_len", "rollout_max_prompt_len", "rollout_max_context_len"
ASSUMED_PROMPT = 512
_STARTS_WORKER = re.compile(r"ray start\b[^\n]{0,200}--address")


class Slime(Layout[SlimeRelease]):
    breaks: ClassVar[Mapping[str, int]] = {
        "oversampling-below-batch": STEP,
        **dict.fromkeys(("samples-by-update", "update-over-samples", "update-disagrees", "update-unset"), UPDATE),
        **dict.fromkeys(("parallel-grid", "update-by-gpus"), RANK),
        "budget-unset": MICRO_BATCH,
    }
    most_fixes_elsewhere = 1

    def on(self, key: str) -> bool:
        """Whether a switch is on or a value is given, be it unknown."""
        return bool(self.config.values.get(key))

    def own(self, key: str) -> bool:
        """The same for a flag that only some releases act on."""
        return key in self.release.flags.by_key and self.on(key)

    # The GPUs.

    @property
    def on_megatron(self) -> bool:
        return self.config.get("train_backend", "megatron") == "megatron"

    @property
    def trains(self) -> bool:
        return not self.on("debug_rollout_only")

    @property
    def has_engines(self) -> bool:
        """Those that the job starts itself."""
        elsewhere = self.on("rollout_external") or self.on("rollout_external_engine_addrs")
        replays = self.on("debug_train_only") or self.on("load_debug_rollout_data")
        has_none = self.config.values.get(flags.ENGINE_GPUS) == 0
        return not (elsewhere or replays or (has_none and not (self.on("colocate") and self.has("colocate-overrides"))))

    @property
    def has_critic(self) -> bool:
        return self.config.get("advantage_estimator") == "ppo"

    @once
    def world(self) -> int:
        if not self.trains:
            raise UnusableValueError("debug_rollout_only")
        return self.size(NODES) * self.size(GPUS)

    @property
    def critic_gpus(self) -> int:
        """Beside the actor's. Later releases put the critic on those."""
        if not (self.has("critic-apart") and self.has_critic):
            return 0
        return self.size("critic_num_nodes", self.size(NODES)) * self.size("critic_num_gpus_per_node", self.size(GPUS))

    @property
    def engine_gpus(self) -> int:
        if not self.on("colocate"):
            return self.size(flags.ENGINE_GPUS)
        shared = self.size(NODES) * self.size(GPUS) + self.critic_gpus
        return shared if self.has("colocate-overrides") else self.size(flags.ENGINE_GPUS, shared)

    @property
    def all_gpus(self) -> int:
        training = self.world + self.critic_gpus if self.trains else 0
        generating = self.engine_gpus if self.has_engines else 0
        evaluating = self.size("eval_num_gpus") if self.own("eval_num_gpus") else 0
        return max(training, generating) if self.on("colocate") else training + generating + evaluating

    @property
    def joins_nodes(self) -> bool:
        """Whether the script itself adds workers to its Ray cluster."""
        return any(map(_STARTS_WORKER.search, self.job.launch.files.values()))

    @property
    def nodes(self) -> int:
        """Ray packs the pools onto as few nodes as hold them."""
        hardware, allocation = self.job.hardware, self.job.launch.allocation
        if allocation and allocation.nodes:
            return max(allocation.nodes, self.size(NODES))
        stated = 0 if self.joins_nodes and hardware.gpus else self.size("num_gpus_per_node", 8)
        per_node = max(stated, self.size(GPUS), len(hardware.gpus))
        return max(self.size(NODES), -(-self.all_gpus // per_node))

    @once
    def data_parallel(self) -> int:
        sharing = 1
        for key in GRID if self.on_megatron else (flags.CONTEXT,):
            sharing *= self.size(key)
        if self.world % sharing:
            raise UnusableValueError(flags.TENSOR)
        return self.world // sharing

    # The batch.

    @once
    def samples(self) -> int:
        if self.own("multi_lora_n_adapters"):  # Each adapter has its own batch, in its own file.
            raise UnusableValueError("multi_lora_n_adapters")
        return self.size(PROMPTS) * self.size(GROUP)

    @property
    def update_key(self) -> str:
        is_derived = self.on(UPDATE_COUNT) and not self.on(UPDATE_SIZE)
        return UPDATE_COUNT if is_derived else UPDATE_SIZE

    @once
    def stated_update(self) -> int:
        """As Megatron is told it, or fills it in."""
        if self.update_key == UPDATE_COUNT:
            if self.samples < self.size(UPDATE_COUNT):
                raise UnusableValueError(UPDATE_COUNT)
            return self.samples // self.size(UPDATE_COUNT)
        if self.config.get(UPDATE_SIZE) is None and self.on_megatron:
            return self.size(MICRO) * self.data_parallel
        return self.size(UPDATE_SIZE)

    @property
    def update(self) -> int:
        if self.on("decrease_batch_size_if_needed") and self.stated_update % (self.data_parallel * self.size(MICRO)):
            raise UnusableValueError("decrease_batch_size_if_needed")
        if self.own("use_dynamic_global_batch_size"):
            return max(1, self.samples // self.data_parallel) * self.data_parallel
        return self.stated_update

    @property
    def by_tokens(self) -> bool:
        return self.config.flag("use_dynamic_batch_size")

    @property
    def trains_remainder(self) -> bool:
        """Whether what doesn't fill an update makes a smaller one."""
        asked = self.own("allow_partial_train_step") and self.by_tokens
        return asked and self.own("disable_rollout_trim_samples") and self.samples % self.update >= self.data_parallel

    def step(self) -> StepSizes:
        by_tokens, is_plain = self.on("use_dynamic_batch_size"), self.trains and not self.own("multi_lora_n_adapters")
        return StepSizes(
            world=if_known(lambda: self.world),
            ranks=if_known(lambda: self.data_parallel),
            prompts=None if self.own("multi_lora_n_adapters") else self.size_if_known(PROMPTS),
            group=self.size_if_known(GROUP),
            update=if_known(lambda: self.update) if is_plain else None,
            epochs=1,
            micro_batch=None if by_tokens else self.size_if_known(MICRO),
            token_budget=self.size_if_known(BUDGET) if by_tokens else None,
            keys=((PROMPTS, GROUP), (self.update_key,), (GPUS, NODES, *GRID), (BUDGET if by_tokens else MICRO,)),
            whole_updates=not if_known(lambda: self.trains_remainder),
        )

    def split(self) -> BatchSplit:
        split = split_of(self.step())
        if split.updates_per_step and if_known(lambda: self.trains_remainder):
            return replace(split, updates_per_step=-(-self.samples // self.update))
        return split

    # The model and its sequences.

    @property
    def found_model(self) -> ModelShape | None:
        return self.job.models.get(str(self.config.values.get(flags.MODEL)))

    @property
    def model_name(self) -> str:
        path = self.config.values.get(flags.MODEL) or "The model"
        return posixpath.basename((path.text if isinstance(path, Unknown) else str(path)).rstrip("/"))

    @once
    def spelt_model(self) -> ModelShape | None:
        return if_known(lambda: shape_from_flags(self.model_name, self.config) if self.on_megatron else None)

    @property
    def model(self) -> ModelShape:
        """Megatron builds what the flags say. A config.json that agrees with them knows more of it."""
        found, spelt = self.found_model, self.spelt_model
        if found and (spelt is None or dimensions(found) == dimensions(spelt)):
            return found
        if spelt is None:
            raise UnusableValueError(flags.MODEL)
        return spelt

    @property
    def lengths(self) -> Lengths:
        context = self.size(TOTAL) if self.on(TOTAL) else None
        response, prompt = self.size(RESPONSE, context), self.size(PROMPT, ASSUMED_PROMPT)
        # The user's own generator may add turns, up to the context.
        adds_turns = context and self.on("custom_generate_function_path")
        total = context if context and adds_turns else min(prompt + response, context or prompt + response)
        return Lengths(min(prompt, total), total if adds_turns else min(response, total), total, self.on(PROMPT))

    # What is shown.

    def shows(self, name: str) -> bool:
        by_tokens = self.on("use_dynamic_batch_size")
        unused = {MICRO: by_tokens, BUDGET: not by_tokens, flags.ENGINE_GPUS: self.on("colocate")}
        return name in self.release.flags.by_key and (name in self.config.origins or not unused.get(name))

    def choices(self, name: str) -> tuple[object, ...]:
        return self.release.flags.by_key[name].choices

    def doubt(self, problem: Problem) -> str | None:
        unread = unread_words(self.config.layer(CommandFlags).line)
        if unread and any(key not in self.config.origins for key in problem.keys):
            return f"That holds unless {unread.text[:40]}, which is unknown until it runs, has the flags for it."
        if problem.id == "update-over-samples" and self.makes_own_samples:
            return "That holds unless your own rollout code returns more samples."
        return None

    @property
    def makes_own_samples(self) -> bool:
        return any(key in self.config.origins for key in ("rollout_function_path", "custom_generate_function_path"))
