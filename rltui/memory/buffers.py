"""The temporaries that sharding and the optimizer need during an update."""

from __future__ import annotations

from dataclasses import dataclass, field

from rltui.memory.parameters import role_slice
from rltui.memory.state import (
    FSDP,
    SHARDS_WEIGHTS,
    ZERO,
    gradient_bytes,
    gradient_shards,
    has_master_weights,
    optimizer_shards,
    trained_bytes,
    uses_bf16_optimizer,
)
from rltui.memory.units import BYTES, FP32, Parts, fullest, over, params, part, size
from rltui.workload.roles import Role

# DeepSpeed's `sub_group_size`: stage 3 steps through this many parameters at a time.
ZERO3_STEP_PARAMETERS = 1e9
# Half its `max_reuse_distance`: the last layers stay gathered, since the backward pass will soon need them.
ZERO3_REUSED_PARAMETERS = 5e8
# A layer's activations peak just after the first of its MLP's three matrices has gone backward.
MADE_AT_ACTIVATION_PEAK = 1 / 3
FP64 = 8
# The norm's fp64 copy, and after it the overflow check's two fp32 copies and three masks.
OVERFLOW_CHECK_BYTES = max(FP64, 2 * FP32 + 3)


@dataclass(frozen=True)
class Buffers:
    """What is held at each instant of a pass. None of it depends on the micro-batch."""

    buckets: Parts
    forward_in_a_layer: Parts
    forward_at_the_head: Parts
    in_the_loss: Parts
    in_the_head: Parts
    after_the_head: Parts
    in_the_last_layer: Parts
    in_the_first_layer: Parts
    between_layers: Parts
    in_the_embedding: Parts
    in_the_optimizer: Parts
    forward_at_the_start: Parts = field(default_factory=list)
    largest_bytes: float = 0
    """The largest single tensor among them."""


def role_buffers(role: Role) -> Buffers:
    cast, outer, two_layers = autocast_weights(role), gathered_weights(role, 0), gathered_weights(role, 2)
    buckets, reducing = gradient_buckets(role), whole_gradients(role, 1, made=MADE_AT_ACTIVATION_PEAK)
    ahead = weights_kept_for_reuse(role)
    return Buffers(
        buckets=buckets,
        forward_in_a_layer=cast + fullest(two_layers, outer + ahead),
        forward_at_the_head=cast + outer,
        in_the_loss=outer + ahead + cast,
        in_the_head=fullest(gathered_weights(role, 1), outer + ahead) + whole_gradients(role, 0),
        after_the_head=head_gradient_offloaded(role),
        in_the_last_layer=fullest(two_layers, outer + ahead) + reducing,
        in_the_first_layer=gathered_weights(role, 2, last=True) + reducing,
        between_layers=buckets + gathered_weights(role, 2, last=True) + whole_gradients(role, 1),
        in_the_embedding=buckets + embedding_gradients(role) + gradient_norm(role),
        in_the_optimizer=(buckets if role.sharding == "ddp" else []) + optimizer_step(role),
        forward_at_the_start=two_layers + gather_output(role),
        largest_bytes=_largest_bytes(role),
    )


def _largest_bytes(role: Role) -> float:
    held = role_slice(role)
    if role.lora or role.sharding == "megatron":
        return held.embedding * BYTES[role.compute_dtype] * _gathers(role)
    if role.sharding in FSDP and _gathers(role):
        return max(held.outer, held.layer) * gradient_bytes(role)
    flat = 0.0
    if uses_bf16_optimizer(role):
        flat = held.trained * trained_bytes(role)
    elif has_master_weights(role) and role.offload_optimizer != "always":
        flat = _stepped_at_once(role) * FP32
    return max(flat, held.largest_tensor * (FP32 if gradient_norm(role) else trained_bytes(role)))


def _gathers(role: Role) -> bool:
    """On one GPU, FSDP computes on the weights themselves unless they must be cast or fetched."""
    moved = role.shards > 1 or role.weight_dtype != role.compute_dtype or role.offload_weights == "always"
    return role.sharding in SHARDS_WEIGHTS and moved


def autocasts(role: Role) -> bool:
    return role.weight_dtype == "fp32" and role.compute_dtype != "fp32" and role.sharding not in FSDP


def gathered_weights(role: Role, layers: int, *, last: bool = False) -> Parts:
    """The whole copies that are computed with. FSDP keeps the embedding and head gathered throughout."""
    if not _gathers(role):
        return []
    held, width = role_slice(role), BYTES[role.compute_dtype]
    if role.keeps_gathered and not last:
        return part("gathered weights", held.base * width, f"all {params(held.base)} x {width} bytes")
    outer = held.outer if role.sharding in FSDP else held.embedding
    formula = f"({params(outer)} outside the layers + {layers} x {params(held.layer)}) x {width} bytes"
    return part("gathered weights", (outer + layers * held.layer) * width, formula)


def gather_output(role: Role) -> Parts:
    """FSDP2 gathers into one flat tensor and copies from it, and frees that only once the next is gathered."""
    if role.sharding != "fsdp2" or role.shards == 1:
        return []
    count, width = role_slice(role).outer, BYTES[role.compute_dtype]
    return part("gather buffer", count * width, f"{params(count)} outside the layers x {width} bytes")


def weights_kept_for_reuse(role: Role) -> Parts:
    """ZeRO 3 prefetches the layers that come next, and keeps those that it will soon need again."""
    if role.sharding != "zero3" or not _gathers(role):
        return []
    held, width = role_slice(role), BYTES[role.compute_dtype]
    count = min(max(role.live_elements, ZERO3_REUSED_PARAMETERS - held.embedding), held.base - held.outer)
    return part("gathered layers", count * width, f"{params(count)} prefetched or kept x {width} bytes")


