"""What a job puts in host RAM and on disk."""

from __future__ import annotations

from dataclasses import replace

from rltui.memory.engine import engine_weights
from rltui.memory.parameters import body_parameters, parameter_count, role_slice
from rltui.memory.state import ModelState, has_master_weights, trained_bytes
from rltui.memory.units import BYTES, FP32, total_gib
from rltui.workload.hardware import GIB
from rltui.workload.roles import Role, Workload


def host_gib(workload: Workload, states: list[ModelState]) -> float:
    """On a node that holds as much of each role as it can."""
    shared = len({role.pool for role in workload.roles}) == 1
    total = 0.0
    for state in states:
        role = state.role
        gpus = role.shards * role.tensor_parallel * role.pipeline_parallel
        total += _offloaded_gib(state) * (workload.gpus_per_node if shared else min(gpus, workload.gpus_per_node))
    engine = workload.engine
    if engine and engine.sleep == "to-host":
        total += total_gib(engine_weights(engine)) * workload.gpus_per_node
    return total


def _offloaded_gib(state: ModelState) -> float:
    gib = sum(total_gib(store.parts) for store in (state.weights, state.optimizer) if store.offload != "never")
    if state.role.train and state.role.offload_optimizer == "always" and has_master_weights(state.role):
        # DeepSpeed's CPU optimizer steps on fp32 gradients: a third as much again as its state.
        return gib + total_gib(state.optimizer.parts) / 3
    kept = state.gradients.offload == "always" or (
        state.gradients.offload != "never" and state.role.sharding == "megatron"
    )
    return gib + (total_gib(state.gradients.parts) if kept else 0)


def checkpoint_gib(workload: Workload) -> float:
    """The trained weights and their optimizer state. Some trainers save a frozen base beside its adapters too."""
    return sum(_checkpoint_bytes(role) for role in workload.roles if role.train) / GIB


def _checkpoint_bytes(role: Role) -> float:
    model = role.model
    count: float = (
        parameter_count(model) if role.kind == "actor" else body_parameters(model) + model.vocab * model.hidden
    )
    if role.lora:
        count = role_slice(role).adapters * role.tensor_parallel * role.pipeline_parallel
    return count * (BYTES[role.weight_dtype] + 3 * FP32 if has_master_weights(role) else 3 * trained_bytes(role))


def on_unified_memory(workload: Workload) -> Workload:
    """Where the GPU's memory is the host's RAM, whatever is offloaded still takes room on the GPU."""
    roles = tuple(
        replace(
            role,
            offload_weights="never",
            offload_gradients="never",
            offload_optimizer="never",
            offload_activations=False,
        )
        for role in workload.roles
    )
    engine = workload.engine
    if engine and engine.sleep == "to-host":
        engine = replace(engine, sleep="cache")
    shared = "The GPU's memory is the machine's RAM: offloading frees none, and the job's processes take some more."
    return replace(workload, roles=roles, engine=engine, assumptions=(*workload.assumptions, shared))
