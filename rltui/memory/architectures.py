"""The decoder architectures that are modelled, and how each differs from Llama's."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from rltui.workload.model import ModelShape


@dataclass(frozen=True)
class Architecture:
    norms_per_layer: int = 2
    query_key_norm: Literal["none", "per-head", "whole"] = "none"
    norms_in_fp32: bool = False
    """Gemma applies a norm's weight before casting back, so more of it is saved in fp32."""
    output_bias: bool = True
    """Whether `attention_bias` also gives the output projection one."""
    gated_shared_expert: bool = False
    may_slide: bool = False
    """Some models of this type attend through a sliding window."""


LLAMA = Architecture()
ARCHITECTURES = {
    "llama": LLAMA,
    "mistral": Architecture(may_slide=True),
    "ministral": Architecture(may_slide=True),
    "mixtral": LLAMA,
    "smollm3": LLAMA,
    "granite": LLAMA,
    "phi3": Architecture(may_slide=True),
    "olmo2": Architecture(query_key_norm="whole"),
    "deepseek": LLAMA,
    "deepseek_v2": LLAMA,
    "deepseek_v3": LLAMA,
    "qwen2": Architecture(output_bias=False),
    "qwen2_moe": Architecture(output_bias=False, gated_shared_expert=True),
    "qwen3": Architecture(query_key_norm="per-head"),
    "qwen3_moe": Architecture(query_key_norm="per-head"),
    "olmoe": Architecture(query_key_norm="whole"),
    "gemma": Architecture(norms_in_fp32=True),
    "gemma2": Architecture(norms_per_layer=4, may_slide=True, norms_in_fp32=True),
    "gemma3_text": Architecture(norms_per_layer=4, may_slide=True, norms_in_fp32=True, query_key_norm="per-head"),
}


def architecture(model: ModelShape) -> Architecture:
    return ARCHITECTURES[model.model_type]
