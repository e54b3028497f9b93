"""A model's shape from Megatron's own flags, by their argparse names, for launches that spell it out."""

from __future__ import annotations

import re

from rltui.trainers.config import Config, UnusableValueError
from rltui.workload.model import Experts, LatentAttention, ModelShape

SOURCE = "the launch's flags"
DIMENSION_KEYS = ("num_layers", "hidden_size", "num_attention_heads", "ffn_hidden_size")

# Each of these builds layers that the memory model has no formula for.
_UNUSUAL = (
    "spec",
    "custom_model_provider_path",
    "experimental_attention_variant",
    "hybrid_override_pattern",
    "attention_output_gate",
    "use_gated_attention",
    "post_self_attn_layernorm",
    "window_size",
)
_LAYER_RUN = re.compile(r"\[([01](?:,[01])*),?\](?:\*(\d{1,4}))?")


def dimensions(model: ModelShape) -> dict[str, int]:
    """By the flag that sets each. The dense MLP's width means nothing to a model that has only experts."""
    sizes = (model.layers, model.hidden, model.heads, *(() if model.experts else (model.intermediate,)))
    return dict(zip(DIMENSION_KEYS, sizes, strict=False))


def shape_from_flags(name: str, config: Config) -> ModelShape:
    """UnusableValueError unless the main dimensions are all given."""
    layers, hidden, heads, intermediate = map(config.size, DIMENSION_KEYS)
    latent = _latent(config) if config.flag("multi_latent_attention") else None
    unusual = next((f"is built with --{key.replace('_', '-')}" for key in _UNUSUAL if config.values.get(key)), None)
    dense = _dense_layers(config.values.get("moe_layer_freq", 1), layers)
    experts = None
    if config.get("num_experts"):
        experts = Experts(
            config.size("num_experts"),
            config.size("moe_router_topk", 2),
            config.size("moe_ffn_hidden_size", intermediate),
            config.integer("moe_shared_expert_intermediate_size", 0),
            dense or 0,
        )
        unusual = unusual or ("has an unread --moe-layer-freq" if dense is None else None)
    return ModelShape(
        name,
        "deepseek_v3" if latent else "qwen3" if config.flag("qk_layernorm") else "qwen2",
        layers,
        hidden,
        intermediate,
        heads,
        kv_heads=config.size("num_query_groups", 1) if config.flag("group_query_attention") else heads,
        head_dim=config.size("qk_head_dim", 128) + latent.rope_dim
        if latent
        else config.size("kv_channels", max(1, hidden // heads)),
        vocab=config.size("vocab_size"),
        tied_embeddings=not config.flag("untie_embeddings_and_output_weights"),
        source=SOURCE,
        experts=experts,
        latent=latent,
        attention_bias=config.flag("add_qkv_bias"),
        unmodelled=unusual or (None if config.flag("swiglu") else "has an MLP other than SwiGLU"),
    )


def _latent(config: Config) -> LatentAttention:
    if (query_rank := config.integer("q_lora_rank", 0)) < 0:
        raise UnusableValueError("q_lora_rank")
    rope, value = config.size("qk_pos_emb_head_dim", 64), config.size("v_head_dim", 128)
    return LatentAttention(query_rank, config.size("kv_lora_rank", 32), rope, value)


def _dense_layers(frequency: object, layers: int) -> int | None:
    """It is a period, or a list of ones and zeros that may be written as a sum, such as `[0]*3+[1]*58`."""
    if type(frequency) is int:
        return layers + layers // -frequency if frequency > 0 else None
    runs = [_LAYER_RUN.fullmatch(term) for term in re.sub(r"[\s()]", "", str(frequency)).split("+")]
    return min(layers, sum(run[1].count("0") * int(run[2] or 1) for run in runs if run)) if all(runs) else None
