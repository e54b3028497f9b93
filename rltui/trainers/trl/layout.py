"""A TRL job apart from its batch: its processes, its models and where vLLM runs."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal

from rltui.trainers.checks import if_known
from rltui.trainers.config import UnusableValueError
from rltui.trainers.kit.backends.accelerate import IN_ACCELERATES_FILE, IN_DEEPSPEEDS_FILE, ShardingPlan, sharding_plan
from rltui.trainers.kit.grouped.step import EVAL_MICRO, TrainerStep
from rltui.trainers.kit.processes import Processes, count_processes, distributed_type, on_cpu, visible_gpus
from rltui.trainers.trl.command import TrlCommand
from rltui.trainers.trl.program import LAUNCHER_KEYS
from rltui.trainers.trl.releases import TrlRelease

if TYPE_CHECKING:
    from rltui.findings import Effect
    from rltui.trainers.trl.script_traits import ScriptTraits
    from rltui.workload.model import ModelShape

TENSOR_PARALLEL = "vllm_tensor_parallel_size"

Placement = Literal["none", "spare", "colocate", "server"]

_ENGINE_KEYS = {
    "none": (),
    "server": ("vllm_mode", "vllm_server_host"),
    "spare": ("vllm_device", "vllm_gpu_memory_utilization", "vllm_max_model_len"),
}


class Trl(TrainerStep[TrlRelease]):
    """`steps` has a subclass for each of TRL's two training loops."""

    actor_key: ClassVar[str]
    reward_key: ClassVar[str]
    response_key: ClassVar[str]
    group_key: ClassVar[str]

    def uses(self, key: str) -> bool:
        return self.release.uses(key)

    @cached_property
    def command(self) -> TrlCommand:
        return TrlCommand(self.job.launch)

    @property
    def script(self) -> ScriptTraits:
        return self.release.program.traits

    # Processes.

    @cached_property
    def processes(self) -> Processes:
        job, launcher = self.job, self.release.launcher
        if launcher not in ("trl", "yaml"):
            return count_processes(job, launcher)
        if self.config.get("nproc_per_node"):
            return count_processes(job, "torchrun")
        if launcher == "trl" or distributed_type(self.config) == "NO":
            return count_processes(job, "accelerate")
        if self.config.get("num_processes") is not None or on_cpu(job):
            count = count_processes(job, "accelerate")
            return count._replace(assumed=bool(count.keys) and not self.has("cli_forwards"))
        # A lone recipe says nothing of which GPUs its launch leaves to the engine.
        spare = self.config.flag("use_vllm") and (
            self.has("spare_gpu") or self.config.get("vllm_mode", "server") == "server"
        )
        return Processes(max(1, visible_gpus(job) - spare), assumed=spare or job.hardware.source != "--gpus")

    def resized(self, per_node: int, nodes: int) -> dict[str, object]:
        is_dropped = self.release.launcher == "trl" and not self.release.forwards_options
        return {} if is_dropped else self.processes.resized(per_node, nodes)

    @cached_property
    def sharding(self) -> ShardingPlan:
        return sharding_plan(self.config)

    @property
    def micro_batch_effect(self) -> Effect:
        """It reweights samples where the loss is a mean over a micro-batch's tokens."""
        loss = self.config.values.get("loss_type")
        token_mean = loss == "bnpo" if loss else self.has("token_mean_loss")
        return "weighting" if token_mean or self.release.algorithm == "ppo" else "none"

    # Models.

    @property
    def actor(self) -> ModelShape:
        return self.model_at(self.actor_key)

    @property
    def prompt_cap(self) -> int | None:
        """None where prompts are never cut."""
        return self.chosen("max_prompt_length")

    @property
    def response(self) -> int:
        return self.config.size(self.response_key)

    @property
    def dtype_key(self) -> str:
        return "dtype" if "dtype" in self.release.program.arguments else "torch_dtype"

    def init_option(self, *names: str) -> object:
        """From `model_init_kwargs`, which counts only when the trainer loads the model."""
        options = self.config.get("model_init_kwargs")
        if self.script.loads_model or not isinstance(options, dict):
            return None
        return next((options[name] for name in names if name in options), None)

    @property
    def requested_dtype(self) -> str | None:
        own = self.script.dtype
        chosen = self.config.get(self.dtype_key) or self.config.get("torch_dtype") if own == "setting" else own
        value = self.init_option("dtype", "torch_dtype") or chosen
        return None if value is None else str(value)

    @property
    def attention(self) -> str | None:
        own, key = self.script.attention, "attn_implementation"
        value = self.init_option(key) or (self.config.get(key) if own == "setting" else own)
        return None if value is None else str(value)

    @property
    def uses_lora(self) -> bool:
        return self.config.flag("use_peft") if self.script.lora == "setting" else self.script.lora == "always"

    @property
    def checkpoints_activations(self) -> bool:
        if self.config.flag("fsdp_activation_checkpointing"):
            return True
        # PPO's own loop never turns it on.
        return not self.has("episodes") and self.config.flag("gradient_checkpointing")

    @property
    def liger_key(self) -> str | None:
        """The setting that makes GRPO's loss skip the full logits, in releases that need one."""
        if self.release.algorithm != "grpo" or self.has("fused_head"):
            return None
        return "use_liger_loss" if self.has("liger_loss") else "use_liger_kernel" if self.has("liger_kernel") else None

    @property
    def fuses_loss(self) -> bool:
        key = self.liger_key
        return key is not None and self.config.flag(key)

    # vLLM.

    @cached_property
    def placement(self) -> Placement:
        if not ("use_vllm" in self.release.fields and self.config.flag("use_vllm")):
            return "none"
        if self.has("spare_gpu"):
            return "spare"
        mode = self.config.get("vllm_mode") if self.uses("vllm_mode") else "server"
        if mode not in ("colocate", "server"):
            raise UnusableValueError("vllm_mode")
        return "colocate" if mode == "colocate" else "server"

    @property
    def engine_gpu(self) -> int:
        """The index of the GPU that a spare-GPU engine takes on the first node."""
        device = self.config.text("vllm_device", "auto")
        if device == "auto":
            alone = self.has("shares_lone_gpu") and if_known(lambda: visible_gpus(self.job)) == 1
            return 0 if alone else self.processes.total
        if match := re.fullmatch(r"cuda:(\d{1,4})", device):
            return int(match[1])
        raise UnusableValueError("vllm_device")

    @property
    def engine_length_key(self) -> str | None:
        return next(filter(self.uses, ("vllm_max_model_length", "vllm_max_model_len")), None)

    @property
    def engine_length(self) -> int | None:
        """None when vLLM takes the model's whole context."""
        if self.has("engine_length_is_sum"):
            prompt = self.prompt_cap
            return prompt and prompt + self.response
        return self.chosen(key) if (key := self.engine_length_key) else None

    # What the kit asks.

    def can_turn(self, key: str) -> bool:
        """A key of accelerate's or DeepSpeed's file is absent until it is written."""
        return True

    def situations(self) -> Collection[str]:
        return () if self.has("repeats_prompts") or self.has("episodes") else ("counts-prompts",)

    def shows(self, name: str) -> bool:
        if name in IN_ACCELERATES_FILE or name in IN_DEEPSPEEDS_FILE:
            plan = if_known(lambda: self.sharding)
            return plan is not None and name in (plan.stage_key, plan.optimizer_key, plan.weights_key)
        # transformers has renamed gradient_checkpointing, but it still works and is the name that people know.
        is_retired = name in self.release.fields and not self.uses(name) and name != "gradient_checkpointing"
        if name not in self.config or is_retired:
            return False
        if self.release.launcher == "trl" and name in LAUNCHER_KEYS:
            return name in (if_known(lambda: self.processes.keys) or ("num_processes",))
        if name.startswith("vllm_"):
            where = if_known(lambda: self.placement) or "none"
            return name != "vllm_server_host" if where == "colocate" else name in _ENGINE_KEYS[where]
        if name in ("dtype", "torch_dtype", "use_liger_loss", "use_liger_kernel"):
            return name in (self.dtype_key, self.liger_key)
        if name == EVAL_MICRO:
            return self.config.values.get("eval_strategy") != "no"
        return name != "lora_r" or bool(if_known(lambda: self.uses_lora))
