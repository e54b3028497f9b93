"""How many parameters a model has, and how many of them one GPU answers for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from rltui.memory.architectures import architecture
from rltui.workload.model import ModelShape
from rltui.workload.roles import Lora, Role


class Linear(NamedTuple):
    name: str
    inputs: int
    outputs: int


def attention_linears(model: ModelShape) -> list[Linear]:
    hidden, queries, latent = model.hidden, model.heads * model.head_dim, model.latent
    if latent is None:
        keys = model.kv_heads * model.head_dim
        projections = (("q_proj", queries), ("k_proj", keys), ("v_proj", keys))
        return [*(Linear(name, hidden, width) for name, width in projections), Linear("o_proj", queries, hidden)]
    query = [Linear("q_proj", hidden, queries)]
    if latent.query_rank:
        query = [Linear("q_a_proj", hidden, latent.query_rank), Linear("q_b_proj", latent.query_rank, queries)]
    return [
        *query,
        Linear("kv_a_proj_with_mqa", hidden, latent.kv_rank + latent.rope_dim),
        Linear("kv_b_proj", latent.kv_rank, model.heads * (model.head_dim - latent.rope_dim + latent.value_dim)),
        Linear("o_proj", model.heads * latent.value_dim, hidden),
    ]


def mlp_linears(hidden: int, width: int) -> list[Linear]:
    return [Linear("gate_proj", hidden, width), Linear("up_proj", hidden, width), Linear("down_proj", width, hidden)]


def adapted(linears: list[Linear], lora: Lora) -> list[Linear]:
    return [linear for linear in linears if not lora.targets or linear.name in lora.targets]


def sparse_layers(model: ModelShape) -> int:
    return model.layers - model.experts.dense_layers if model.experts else 0


def attention_and_norm_parameters(model: ModelShape) -> int:
    design = architecture(model)
    linears = attention_linears(model)
    biased = linears if design.output_bias else linears[:-1]
    head_norms = {"none": 0, "per-head": 2, "whole": model.heads + model.kv_heads}[design.query_key_norm]
    return (
        sum(linear.inputs * linear.outputs for linear in linears)
        + (sum(linear.outputs for linear in biased) if model.attention_bias else 0)
        + design.norms_per_layer * model.hidden
        + head_norms * model.head_dim
        + (model.latent.query_rank + model.latent.kv_rank if model.latent else 0)
    )


def routed_expert_parameters(model: ModelShape) -> int:
    """In one sparse layer."""
    return 3 * model.hidden * model.experts.intermediate * model.experts.count if model.experts else 0


def layer_parameters(model: ModelShape, *, sparse: bool) -> int:
    if model.experts is None or not sparse:
        return attention_and_norm_parameters(model) + 3 * model.hidden * model.intermediate
    gates = model.experts.count + architecture(model).gated_shared_expert
    shared = model.hidden * (3 * model.experts.shared_intermediate + gates)
    return attention_and_norm_parameters(model) + shared + routed_expert_parameters(model)


@lru_cache(maxsize=32)
def body_parameters(model: ModelShape) -> int:
    """Everything but the embedding and the output head."""
    sparse = sparse_layers(model)
    layers = sparse * layer_parameters(model, sparse=True)
    layers += (model.layers - sparse) * layer_parameters(model, sparse=False)
    return layers + model.hidden + model.vision_parameters


def parameter_count(model: ModelShape) -> int:
    return body_parameters(model) + model.vocab * model.hidden * (1 if model.tied_embeddings else 2)


def adapter_parameters(model: ModelShape, lora: Lora) -> int:
    def of(linears: list[Linear]) -> int:
        return lora.rank * sum(linear.inputs + linear.outputs for linear in adapted(linears, lora))

    sparse = sparse_layers(model)
    count = model.layers * of(attention_linears(model))
    count += (model.layers - sparse) * of(mlp_linears(model.hidden, model.intermediate))
    if model.experts:
        count += sparse * model.experts.count * of(mlp_linears(model.hidden, model.experts.intermediate))
        if model.experts.shared_intermediate:
            count += sparse * of(mlp_linears(model.hidden, model.experts.shared_intermediate))
    return count


def has_logits(role: Role) -> bool:
    return role.kind in ("actor", "reference")


@dataclass(frozen=True)
class Slice:
    """Parameters on the fullest GPU once tensor, pipeline and expert parallelism have divided the model."""

    base: float
    adapters: float
    layer: float
    """In the largest layer."""
    embedding: float
    outer: float
    """Outside the layers: the embedding, and the output head unless it is tied."""
    largest_tensor: float
    experts: float
    """The routed experts among `base`."""

    @property
    def trained(self) -> float:
        return self.adapters or self.base


def role_slice(role: Role) -> Slice:
    separate_head = has_logits(role) and not role.model.tied_embeddings
    divisors = (role.tensor_parallel, role.pipeline_parallel, role.expert_parallel)
    # Under FSDP the experts are sharded with everything else, whichever GPU computes them.
    return _slice(
        role.model, role.lora, separate_head, *divisors[:2], divisors[2] if role.sharding == "megatron" else 1
    )


@lru_cache(maxsize=128)
def _slice(model: ModelShape, lora: Lora | None, separate_head: bool, tensor: int, stages: int, expert: int) -> Slice:
    sparse = sparse_layers(model)
    routed = routed_expert_parameters(model) if sparse else 0
    elsewhere = routed * (1 - 1 / expert)
    stage_share = -(-model.layers // stages) / model.layers
    embedding = model.vocab * model.hidden / tensor
    outer = embedding * (2 if separate_head and stages == 1 else 1)
    return Slice(
        base=(body_parameters(model) - sparse * elsewhere) * stage_share / tensor + outer,
        adapters=adapter_parameters(model, lora) * stage_share / tensor if lora else 0,
        layer=(layer_parameters(model, sparse=sparse > 0) - elsewhere) / tensor,
        embedding=embedding,
        outer=outer,
        largest_tensor=max(embedding, model.hidden * model.intermediate / tensor),
        experts=sparse * routed / expert * stage_share / tensor,
    )
