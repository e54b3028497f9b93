"""A language model's dimensions, as its config.json gives them."""

from __future__ import annotations

from dataclasses import dataclass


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
