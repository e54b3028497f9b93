"""A config as verl's code reads it: which roles exist, and how one step's samples are divided.

A value that is unknown, or a division that verl would refuse, raises UnusableValueError.
"""

from __future__ import annotations

from dataclasses import replace
from math import lcm, prod

from rltui.findings import Fix
from rltui.trainers.checks import if_known
from rltui.trainers.config import UnusableValueError
from rltui.trainers.kit.layers.hydra.findings import has_unknown_arguments
from rltui.trainers.kit.layers.hydra.layers import ComposedFiles
from rltui.trainers.kit.layout import Layout
from rltui.trainers.kit.once import once
from rltui.trainers.kit.problems import Problem
from rltui.trainers.kit.settings import Settings
from rltui.trainers.trainer import Job
from rltui.trainers.verl import keys
from rltui.trainers.verl.keys import ACTOR, MODEL, REF, ROLLOUT
from rltui.trainers.verl.stages import ACTOR_UPDATE, CRITIC_UPDATE, OLD_LOG_PROBS, REFERENCE, REWARD, VALUES, Stage
from rltui.trainers.verl.stock import VerlRelease
from rltui.workload.model import ModelShape
from rltui.workload.roles import Lengths

LEFT_UNSET = ("verl-micro-batch-unset", "verl-engine-unset")
"""The findings on a key that has no default."""
_MEGATRON_SIZES = ("tensor_model_parallel_size", "pipeline_model_parallel_size", "context_parallel_size")
_MEGATRON_KEYS = tuple(f"{ACTOR}.megatron.{name}" for name in _MEGATRON_SIZES)
_V1_CRITIC_BUDGET = ("critic.ppo_infer_max_token_len_per_gpu", 32768)


