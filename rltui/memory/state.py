"""Weights, gradients and optimizer state: what a role keeps from one step to the next."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from rltui.memory.parameters import role_slice
from rltui.memory.units import BYTES, FP32, Parts, over, params, part
from rltui.workload.roles import Offload, Role

FSDP = ("fsdp", "fsdp2")
SHARDS_WEIGHTS = (*FSDP, "zero3")
ZERO = ("zero1", "zero2", "zero3")

Activity = Literal["training", "inferring", "waiting", "generating"]
"""What a role is doing: `waiting` while another role computes, `generating` while the engine is awake."""
ACTIVITIES: tuple[Activity, ...] = get_args(Activity)


@dataclass(frozen=True)
class Store:
    """One kind of state, and when it leaves the GPU."""

    parts: Parts
    offload: Offload
    needed_for: tuple[Activity, ...]

    def on_gpu(self, activity: Activity) -> Parts:
        if self.offload == "idle":
            return self.parts if activity in self.needed_for else []
        away = self.offload == "always" or (self.offload == "rollout" and activity == "generating")
        return [] if away else self.parts


@dataclass(frozen=True)
class ModelState:
    role: Role
    weights: Store
    gradients: Store
    optimizer: Store

    @cached_property
    def on_gpu(self) -> dict[Activity, Parts]:
        """Without gradients that are freed after every update."""
        kept = [self.gradients] if keeps_gradients(self.role) else []
        stores = (self.weights, *kept, self.optimizer)
        return {doing: [each for store in stores for each in store.on_gpu(doing)] for doing in ACTIVITIES}

    @cached_property
    def before_any_step(self) -> Parts:
        """Beside the engine as it starts. AdamW has no moments yet, but Megatron has built all else."""
        role, parts = self.role, self.weights.on_gpu("generating")
        if role.sharding != "megatron":
            return parts
        if self.optimizer.on_gpu("generating") and has_master_weights(role):
            parts = parts + _sharded(role, "master weights", optimized_parameters(role), FP32, optimizer_shards(role))
        return parts + self.gradients.on_gpu("generating")


def role_state(role: Role) -> ModelState:
    # DeepSpeed's CPU optimizer takes the sharded gradients to the host with it.
    follows = role.offload_optimizer == "always" and role.sharding in ZERO and reduces_as_it_goes(role)
    offload_gradients = "always" if follows else role.offload_gradients
    return ModelState(
        role,
        Store(weights(role) + adapters(role) + offload_buffer(role), role.offload_weights, ("training", "inferring")),
        Store(gradients(role) if role.train else [], offload_gradients, ("training",)),
        Store(optimizer_state(role) if role.train else [], role.offload_optimizer, ("training",)),
    )


def label(role: Role, what: str) -> str:
    return what if role.kind == "actor" else f"{role.kind} {what}"


def keeps_gradients(role: Role) -> bool:
    """These allocate one flat buffer at start-up and only ever zero it."""
    return role.sharding in ("zero3", "megatron") or uses_bf16_optimizer(role)


def uses_bf16_optimizer(role: Role) -> bool:
    """DeepSpeed swaps it in for stage 1 with fp32 gradients. It keeps those whole, beside the bf16 ones."""
    in_fp32 = role.gradient_dtype == "fp32" and role.weight_dtype == "bf16"
    return role.sharding == "zero1" and in_fp32 and role.offload_optimizer != "always"


def reduces_as_it_goes(role: Role) -> bool:
    """Whether each gradient is sharded once it is made. ZeRO 1 does that only in an update's last micro-batch."""
    if role.sharding == "zero1":
        return not role.accumulates and not uses_bf16_optimizer(role)
    return role.sharding in (*SHARDS_WEIGHTS, "zero2")


def has_master_weights(role: Role) -> bool:
    return (role.master_weights or role.sharding == "megatron") and role.weight_dtype != "fp32"


def weight_shards(role: Role) -> int:
    return role.shards if role.sharding in SHARDS_WEIGHTS else 1


def gradient_shards(role: Role) -> int:
    return role.shards if reduces_as_it_goes(role) else 1


def optimizer_shards(role: Role) -> int:
    if role.sharding == "megatron":
        return role.shards * role.sequence_parallel
    return 1 if role.sharding == "ddp" else role.shards


def trained_bytes(role: Role) -> int:
    """DeepSpeed and Megatron cast adapters with the rest of the model."""
    return BYTES[role.lora.dtype if role.lora and not has_master_weights(role) else role.weight_dtype]


def gradient_bytes(role: Role) -> int:
    if role.gradient_dtype:
        return BYTES[role.gradient_dtype]
    return FP32 if role.sharding == "megatron" else trained_bytes(role)


def optimized_parameters(role: Role) -> float:
    """Megatron shards an expert's state only among the GPUs that hold that expert."""
    held = role_slice(role)
    return held.trained + (
        0 if role.lora else held.experts * (role.expert_parallel - 1) * (role.sharding == "megatron")
    )


def _sharded(role: Role, what: str, count: float, width: int, shards: int) -> Parts:
    return part(label(role, what), count * width / shards, f"{params(count)} x {width} bytes{over(shards)}")


def weights(role: Role) -> Parts:
    count, width = role_slice(role).base, BYTES[role.weight_dtype]
    parts = _sharded(role, "weights", count, width, weight_shards(role))
    if role.sharding == "zero3" and role.secondary_shards > 1:
        parts += _sharded(role, "secondary weights", count, width, role.secondary_shards)
    return parts


def adapters(role: Role) -> Parts:
    count = role_slice(role).adapters * (1 + role.lora.frozen_copies) if role.lora else 0
    return _sharded(role, "adapters", count, trained_bytes(role), weight_shards(role))


def offload_buffer(role: Role) -> Parts:
    """ZeRO 1 and 2 keep one buffer on the GPU, through which gradients accumulate on the host."""
    if role.sharding not in ("zero1", "zero2") or role.offload_optimizer != "always" or role.lora or not role.train:
        return []
    return _sharded(role, "offload buffer", role_slice(role).largest_tensor, trained_bytes(role), 1)


def gradients(role: Role) -> Parts:
    width = gradient_bytes(role) + trained_bytes(role) * uses_bf16_optimizer(role)
    return _sharded(role, "gradients", role_slice(role).trained, width, gradient_shards(role))


def optimizer_state(role: Role) -> Parts:
    """AdamW's two moments, and the fp32 weights where the optimizer keeps its own."""
    master = FP32 if has_master_weights(role) else 0
    moment = 1 if role.optimizer == "8-bit" else master or trained_bytes(role)
    state = 3 * 2 if role.optimizer == "compensated" else 2 * moment
    return _sharded(role, "optimizer", optimized_parameters(role), master + state, optimizer_shards(role))
