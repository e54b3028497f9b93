"""The fullest instant of an update and of a log-prob pass, beyond the state that is always there."""

from __future__ import annotations

from rltui.memory import activations, buffers
from rltui.memory.lengths import Load, Sequences, later_micro_batch, micro_batch_load
from rltui.memory.logits import logits, logits_gradient
from rltui.memory.state import State, keeps_gradients
from rltui.memory.units import Parts, fullest, total_gib
from rltui.workload.roles import Pass, Role


def update(state: State, batch: Pass, lengths: Sequences) -> tuple[Parts, Parts]:
    """The gradients that exist at that instant, and the temporaries."""
    role = state.role
    gradients = [] if keeps_gradients(role) else state.gradients.on_gpu("training")
    buckets = buffers.gradient_buckets(role)
    load = micro_batch_load(batch, lengths, role.sequence_parallel)
    in_flight = activations.micro_batches_in_flight(role, batch, load)
    turning = _turning_back(role, batch, load, in_flight)
    instants = [
        ([], buckets + turning),
        (gradients, buckets + _in_the_first_layer(role, load)),
        (gradients, buckets + buffers.embedding_gradients(role)),
        (gradients, (buckets if role.sharding == "ddp" else []) + buffers.optimizer_step(role)),
    ]
    if role.accumulates:
        later = micro_batch_load(later_micro_batch(batch), lengths, role.sequence_parallel)
        instants.append((gradients, buckets + (turning if later == load else _turning_back(role, batch, later, 1))))
    return max(instants, key=lambda instant: total_gib(instant[0]) + total_gib(instant[1]))


def _turning_back(role: Role, batch: Pass, load: Load, in_flight: float) -> Parts:
    """From the end of the forward pass to the start of the backward one, while everything saved is still held."""
    saved = activations.saved_activations(role, load)
    under_the_head = saved + activations.head_input(role, load)
    in_the_loss = [
        *buffers.gathered_weights(role, 0),
        *buffers.weights_kept_for_reuse(role),
        *buffers.autocast_weights(role),
        *under_the_head,
        *logits(role, batch, load, training=True),
    ]
    in_the_head = [
        *buffers.gathered_weights(role, 1),
        *buffers.whole_gradients(role, 0),
        *under_the_head,
        *logits_gradient(role, batch, load),
    ]
    in_the_last_layer = [
        *buffers.gathered_weights(role, 2),
        *buffers.whole_gradients(role, 1),
        *(activations.saved_activations(role, load, in_flight) if in_flight > 1 else saved),
        *activations.layer_backward(role, load),
    ]
    return fullest(in_the_loss, in_the_head, in_the_last_layer)


def _in_the_first_layer(role: Role, load: Load) -> Parts:
    gathered = buffers.gathered_weights(role, 2, last=True)
    return gathered + buffers.whole_gradients(role, 1) + activations.layer_backward(role, load)


def inference(role: Role, batch: Pass, lengths: Sequences) -> Parts:
    load = micro_batch_load(batch, lengths, role.sequence_parallel)
    in_a_layer = buffers.gathered_weights(role, 2) + activations.layer_forward(role, load)
    at_the_head = buffers.gathered_weights(role, 0) + logits(role, batch, load, training=False)
    return buffers.autocast_weights(role) + fullest(in_a_layer, at_the_head)
