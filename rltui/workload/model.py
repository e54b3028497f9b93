"""A language model's dimensions, as its config.json gives them."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Experts:
    """The mixture of experts that replaces the MLP in all but `dense_layers` layers."""

    count: int
    per_token: int
    intermediate: int
    shared_intermediate: int = 0
    dense_layers: int = 0


@dataclass(frozen=True)
class LatentAttention:
    """DeepSeek's MLA. The model's `head_dim` is then a query's width, `rope_dim` included."""

    query_rank: int
    """Zero where queries aren't compressed."""
    kv_rank: int
    rope_dim: int
    value_dim: int


@dataclass(frozen=True)
class ModelShape:
    name: str
    model_type: str
    layers: int
    hidden: int
    intermediate: int
    heads: int
    kv_heads: int
    head_dim: int
    vocab: int
    max_positions: int | None = None
    """The context length, after any rope scaling in the config."""
    tied_embeddings: bool = False
    source: str = "config.json"
    """For the screen: where the shape was read."""
    experts: Experts | None = None
    latent: LatentAttention | None = None
    attention_bias: bool = False
    capped_logits: bool = False
    """Gemma 2 passes its logits and attention scores through tanh, which keeps another copy of each."""
    vision_parameters: int = 0
    """An image encoder that is loaded with the model, though text never runs through it."""
    saved_dtype: str | None = None
    """As config.json spells it, such as `bfloat16`: what a dtype of `auto` loads."""
    unmodelled: str | None = None
    """Why its memory can't be estimated. The dimensions above still hold."""
    positions_without_yarn: int | None = None
    """The context length instead, should the engine be one that doesn't multiply by YaRN's factor."""
