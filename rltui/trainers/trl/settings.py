"""The effective settings of a launch.

From weakest to strongest: defaults, the recipe, flags, and what the script's own code sets. The launcher's settings
come from accelerate's YAML and then its flags. DeepSpeed's JSON is listed under `deepspeed.`.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from rltui.launchfile import yamlfile
from rltui.trainers.config import Config, Origin, Unknown
from rltui.trainers.flag_style import FlagLine, parse_flags
from rltui.trainers.launcher_options import given_options
from rltui.trainers.trl.command import Command, ConfigFile
from rltui.trainers.trl.processes import ACCELERATE_KEYS, LAUNCHER_KEYS
from rltui.trainers.trl.release import TrlRelease

RENAMED = {
    "torch_dtype": "dtype",
    "evaluation_strategy": "eval_strategy",
    "gradient_checkpointing": "activation_checkpointing",
    "use_liger_loss": "use_liger_kernel",
    "vllm_max_model_len": "vllm_max_model_length",
    "vllm_guided_decoding_regex": "vllm_structured_outputs_regex",
    "vllm_importance_sampling_cap": "vllm_importance_sampling_clip_max",
    "wandb_log_unique_prompts": "log_unique_prompts",
    "use_transformers_paged": "use_transformers_continuous_batching",
    "rloo_k": "num_generations",
    "cliprange": "epsilon",
    "kl_coef": "beta",
    "normalize_reward": "normalize_advantages",
    "num_ppo_epochs": "num_iterations",
    "num_mini_batches": "steps_per_generation",
    "response_length": "max_completion_length",
}
"""While a release has both names, the old one is copied to the new."""

_DECIDING = (
    *("model_name_or_path", "dataset_name", "output_dir", "per_device_train_batch_size", "gradient_accumulation_steps"),
    *("num_generations", "generation_batch_size", "max_completion_length", "response_length", "use_vllm"),
    *("eval_strategy", "save_strategy", "gradient_checkpointing", "bf16", "deepspeed"),
)
_COUNTS = {
    "accelerate": ("num_processes", "num_machines"),
    "torchrun": ("nproc_per_node", "nnodes"),
    "deepspeed": ("num_gpus", "num_nodes"),
}
"""Shown even when they aren't set."""
_PRESETS: dict[str, dict[str, object]] = {
    "single_gpu": {"distributed_type": "NO"},
    "multi_gpu": {"distributed_type": "MULTI_GPU"},
    **{f"fsdp{version}": {"distributed_type": "FSDP", "fsdp_version": version} for version in (1, 2)},
    **{f"zero{stage}": {"distributed_type": "DEEPSPEED", "zero_stage": stage} for stage in (1, 2, 3)},
}


class _Layers:
    def __init__(self, defaults: Mapping[str, object]) -> None:
        self.values = dict(defaults)
        self.origins: dict[str, Origin] = {}

    def put(self, key: str, value: object, origin: Origin | None) -> None:
        self.values[key] = value
        if origin:
            self.origins[key] = origin

    def put_file(self, file: ConfigFile, values: Mapping[str, object], places: Mapping[str, str]) -> None:
        lines = yamlfile.key_lines(file.text) if values else {}
        for key, value in values.items():
            self.put(key, value, Origin(file.path, lines.get(places.get(key, key))))

    def cloud(self, keys: tuple[str, ...], reason: str) -> None:
        self.values.update({key: Unknown(reason) for key in keys if key in self.values and key not in self.origins})


def flag_line(command: Command, release: TrlRelease) -> FlagLine:
    return parse_flags(command.launch, command.arguments_start, release.flags)


def arguments_reach_launcher(release: TrlRelease) -> bool:
    """`trl grpo` long dropped accelerate's options. A lone recipe's are taken as a note of how it is launched."""
    return release.launcher == "yaml" or (release.launcher == "trl" and release.has("cli_forwards"))


def accelerate_file(command: Command, release: TrlRelease) -> ConfigFile | None:
    named = command.accelerate if release.launcher == "accelerate" or arguments_reach_launcher(release) else None
    return named or release.accelerate_default


def is_preset(file: ConfigFile) -> bool:
    return file.path is None and file.name in _PRESETS


def configure(command: Command, release: TrlRelease) -> Config:
    layers = _Layers({**release.defaults, **dict.fromkeys(_COUNTS.get(release.launcher, ()))})
    _add_accelerate_file(layers, command, release)
    _add_arguments(layers, command, release)
    _add_launcher_options(layers, command)
    _add_script(layers, command, release)
    _add_deepspeed(layers, command)
    _resolve_as_post_init_does(layers, release)
    return Config(layers.values, layers.origins)