class VerlLayout(Layout[VerlRelease]):
    tells_warnings_elsewhere = False

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        # The rules ask each of these a dozen times.
        self._data_parallel: dict[str, int] = {}
        self._parallel_keys: dict[Stage, tuple[str, ...]] = {}
        self._mini_totals: dict[Stage, int] = {}

    @once
    def files(self) -> ComposedFiles:
        return self.config.layer(ComposedFiles)

    def first_key(self, *candidates: str) -> str:
        """Of the names that a setting has had, the one that this release uses."""
        for key in candidates:
            if key in self.config.raw:
                return key
        return candidates[-1]

    def is_set(self, key: str) -> bool:
        value = self.config.raw.get(key)
        return (self.config.values.get(key) if type(value) is str else value) is not None

    @property
    def program(self) -> str:
        return self.release.entry.path

    @once
    def uses_engine(self) -> bool:
        """Whether the workers are those of `engine_workers.py`, which floor nothing."""
        wanted = self.config.get("trainer.use_legacy_worker_impl") == "disable" or not self.has("fsdp-workers")
        return self.has("engine-workers") and wanted

    @once
    def pads(self) -> bool:
        """Whether the trainer pads the step with dummy samples until it splits."""
        is_v1 = self.has("pads-samples") and self.config.flag("trainer.use_v1") and "main_ppo.py" in self.program
        return is_v1 or self.program.endswith("main_ppo_sync.py")

    @once
    def searches(self) -> bool:
        return self.has("search-loop") and self.config.flag("do_search", True)

    @once
    def is_async(self) -> bool:
        return self.config.get(f"{ROLLOUT}.mode") == "async"

    @once
    def auto_pads(self) -> bool:
        asked = self.job.environment.get("VERL_AUTO_PADDING", "").upper() in ("TRUE", "1")
        return asked and self.has("fsdp2")

    @once
    def has_critic(self) -> bool:
        return bool(self.config.get("critic.enable", self.config.get(keys.ESTIMATOR) == "gae"))

    @once
    def has_reference(self) -> bool:
        uses_kl = self.config.flag(f"{ACTOR}.use_kl_loss") or self.config.flag("algorithm.use_kl_in_reward")
        return uses_kl or self.has("always-has-reference")

    @once
    def has_reward_worker(self) -> bool:
        """From 0.7 a reward model is served by an engine instead."""
        is_served = self.config.flag("reward_model.use_reward_loop") or REWARD.global_key not in self.config
        return self.config.flag("reward_model.enable") and not is_served

    def lora_rank(self, model: str = MODEL) -> int:
        return self.config.integer(f"{model}.lora.rank", 0) or self.config.integer(f"{model}.lora_rank", 0)

    @once
    def stages(self) -> tuple[Stage, ...]:
        """Those known to run."""
        present = [ACTOR_UPDATE, OLD_LOG_PROBS]
        if if_known(lambda: self.has_reference):
            present.append(REFERENCE)
        if if_known(lambda: self.has_critic):
            has_own_keys = VALUES.global_key in self.config and not if_known(lambda: self.uses_engine)
            present += [CRITIC_UPDATE, VALUES] if has_own_keys else [CRITIC_UPDATE]
        if if_known(lambda: self.has_reward_worker):
            present.append(REWARD)
        return tuple(present)

    def model(self, stage: Stage) -> ModelShape:
        return self.model_at(self.model_key(stage))

    def model_key(self, stage: Stage) -> str:
        own = f"{stage.owner}.model.path"
        return own if self.is_set(own) else keys.MODEL_PATH

    def model_section(self, stage: Stage) -> str:
        return MODEL if stage.owner in (ACTOR, REF) else f"{stage.owner}.model"

    def fsdp_section(self, stage: Stage) -> str:
        return self.first_key(*stage.offload_keys).rpartition(".")[0]

    @once
    def world(self) -> int:
        return self.config.size(keys.GPUS_PER_NODE) * self.config.size(keys.NODES)

    @once
    def is_megatron(self) -> bool:
        strategy = self.config.text(keys.STRATEGY)
        is_megatron = strategy == "megatron" and _MEGATRON_KEYS[0] in self.config
        if not is_megatron and strategy not in ("fsdp", "fsdp2"):
            raise UnusableValueError(keys.STRATEGY)
        return is_megatron

    def sequence_key(self, stage: Stage) -> str:
        """The key that says how many GPUs share each sequence."""
        if self.is_megatron:
            return self.parallel_keys(stage)[-1]
        own = f"{stage.owner}.ulysses_sequence_parallel_size"
        if self.uses_engine and (stage.owner == "critic" or self.config.size(own, 1) == 1):
            return self.first_key(f"{self.fsdp_section(stage)}.ulysses_sequence_parallel_size", own)
        return own

    def sequence_parallel(self, stage: Stage) -> int:
        return self.config.size(self.sequence_key(stage), 1)

    def parallel_keys(self, stage: Stage) -> tuple[str, ...]:
        """The keys whose product is the number of GPUs that work on the same samples."""
        # One process holds all of Megatron's roles, or an older FSDP's actor and reference. The first builds the grid.
        if self.is_megatron:
            return _MEGATRON_KEYS
        if stage not in self._parallel_keys:
            builder = ACTOR_UPDATE if stage.owner == REF and not self.uses_engine else stage
            self._parallel_keys[stage] = (self.sequence_key(builder),)
        return self._parallel_keys[stage]

    def replica_size(self, stage: Stage) -> int:
        return prod([self.config.size(key, 1) for key in self.parallel_keys(stage)])

    def data_parallel(self, stage: Stage = ACTOR_UPDATE) -> int:
        if stage.owner not in self._data_parallel:
            replicas, left_over = divmod(self.world, self.replica_size(stage))
            if left_over or self.config.flag(f"{stage.owner}.megatron.dynamic_context_parallel"):
                raise UnusableValueError(self.parallel_keys(stage)[0])
            self._data_parallel[stage.owner] = replicas
        return self._data_parallel[stage.owner]

    @once
    def n(self) -> int:
        return self.config.size(keys.GROUP, 1)

    @property
    def group_key(self) -> str:
        return keys.AGENTS if self.has("search-loop") else keys.GROUP

    @once
    def group(self) -> int:
        """Samples per prompt."""
        return self.n * (self.config.size(keys.AGENTS, 1) if self.has("search-loop") else 1)

    @once
    def loaded_key(self) -> str:
        """The key that counts the prompts sent to the engine at once."""
        is_read = self.has("loads-gen-batch") and self.is_set(keys.GEN_BATCH) and not self.pads
        follows = self.config.raw.get(keys.GEN_BATCH) == f"${{{keys.TRAIN_BATCH}}}"
        return keys.GEN_BATCH if is_read and not follows else keys.TRAIN_BATCH

    @once
    def filters_groups(self) -> bool:
        """DAPO's loop generates until it has a train batch of useful groups; any other trains on all that it loads."""
        return self.config.flag("algorithm.filter_groups.enable") and (self.pads or "main_ppo" not in self.program)

    @once
    def prompts_key(self) -> str:
        return keys.TRAIN_BATCH if self.filters_groups else self.loaded_key

    @once
    def prompts(self) -> int:
        return self.config.size(self.prompts_key)

    @once
    def samples(self) -> int:
        return self.prompts * self.group

    @once
    def trained_samples(self) -> int:
        """With any dummies."""
        if not self.pads:
            return self.samples
        multiple = lcm(self.data_parallel(), *(self.mini_total(stage) for stage in self.stages if stage.mini_key))
        return -(-self.samples // multiple) * multiple

    def rank_samples(self, stage: Stage = ACTOR_UPDATE) -> int:
        each, left_over = divmod(self.trained_samples, self.data_parallel(stage))
        if left_over:
            raise UnusableValueError(self.prompts_key)
        return each

    def mini_factor(self, stage: Stage) -> int:
        """What the mini-batch key is multiplied by to count samples."""
        if stage is CRITIC_UPDATE:
            trait = "critic-mini-times-n"
        else:
            trait = "megatron-mini-times-n" if self.is_megatron else "actor-mini-times-n"
        return self.n if self.uses_engine or self.has(trait) else 1

    def mini_total(self, stage: Stage = ACTOR_UPDATE) -> int:
        if stage not in self._mini_totals:
            self._mini_totals[stage] = self.config.size(stage.mini_key) * self.mini_factor(stage)
        return self._mini_totals[stage]

    def mini(self, stage: Stage = ACTOR_UPDATE) -> int:
        """Samples in one update on one rank, floored as verl floors it."""
        if self.has("floors-before-n"):
            return self.config.size(stage.mini_key) // self.data_parallel(stage) * self.mini_factor(stage)
        return self.mini_total(stage) // self.data_parallel(stage)

    def epochs(self) -> int:
        repeats = self.uses_engine or self.is_megatron or self.has("actor-epochs")
        return self.config.size(f"{ACTOR}.ppo_epochs", 1) if repeats else 1

    def is_dynamic(self, stage: Stage = ACTOR_UPDATE) -> bool:
        """Whether its micro-batches are cut by tokens."""
        if self.uses_engine:
            # The critic's engine is never told the key, and token batching is its default.
            return stage is CRITIC_UPDATE or self.config.flag(stage.dynamic_key)
        return self.config.flag(stage.dynamic_key) and (not self.is_megatron or self.has("megatron-token-batches"))

    def budget_key(self, stage: Stage) -> str:
        is_v1_critic = stage is CRITIC_UPDATE and self.pads and self.has("pads-samples")
        return _V1_CRITIC_BUDGET[0] if is_v1_critic else stage.budget_key

    def budget(self, stage: Stage) -> int:
        key = self.budget_key(stage)
        return self.config.size(key, _V1_CRITIC_BUDGET[1] if key == _V1_CRITIC_BUDGET[0] else None)

    def micro_key(self, stage: Stage = ACTOR_UPDATE) -> str:
        is_global = self.is_set(stage.global_key) and not self.uses_engine
        return stage.global_key if is_global or stage.per_gpu_key not in self.config.raw else stage.per_gpu_key

    def micro_unit(self, stage: Stage = ACTOR_UPDATE) -> int:
        """How much its micro-batch key grows for one more sequence on each GPU."""
        if self.micro_key(stage) == stage.per_gpu_key:
            return 1
        return self.world if stage is REWARD and not self.is_megatron else self.data_parallel(stage)

    def micro(self, stage: Stage = ACTOR_UPDATE) -> int:
        """Sequences in one pass on one rank. Zero when a global size floors to that."""
        each = self.config.size(self.micro_key(stage)) // self.micro_unit(stage)
        return each * self.n if self.has("floors-before-n") and stage.owner in (ACTOR, REF) else each

    @once
    def engine_lengths(self) -> Lengths:
        """What the rollout engine is sized for, and what a batch is padded to."""
        prompt = self.config.size(keys.PROMPT_LENGTH)
        response = self.config.size(self.first_key(f"{ROLLOUT}.response_length", keys.RESPONSE_LENGTH))
        return Lengths(prompt, response, prompt + response)

    @once
    def lengths(self) -> Lengths:
        """The longest that is trained on."""
        caps = self.engine_lengths
        if not self.searches:
            return caps
        prompt = min(self.config.size(keys.START_LENGTH), caps.prompt)
        turn = caps.response + self.config.size(keys.OBSERVATION_LENGTH)
        response = min(caps.prompt, self.config.integer(keys.TURNS) * turn + caps.response)
        return Lengths(prompt, response, prompt + response)

    @property
    def extends_context(self) -> bool:
        return any("max_position_embeddings" in key or "rope_scaling" in key for key in self.config.origins)

    # What the kit asks when it words findings and fixes.

    @property
    def most_fixes(self) -> int:
        return 3

    @property
    def most_fixes_elsewhere(self) -> int:
        return 1

    def short(self, key: str) -> str:
        return keys.short(key)

    def offered(self, fix: Fix) -> Fix:
        """A deprecated key is better removed than set to null, where null is its default."""
        nulls = (key for key, value in fix.set.items() if value is None and key in self.config.origins)
        removable = tuple(key for key in nulls if self.files.composed.values.get(key) is None)
        return replace(fix, set={key: value for key, value in fix.set.items() if key not in removable}, unset=removable)

    def doubt(self, problem: Problem) -> str | None:
        if not self.files.is_whole:
            return "A config file wasn't read, and may change this."
        is_maybe_set = problem.id in LEFT_UNSET and has_unknown_arguments(self.job.launch)
        return "An unknown argument may set it." if is_maybe_set else None

    def config_under(self, rival: VerlRelease) -> Settings:
        return self.config.over_only(self.files.composer.over(rival.code.configs)[0].values)