def autocast_weights(role: Role) -> Parts:
    """Autocast keeps its 16-bit copy of each trained weight until the forward pass ends."""
    if not autocasts(role) or role.sharding == "zero3" or (role.lora and role.checkpointing):
        return []
    held = role_slice(role)
    count = held.base - (0 if held.outer == held.embedding else held.embedding)
    return part("autocast weights", count * 2, f"{params(count)} x 2 bytes")


def gradient_buckets(role: Role) -> Parts:
    """The flat buffers through which DDP and DeepSpeed reduce gradients."""
    count, width = role_slice(role).trained, trained_bytes(role)
    if role.sharding == "ddp" and role.shards > 1:
        return part("gradient buckets", count * width, f"DDP's copy of {params(count)} x {width} bytes")
    if role.sharding not in ZERO:
        return []
    if uses_bf16_optimizer(role):
        return []
    width = gradient_bytes(role) if role.sharding == "zero1" else width
    buckets = 2 if role.overlaps_reduction and role.sharding != "zero3" else 1
    formula = f"reduce_bucket_size {role.bucket_elements:,} x {width} bytes{' x 2 (overlap_comm)' * (buckets > 1)}"
    return part("gradient buckets", role.bucket_elements * width * buckets, formula)


def whole_gradients(role: Role, layers: int, made: float = 1.0) -> Parts:
    """Not yet sharded: the head's waits for the embedding's, and each layer's is reduced while the next is made."""
    if role.lora or role.train is None or not _gathers(role):
        return []
    held, width = role_slice(role), BYTES[role.compute_dtype]
    fsdp = role.sharding in FSDP
    head = held.embedding if role.kind == "actor" and (fsdp or role.model.tied_embeddings) else 0
    reducing = layers * (made * width + (gradient_bytes(role) if fsdp else 0))
    formula = f"the head's {params(head)} x {width} bytes + a layer's {params(held.layer)} x {reducing:.3g} bytes"
    return part("whole gradients", head * width + held.layer * reducing, formula)


def embedding_gradients(role: Role) -> Parts:
    """The end of the backward pass, which is the peak when micro-batches are small."""
    if role.lora or role.sharding == "megatron":
        return []
    held, tied = role_slice(role), role.model.tied_embeddings and role.kind == "actor"
    if role.sharding not in FSDP or not _gathers(role):
        count, width = held.embedding, BYTES[role.weight_dtype] * (2 if tied else 1)
    elif tied:
        # The gathered weight, its two gradients and their sum.
        count, width = held.embedding, 4 * BYTES[role.compute_dtype]
    else:
        # The gradient, and the copy of it that is reduced.
        count, width = held.outer, BYTES[role.compute_dtype] + gradient_bytes(role)
    return part("whole gradients", count * width, f"{params(count)} outside the layers x {width} bytes")


def gradient_norm(role: Role) -> Parts:
    """Before ZeRO 1 or 2 sends a gradient to the host, it takes its norm in fp64 and checks all of it for overflow."""
    if role.sharding not in ("zero1", "zero2") or role.offload_optimizer != "always" or role.lora:
        return []
    count = role_slice(role).embedding
    formula = f"{params(count)} x {OVERFLOW_CHECK_BYTES} bytes, while it is checked for overflow"
    return part("gradient norm", count * OVERFLOW_CHECK_BYTES, formula)


def head_gradient_offloaded(role: Role) -> Parts:
    """That happens as each gradient is made, and an untied head's is made while all activations are held."""
    norm = gradient_norm(role)
    if not norm or role.kind != "actor" or role.model.tied_embeddings:
        return []
    return embedding_gradients(role) + norm


def _stepped_at_once(role: Role) -> float:
    count = role_slice(role).trained / optimizer_shards(role)
    return min(count, ZERO3_STEP_PARAMETERS) if role.sharding == "zero3" else count


def _gradients_for_master_weights(role: Role) -> Parts:
    trained, width = role_slice(role).trained, trained_bytes(role)
    count = _stepped_at_once(role)
    if role.sharding not in ("zero1", "zero2"):
        return part("optimizer step", count * FP32, f"fp32 gradients of {params(count)}")
    # By then ZeRO 1 has freed the other ranks' gradients, which the part `gradients` counts.
    freed = (trained / gradient_shards(role) - count) * width
    formula = f"gradients of {params(count)}, flattened and in fp32" + f", less {size(freed)} freed" * (freed > 0)
    return part("optimizer step", count * (width + FP32) - freed, formula)


def optimizer_step(role: Role) -> Parts:
    if role.offload_optimizer == "always" or role.sharding == "megatron":
        return []
    held, shards = role_slice(role), optimizer_shards(role)
    if uses_bf16_optimizer(role):
        return part("optimizer step", held.trained * 2, f"a bf16 copy of {params(held.trained)}, to reduce")
    if has_master_weights(role):
        return _gradients_for_master_weights(role)
    width = trained_bytes(role)
    if role.optimizer == "foreach":
        formula = f"foreach AdamW's temporary: {params(held.trained)} x {width} bytes{over(shards)}"
        return part("optimizer step", held.trained * width / shards, formula)
    if role.optimizer in ("per-tensor", "compensated") and not role.lora:
        formula = f"2 x the largest tensor's {params(held.largest_tensor)} x {width} bytes{over(shards)}"
        return part("optimizer step", 2 * held.largest_tensor * width / shards, formula)
    return []