def _add_accelerate_file(layers: _Layers, command: Command, release: TrlRelease) -> None:
    file = accelerate_file(command, release)
    if file is None:
        return
    if is_preset(file) and release.launcher != "accelerate":
        layers.values.update({"num_processes": 8, "mixed_precision": "bf16", **_PRESETS[file.name]})
    elif file.readable:
        written = yamlfile.flatten(file.data)
        layers.put_file(
            file, {key: written[at] for key, at in ACCELERATE_KEYS.items() if at in written}, ACCELERATE_KEYS
        )
        if accumulation := written.get(key := "deepspeed_config.gradient_accumulation_steps"):
            layers.put_file(file, {key: accumulation}, {})
    else:
        unread = Unknown(f"in {file.name}")
        layers.values.update(num_processes=unread, zero_stage=unread)


def _add_arguments(layers: _Layers, command: Command, release: TrlRelease) -> None:
    def applies(key: str) -> bool:
        if key in LAUNCHER_KEYS["trl"] and key not in release.arguments:
            return arguments_reach_launcher(release)
        return release.parses_config or key not in release.fields

    if recipe := command.recipe:
        values = {key: _as_parsed(key, value, release) for key, value in recipe.data.items() if applies(key)}
        layers.put_file(recipe, values, {})
    given = flag_line(command, release).given()
    for key, value in given.values.items():
        if applies(key):
            layers.put(key, None if means_none(key, value, release) else value, given.origins[key])
    if recipe and not recipe.readable:
        layers.cloud(_DECIDING, f"in {recipe.name}")


def means_none(key: str, value: object, release: TrlRelease) -> bool:
    optional = key in release.arguments and release.arguments[key].type in ("int?", "float?", "other?")
    return optional and isinstance(value, str) and value.lower() in ("none", "null")


def _as_parsed(key: str, value: object, release: TrlRelease) -> object:
    """The recipe only replaces argparse's defaults, of which just the strings are converted: so `1e-6` works."""
    flag = release.flags.by_key.get(key)
    if flag and isinstance(value, str) and flag.type != "other":
        with suppress(ValueError):
            return flag.convert(value)
    return None if means_none(key, value, release) else value


def _add_launcher_options(layers: _Layers, command: Command) -> None:
    if command.call:
        given = given_options(command.launch, command.call, LAUNCHER_KEYS.get(command.launcher, ()))
        layers.values.update(given.values)
        layers.origins.update(given.origins)


def _add_script(layers: _Layers, command: Command, release: TrlRelease) -> None:
    layers.values.update(release.forced)
    if (script := command.script) is None:
        takes_settings = release.known_script or command.recipe or layers.origins.keys() & release.fields.keys()
        if not takes_settings:
            layers.cloud(_DECIDING, f"set by {command.target}, which wasn't found")
        return
    if script.opaque:
        layers.cloud(_DECIDING, "set by the script")
    arguments = release.flags.defaults if script.settings else {}
    if not release.parses_config:
        recipe = command.recipe.data if command.recipe else {}
        given = flag_line(command, release).given()
        arguments = {**arguments, **{key: _as_parsed(key, recipe[key], release) for key in recipe}, **given.values}
    for key, setting in script.settings.items():
        if setting.follows not in arguments or setting.follows is None:
            layers.put(key, setting.value, Origin(command.script_path, setting.node.lineno))
        elif release.parses_config:
            layers.put(key, layers.values[setting.follows], layers.origins.get(setting.follows))
        else:
            origin = given.origins.get(setting.follows, Origin(command.script_path, setting.node.lineno))
            layers.put(key, arguments[setting.follows], origin)


def _add_deepspeed(layers: _Layers, command: Command) -> None:
    inline = layers.values.get("deepspeed")
    if isinstance(inline, dict):
        layers.values.update(yamlfile.flatten(inline, "deepspeed."))
    elif (file := command.deepspeed) and file.readable:
        values = yamlfile.flatten(file.data, "deepspeed.")
        layers.put_file(file, values, {key: key.removeprefix("deepspeed.") for key in values})
    elif file or inline:
        layers.values["deepspeed.zero_optimization.stage"] = Unknown(f"in {file.name if file else 'deepspeed'}")


def _resolve_as_post_init_does(layers: _Layers, release: TrlRelease) -> None:
    values = layers.values
    for old, new in RENAMED.items():
        both_known = old in release.defaults and new in release.defaults
        if both_known and old in layers.origins and values[old] is not None and new not in layers.origins:
            values[new] = values[old]
    if values.get("bf16", False) is None:
        values["bf16"] = not values.get("fp16")
    if values.get("activation_checkpointing") is not None:
        values["gradient_checkpointing"] = values["activation_checkpointing"]
    elif values.get("gradient_checkpointing", False) is None:
        values["gradient_checkpointing"] = release.has("checkpoints_by_default")
