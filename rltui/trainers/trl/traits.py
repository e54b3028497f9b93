"""What one release of TRL does, told from its source text rather than from its version number."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rltui.trainers.kit.keys import Keys
from rltui.trainers.kit.layers.python_call import PythonFile
from rltui.trainers.kit.releases import named
from rltui.trainers.kit.schemas.dataclasses import Field, classes_in, inherited_fields
from rltui.trainers.kit.schemas.python_source import parse_python
from rltui.trainers.kit.squeezing import holds, squeeze
from rltui.trainers.kit.traits import ReadSource
from rltui.trainers.trl.script_traits import read_script_traits

KEYS = Keys(Path(__file__).parent)

CONFIG_CLASSES = {"grpo": "GRPOConfig", "rloo": "RLOOConfig", "ppo": "PPOConfig"}
SHARED_CLASSES = ("ModelConfig", "ScriptArguments", "DatasetMixtureConfig")

# Each is searched for in the squeezed source of the algorithm's config and trainer, the vLLM wrapper, the argument
# parser and the CLI. A message is only a second way to find a check whose code a fork has rewritten.
BATCH_TRAITS = {
    "episodes": r"args\.local_batch_size =",
    "mini_batches_multiply": r"args\.gradient_accumulation_steps \* args\.num_mini_batches",
    "repeats_prompts": r"Repeat(?:Random)?Sampler\(",
    "accumulation_counts": r"generate_every = ",
    "floors_generation_batch": r"generation_batch_size % self\.per_device_train_batch_size \* num_processes",
    "checks_train_batch": (
        r"num_generations not in possible_values|generation_batch_size % (self|args)\.num_generations"
        r"|must be evenly divisible(?! by this value)"
    ),
    "checks_eval_batch": (
        r"per_device_eval_batch_size.{0,200}?(num_generations not in possible_values|% [\w.]*num_generations)"
        r"|The (global|effective) eval batch size"
    ),
}
RULE_TRAITS = {
    **BATCH_TRAITS,
    "spare_gpu": r"cuda:\{self\.accelerator\.num_processes\}",
    "shares_lone_gpu": r"torch\.cuda\.device_count\(\) == 1",
    "vllm_needs_zero3": r"param\.ds_active_sub_modules\.clear",
    "engine_length_is_sum": r"max_model_len = self\.max_prompt_length \+ self\.max_completion_length",
    "engine_needs_prompt_length": r"[(,] max_model_len=self\.max_prompt_length \+",
    "log_probs_without_cache": r'model_inputs\["use_cache"\] = False|fused_lm_head=True',
    "liger_loss": r"self\.use_liger_loss = args",
    "liger_kernel": r"self\.use_liger_kernel = args",
    "cli_forwards": r"launch_training_script",
    "refuses_idle_reference_sync": r"sync_ref_model: if self\.beta == 0\.0:",
    "refuses_batch_search": r"if self\.auto_find_batch_size:",
    "refuses_liger_delta": r"self\.delta is not None and self\.use_liger",
    "refuses_liger_entropy_mask": r"use_liger_\w+ and self\.top_entropy_quantile < 1",
    "refuses_unbounded_top_p": r"and self\.top_k == 0",
    "refuses_penalized_ratio": r"correction and self\.repetition_penalty != 1",
}
TRAITS = {
    **RULE_TRAITS,
    "parser_refuses_yaml": r"fail_with_unknown_args",
    "skips_reference": r"if self\.beta == 0\.0:",
    "sharded_lora_has_reference": r"is_deepspeed_zero3_enabled\(\)[^:]{0,80}: self\.ref_model = AutoModel",
    "token_mean_loss": r"loss = per_token_loss \* completion_mask\.sum\(\) / completion_mask\.sum\(\)",
    "temperature_copy": r"logits = logits / self\.temperature",
    "temperature_in_place": r"logits\.div_\(|logits /= ",
    "entropy": r"entropy_from_logits\(",
    "fused_head": r"add_fused_lm_head\(",
    "syncs_per_tensor": r"gather_if_zero3|_gather_params|def sync_weights",
    "sleep_discards": r"sleep\(level=2\)",
    "spreads_model": r"model = create_model_from_path\(",
    "checkpoints_by_default": r"self\.gradient_checkpointing = True",
}
_SHARED_FILES = ("trl/scripts/utils.py", "trl/cli.py", "trl/cli/commands/training.py", "trl/trainer/base_config.py")
_CLASS_FILES = ("trl/trainer/model_config.py", "trl/scripts/utils.py", "trl/trainer/base_config.py")


def traits_in(source: str) -> list[str]:
    squeezed = squeeze(source)
    return [name for name, marker in TRAITS.items() if holds(squeezed, marker)]


def traits_of(entries: Mapping[str, Any], algorithm: str) -> frozenset[str]:
    return frozenset(named(entries, f"{algorithm}:"))


def fields_in(entries: Mapping[str, Any], class_name: str) -> dict[str, Field]:
    return {key: Field.from_json(row) for key, row in named(entries, f"{class_name}.").items()}


def algorithm_file(read: ReadSource, algorithm: str, kind: str) -> str | None:
    """`kind` is `config` or `trainer`. PPO moved to `experimental`, leaving a shim behind for a while."""
    name = f"{algorithm}_{kind}.py"
    return (read(f"trl/experimental/ppo/{name}") if algorithm == "ppo" else None) or read(f"trl/trainer/{name}")


def class_entries(sources: Iterable[str | None], names: Iterable[str]) -> dict[str, Any]:
    """`Class.field` entries of a release table."""
    modules = filter(None, (parse_python(source) for source in sources if source))
    classes = {name: node for module in modules for name, node in classes_in(module).items()}
    return {
        f"{name}.{key}": field.to_json() for name in names for key, field in inherited_fields(name, classes).items()
    }


def describe(read: ReadSource, algorithm: str) -> dict[str, Any]:
    """One release's table entries for an algorithm: `Class.field`, `grpo:trait` and `grpo script`. Empty without it."""
    config, trainer = algorithm_file(read, algorithm, "config"), algorithm_file(read, algorithm, "trainer")
    if not config or not trainer:
        return {}
    script = read(f"trl/scripts/{algorithm}.py")
    bases = read("trl/trainer/utils.py") if "(OnPolicyConfig)" in config else None
    names = (CONFIG_CLASSES[algorithm], *SHARED_CLASSES, f"{algorithm.upper()}ScriptArguments")
    entries = class_entries([config, script, bases, *map(read, _CLASS_FILES)], names)
    engine = read("trl/generation/vllm_generation.py") if "use_vllm" in config else None
    text = "\n".join(filter(None, [config, trainer, engine, *map(read, _SHARED_FILES)]))
    entries |= {f"{algorithm}:{trait}": True for trait in traits_in(text)}
    if script and (module := parse_python(script)):
        entries[f"{algorithm} script"] = asdict(read_script_traits(PythonFile(module)))
    return entries
