"""The temporaries that sharding and the optimizer need during an update."""

from __future__ import annotations

from dataclasses import dataclass

from rltui.memory.parameters import role_slice
from rltui.memory.state import (
    FSDP,
    SHARDS_WEIGHTS,
    ZERO,
    gradient_bytes,
    has_master_weights,
    optimizer_shards,
    trained_bytes,
)
from rltui.memory.units import BYTES, FP32, Parts, over, params, part
from rltui.workload.roles import Role

# DeepSpeed's `sub_group_size`: stage 3 steps through this many parameters at a time.
ZERO3_STEP_PARAMETERS = 1e9
# Half its `max_reuse_distance`: the last layers stay gathered, since the backward pass will soon need them.
ZERO3_REUSED_PARAMETERS = 5e8
# A layer's activations peak just after the first of its MLP's three matrices has gone backward.
MADE_AT_ACTIVATION_PEAK = 1 / 3
FP64 = 8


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


def role_buffers(role: Role) -> Buffers:
    cast, outer, two_layers = autocast_weights(role), gathered_weights(role, 0), gathered_weights(role, 2)
    buckets, reducing = gradient_buckets(role), whole_gradients(role, 1, made=MADE_AT_ACTIVATION_PEAK)
    return Buffers(
        buckets=buckets,
        forward_in_a_layer=cast + two_layers,
        forward_at_the_head=cast + outer,
        in_the_loss=outer + weights_kept_for_reuse(role) + cast,
        in_the_head=gathered_weights(role, 1) + whole_gradients(role, 0),
        after_the_head=head_gradient_offloaded(role),
        in_the_last_layer=two_layers + reducing,
        in_the_first_layer=gathered_weights(role, 2, last=True) + reducing,
        between_layers=buckets + gathered_weights(role, 2, last=True) + whole_gradients(role, 1),
        in_the_embedding=buckets + embedding_gradients(role) + gradient_norm(role),
        in_the_optimizer=(buckets if role.sharding == "ddp" else []) + optimizer_step(role),
    )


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


def weights_kept_for_reuse(role: Role) -> Parts:
    if role.sharding != "zero3" or not _gathers(role):
        return []
    held, width = role_slice(role), BYTES[role.compute_dtype]
    count = min(ZERO3_REUSED_PARAMETERS - held.embedding, held.base - held.outer)
    return part("gathered layers", count * width, f"{params(count)} kept for the backward pass x {width} bytes")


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
    formula = f"reduce_bucket_size {role.bucket_elements:,} x {width} bytes"
    return part("gradient buckets", role.bucket_elements * width, formula)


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
    """Before ZeRO 1 or 2 sends a rank's part of a gradient to the host, it takes its norm on an fp64 copy."""
    if role.sharding not in ("zero1", "zero2") or role.offload_optimizer != "always" or role.lora:
        return []
    held = role_slice(role)
    count = min(held.embedding, held.trained / role.shards)
    return part("gradient norm", count * FP64, f"an fp64 copy of {params(count)}")


def head_gradient_offloaded(role: Role) -> Parts:
    """ZeRO 2 does so as each gradient is made, and an untied head's is made while all activations are held."""
    norm = gradient_norm(role)
    if not norm or role.sharding != "zero2" or role.kind != "actor" or role.model.tied_embeddings:
        return []
    return embedding_gradients(role) + norm


def optimizer_step(role: Role) -> Parts:
    if role.offload_optimizer == "always" or role.sharding == "megatron":
        return []
    held, shards = role_slice(role), optimizer_shards(role)
    if has_master_weights(role):
        count = min(held.trained / shards, ZERO3_STEP_PARAMETERS) if role.sharding == "zero3" else held.trained / shards

        return part("optimizer step", count * FP32, f"fp32 gradients of {params(count)}")
    width = trained_bytes(role)
    if role.optimizer == "foreach":
        formula = f"foreach AdamW's temporary: {params(held.trained)} x {width} bytes{over(shards)}"
        return part("optimizer step", held.trained * width / shards, formula)
    if role.optimizer == "per-tensor" and not role.lora:
        formula = f"2 x the largest tensor's {params(held.largest_tensor)} x {width} bytes{over(shards)}"
        return part("optimizer step", 2 * held.largest_tensor * width / shards, formula)
    return []
