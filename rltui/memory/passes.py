"""The fullest instant of an update and of a log-prob pass, beyond the state that is always there."""

from __future__ import annotations

from rltui.memory import activations, buffers
from rltui.memory.lengths import Sequences, micro_batch_load
from rltui.memory.logits import logits, logits_gradient
from rltui.memory.state import State, keeps_gradients
from rltui.memory.units import Parts, fullest
from rltui.workload.roles import Pass, Role


def update(state: State, batch: Pass, lengths: Sequences) -> tuple[Parts, Parts]:
    """The gradients that exist at that instant, and the temporaries."""
    role = state.role
    load = micro_batch_load(batch, lengths, role.sequence_parallel)
    gradients = [] if keeps_gradients(role) else state.gradients.on_gpu("training")
    earlier_gradients = gradients if role.accumulates else []
    buckets = buffers.gradient_buckets(role)
    saved = activations.saved_activations(role, load)
    in_flight = activations.micro_batches_in_flight(role, batch, load)

    at_the_head = [
        *buffers.gathered_weights(role, 0),
        *buffers.weights_kept_for_reuse(role),
        *buffers.autocast_weights(role),
        *saved,
        *activations.head_input(role, load),
        *logits(role, batch, load, training=True),
    ]
    leaving_the_head = [
        *buffers.gathered_weights(role, 1),
        *buffers.whole_gradients(role, 0),
        *saved,
        *activations.head_input(role, load),
        *logits_gradient(role, batch, load),
    ]
    in_the_last_layers = [
        *buffers.gathered_weights(role, 2),
        *buffers.whole_gradients(role, 1),
        *(activations.saved_activations(role, load, in_flight) if in_flight > 1 else saved),
        *activations.layer_backward(role, load),
    ]
    in_the_first_layer = [
        *buffers.gathered_weights(role, 2, last=True),
        *buffers.whole_gradients(role, 1),
        *activations.layer_backward(role, load),
    ]
    at_the_embedding = buffers.embedding_gradients(role)
    instants = (
        (earlier_gradients, buckets + at_the_head),
        (earlier_gradients, buckets + leaving_the_head),
        (earlier_gradients, buckets + in_the_last_layers),
        (gradients, buckets + in_the_first_layer),
        (gradients, buckets + at_the_embedding),
        (gradients, (buckets if role.sharding == "ddp" else []) + buffers.optimizer_step(role)),
    )
    return max(instants, key=lambda instant: sum(each.gib for parts in instant for each in parts))


def inference(role: Role, batch: Pass, lengths: Sequences) -> Parts:
    load = micro_batch_load(batch, lengths, role.sequence_parallel)
    in_a_layer = buffers.gathered_weights(role, 2) + activations.layer_forward(role, load)
    at_the_head = buffers.gathered_weights(role, 0) + logits(role, batch, load, training=False)
    return buffers.autocast_weights(role) + fullest(in_a_layer, at_the_head)
