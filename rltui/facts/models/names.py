"""Match a model's name or path to a bundled shape. No match is better than a wrong one."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from rltui.facts.models.config import shape_from_config
from rltui.workload.model import ModelShape

# `-` stands for any separator or none, `.` for the ways people write a decimal point in a folder's name.
# A name belongs to the first family that it matches, so the more specific come first.
FAMILIES = {
    "r1-distill-qwen": "r1-distill(ed)?-qwen(-2.5)?|deepscaler",
    "r1-distill-llama": "r1-distill(ed)?-llama",
    "qwen2.5": "qwen-2.5",
    "qwen2": "qwen-2",
    "qwen3.5": "qwen-3.[56789]",  # None is bundled; this keeps them from passing for Qwen 3.
    "qwen3": "qwen-3",
    "qwq": "qwq",
    "llama3.1": "llama-3.1",
    "llama3.2": "llama-3.2",
    "llama3.3": "llama-3.3",
    "llama3": "llama-3",
    "llama2": "llama-2",
    "gemma3": "gemma-3",
    "gemma2": "gemma-2",
    "gemma": "gemma(-1.1)?",
    "mixtral": "mixtral",
    "ministral-2410": r"ministral(?=\S*2410)",
    "mistral-nemo": "mistral-nemo",
    "mistral-small-2501": r"mistral-small(?=\S*2501)",
    "mistral-v0.3": r"mistral(?=\S*v0.3)",
    "mistral": "mistral",
    "smollm2": "smollm-2",
    "deepseek-coder": "deepseek-coder",
    "deepseek-moe": "deepseek-moe",
    "deepseek-llm": "deepseek-(llm|math)",
    "deepseek-v2-lite": "deepseek-v2-lite",
}
LINEAGES = ("qwen", "llama", "gemma", "mistral")
SIZE = re.compile(r"(?<![a-z\d.])((?:\d+x)?\d+(?:[._p]\d+)?b|\d{3}m)(?![a-z\d])")
ACTIVE_SIZE = re.compile(r"(?<![a-z\d])a\d+(\.\d+)?b|(?<![a-z])moe")
OTHER_ARCHITECTURE = re.compile(
    r"(?<![a-z])(vlm?|omni|audio|tts|asr|next|embedding|eagle|medusa|draft|mtp|tiny|random|sheared|pruned|minitron"
    r"|reap|rwkv|diffusion|\d+-?layers?)(?![a-z])|vision|llava|mamba|internvl|[a-z]vl(?![a-z])"
)
QUANTIZED = re.compile(r"(?<![a-z])(awq|gptq|gguf|bnb|(nv|mx)?fp[48]|int[48]|[48]-?bit|w[48]a\d+|quantized)(?![a-z])")
CHECKPOINT_FOLDER = re.compile(
    r"((global_)?steps?|checkpoints?|ckpts?|epoch|iter|actor|critic|policy|hf|huggingface|merged?|final|best|last"
    r"|latest|model|weights|snapshots|main|sft|[\d_.-])+|[0-9a-f]{40}"
)
LONGEST_NAME = 255


@cache
def bundled_shapes() -> Mapping[str, Any]:
    shapes: Mapping[str, Any] = json.loads(Path(__file__).with_name("shapes.json").read_bytes())["shapes"]
    return shapes


def shape_by_name(path: str) -> ModelShape | None:
    name = _naming_folder(path).lower()
    if len(name) > LONGEST_NAME:
        return None
    for key, entry in bundled_shapes().items():
        for release, context in entry["releases"].items():
            if name == release.partition("/")[2].lower():
                # A copy's config.json is often edited for a longer context, so only the original's is certain.
                original = path.lower() in (name, release.lower())
                return _bundled(key, release.partition("/")[2], context if original else None)
    base = _base_model(name)
    shape = _bundled(base, base, None) if base else None
    return replace(shape, unmodelled="is quantized") if shape and QUANTIZED.search(name) else shape


def _bundled(key: str, name: str, context: int | None) -> ModelShape | None:
    shape = shape_from_config(name, bundled_shapes()[key]["config"], "bundled, by name")
    return shape and replace(shape, max_positions=context)


def _naming_folder(path: str) -> str:
    """The last part of a path that isn't a checkpoint's own folder, such as `global_step_50/actor`."""
    for part in reversed(path.split("/")):
        if part and not (len(part) <= LONGEST_NAME and CHECKPOINT_FOLDER.fullmatch(part.lower())):
            return part.rpartition("--")[2] if part.startswith("models--") else part
    return ""


@cache
def _family_pattern(family: str) -> re.Pattern[str]:
    spelled = FAMILIES[family].replace("-", "[-_ ]?").replace(".", "[-._p]?")
    # What follows must not continue a version or a size: qwen3.5, gemma-3n, gemma-2b.
    return re.compile(rf"(?<![a-z])(?:{spelled})(?![a-z\d]|\.\d)")


def _base_model(name: str) -> str | None:
    if OTHER_ARCHITECTURE.search(name):
        return None
    found = next(((family, m) for family in FAMILIES if (m := _family_pattern(family).search(name))), None)
    if found is None:
        return None
    family, match = found
    rest = f"{name[: match.start()]} {name[match.end() :]}"
    sizes = {re.sub("[_p]", ".", size) for size in SIZE.findall(rest)}
    names_another = any(other in rest for other in LINEAGES if other not in family)
    if len(sizes) > 1 or names_another:
        return None
    for key, entry in bundled_shapes().items():
        if entry["family"] == family and entry["size"] == next(iter(sizes), None):
            sparse = "num_experts_per_tok" in entry["config"]
            return key if sparse or not ACTIVE_SIZE.search(rest) else None
    return None
