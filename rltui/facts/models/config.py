"""Read a Hugging Face config.json, without running any of the model's code."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rltui.memory.architectures import ARCHITECTURES
from rltui.trainers.source import parse_version
from rltui.workload.model import Experts, LatentAttention, ModelShape

Config = Mapping[str, Any]

LARGEST_DIMENSION = 10**8
FIRST_VLLM_WITHOUT_YARN_SCALING = (0, 30)

# A config.json may leave out whatever equals its class's default, and Gemma 3's do.
CLASS_DEFAULTS: Mapping[str, Config] = {
    "gemma": {"tie_word_embeddings": True, "head_dim": 256},
    "gemma2": {"tie_word_embeddings": True, "head_dim": 256, "final_logit_softcapping": 30.0},
    "gemma3_text": {
        "tie_word_embeddings": True,
        "head_dim": 256,
        "num_attention_heads": 8,
        "num_key_value_heads": 4,
        "vocab_size": 262208,
        "max_position_embeddings": 131072,
    },
    "qwen2": {"attention_bias": True},
    "qwen2_moe": {"attention_bias": True},
    "qwen3": {"head_dim": 128},
    "smollm3": {"tie_word_embeddings": True},
}


def shape_from_config(name: str, config: object, source: str) -> ModelShape | None:
    """None unless it gives the dimensions of a transformer."""
    if not isinstance(config, Mapping):
        return None
    nested = _section(config, "text_config") or _section(config, "llm_config") or _section(config, "language_config")
    text_type = str(nested.get("model_type") or config.get("model_type") or "unknown")
    text = {**CLASS_DEFAULTS.get(text_type, {}), **config, **nested}
    layers = _count(text, "num_hidden_layers", "n_layer", "num_layers")
    hidden = _count(text, "hidden_size", "n_embd", "d_model")
    heads = _count(text, "num_attention_heads", "n_head")
    vocab = _count(text, "vocab_size", "padded_vocab_size")
    if not (layers and hidden and heads and vocab):
        return None
    latent = _latent_attention(text)
    head_dim = _count(text, "qk_nope_head_dim") + latent.rope_dim if latent else _count(text, "head_dim")
    dtype = text.get("dtype") or text.get("torch_dtype")
    return ModelShape(
        name=name,
        model_type=text_type,
        layers=layers,
        hidden=hidden,
        intermediate=_count(text, "intermediate_size", "n_inner", "ffn_hidden_size") or 4 * hidden,
        heads=heads,
        kv_heads=1 if text.get("multi_query") is True else _count(text, "num_key_value_heads") or heads,
        head_dim=head_dim or max(1, hidden // heads),
        vocab=vocab,
        max_positions=_context_length(text),
        positions_without_yarn=_count(text, "max_position_embeddings") or None if _rope_kind(text) == "yarn" else None,
        tied_embeddings=text.get("tie_word_embeddings") is True,
        source=source,
        experts=_experts(text, layers),
        latent=latent,
        attention_bias=text.get("attention_bias") is True,
        capped_logits=bool(text.get("final_logit_softcapping")),
        vision_parameters=_siglip_parameters(_section(config, "vision_config"), hidden),
        saved_dtype=dtype if isinstance(dtype, str) else None,
        unmodelled=_why_unmodelled(config, text, text_type),
    )


def as_vllm_reads_it(shape: ModelShape, vllm: str | None) -> ModelShape:
    """From 0.30 it takes max_position_embeddings to be scaled by YaRN already. Unchanged for an unknown release."""
    release = parse_version(vllm)
    if release is None or shape.positions_without_yarn is None:
        return shape
    scales = release < FIRST_VLLM_WITHOUT_YARN_SCALING
    context = shape.max_positions if scales else shape.positions_without_yarn
    return replace(shape, max_positions=context, positions_without_yarn=None)


def _section(config: Config, key: str) -> Config:
    value = config.get(key)
    return value if isinstance(value, Mapping) else {}


def _count(config: Config, *keys: str) -> int:
    """The first of these that is a plausible dimension, or 0."""
    values = (config.get(key) for key in keys)
    return next((value for value in values if type(value) is int and 0 < value <= LARGEST_DIMENSION), 0)


def _latent_attention(text: Config) -> LatentAttention | None:
    if not _count(text, "kv_lora_rank"):
        return None
    return LatentAttention(
        *(_count(text, k) for k in ("q_lora_rank", "kv_lora_rank", "qk_rope_head_dim", "v_head_dim"))
    )


def _experts(text: Config, layers: int) -> Experts | None:
    count = _count(text, "num_experts", "num_local_experts", "n_routed_experts")
    if not count:
        return None
    width = _count(text, "moe_intermediate_size", "intermediate_size")
    listed = text.get("mlp_only_layers")
    dense = layers - layers // (_count(text, "decoder_sparse_step") or 1) + _count(text, "first_k_dense_replace")
    return Experts(
        count=count,
        per_token=_count(text, "num_experts_per_tok") or 1,
        intermediate=width,
        shared_intermediate=_count(text, "shared_expert_intermediate_size") or _count(text, "n_shared_experts") * width,
        dense_layers=min(layers, dense + (len(listed) if isinstance(listed, list) else 0)),
    )


def _rope(text: Config) -> Config:
    return _section(text, "rope_scaling") or _section(text, "rope_parameters")


def _rope_kind(text: Config) -> object:
    return _rope(text).get("rope_type") or _rope(text).get("type")


def _context_length(text: Config) -> int | None:
    """As vLLM derives it (`_get_and_verify_max_len`) before 0.30."""
    positions = _count(text, "max_position_embeddings", "n_positions", "seq_length")
    rope = _rope(text)
    kind, factor = _rope_kind(text), rope.get("factor")
    scalable = kind in ("linear", "dynamic", "yarn") and text.get("model_type") != "gemma3_text"
    if scalable and isinstance(factor, int | float) and 1 <= factor <= LARGEST_DIMENSION:
        original = _count(rope, "original_max_position_embeddings") if kind == "yarn" else 0
        return int((original or positions) * factor) or None
    return positions or None


def _siglip_parameters(vision: Config, text_hidden: int) -> int:
    """Gemma 3's image encoder and its projection; no other model with one is modelled."""
    width, inner, patch = (_count(vision, key) for key in ("hidden_size", "intermediate_size", "patch_size"))
    if not patch:
        return 0
    layer = 4 * (width + 1) * width + 2 * width * inner + inner + 5 * width
    embeddings = (3 * patch**2 + 1 + (_count(vision, "image_size") // patch) ** 2) * width
    return _count(vision, "num_hidden_layers") * layer + embeddings + (3 + text_hidden) * width


def _why_unmodelled(config: Config, text: Config, text_type: str) -> str | None:
    outer_type = str(config.get("model_type") or text_type)
    layer_types = text.get("layer_types")
    if outer_type != "gemma3" and any(config.get(key) for key in ("vision_config", "audio_config", "visual")):
        return "is a vision-language model"
    if isinstance(layer_types, list) and any(t not in ("full_attention", "sliding_attention") for t in layer_types):
        return "has linear-attention or state-space layers"
    if text_type not in ARCHITECTURES or outer_type not in (text_type, "gemma3"):
        return f"has the architecture {outer_type[:40]!r}"
    if config.get("quantization_config"):
        return "is quantized"
    return None
