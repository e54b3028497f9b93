"""Where a TRL launch writes its settings.

From weakest to strongest: defaults, accelerate's YAML, the launcher's options, the recipe, the script's flags, the
script's own code, and DeepSpeed's JSON.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from rltui.findings import InputError
from rltui.trainers.config import Config, Unknown
from rltui.trainers.flag_style import parse_flags
from rltui.trainers.kit.layer import Defaults, Layer
from rltui.trainers.kit.layers import accelerate
from rltui.trainers.kit.layers.accelerate import DEEPSPEED_SECTION, AccelerateFile, AccelerateOptions
from rltui.trainers.kit.layers.deepspeed import PREFIX, DeepSpeedFile, InlineDeepSpeed
from rltui.trainers.kit.layers.flags_over_file import FlagsOverFile
from rltui.trainers.kit.layers.launcher import LauncherOptions
from rltui.trainers.kit.layers.python_call import PythonCall
from rltui.trainers.kit.processes import COUNTS, DEEPSPEED_OPTIONS
from rltui.trainers.trl.command import TrlCommand
from rltui.trainers.trl.program import LAUNCHER_KEYS
from rltui.trainers.trl.traits import KEYS

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.kit.layers.yaml_file import ConfigFile
    from rltui.trainers.trl.releases import TrlRelease

_OPTIONS = {"accelerate": accelerate.OPTIONS, "torchrun": COUNTS["torchrun"], "deepspeed": DEEPSPEED_OPTIONS}
_PRESETS: dict[str, dict[str, object]] = {
    "single_gpu": {"distributed_type": "NO"},
    "multi_gpu": {"distributed_type": "MULTI_GPU"},
    **{f"fsdp{version}": {"distributed_type": "FSDP", "fsdp_version": version} for version in (1, 2)},
    **{f"zero{stage}": {"distributed_type": "DEEPSPEED", "zero_stage": stage} for stage in (1, 2, 3)},
}
_DECIDING = (
    *("model_name_or_path", "dataset_name", "output_dir", "per_device_train_batch_size", "gradient_accumulation_steps"),
    *("num_generations", "generation_batch_size", "max_completion_length", "response_length", "use_vllm"),
    *("eval_strategy", "save_strategy", "gradient_checkpointing", "bf16", "deepspeed"),
)


def layers(launch: Launch, release: TrlRelease) -> list[Layer]:
    command, arguments = TrlCommand(launch), release.program.arguments
    options = _OPTIONS.get(release.launcher, ())
    unheard = () if release.forwards_options else (*LAUNCHER_KEYS, *options)
    given = FlagsOverFile(
        parse_flags(launch, command.arguments_start, release.program.flags),
        command.recipe,
        ignored={key for key in unheard if key not in arguments},
        means_none=partial(means_none, release),
    )
    counts = dict.fromkeys(COUNTS[release.launcher][:2] if options else ())
    return [
        _Refusing(partial(_why_there_is_no_place, command, release)),
        Defaults({**release.defaults, **counts}),
        *_accelerate_file(command, release),
        *_launcher_options(command, [key for key in options if command.option(key) or key not in arguments]),
        given,
        *_unseen(command, release, given),
        *_script(command, release, given),
        DeepSpeedFile(launch, command.deepspeed) if command.deepspeed else InlineDeepSpeed(),
        _PostInit(release, given),
    ]


def is_preset(file: ConfigFile, launcher: str) -> bool:
    """The `trl` command knows some of accelerate's configs by name."""
    return launcher != "accelerate" and file.path is None and file.name in _PRESETS


def means_none(release: TrlRelease, key: str, value: object) -> bool:
    is_word = isinstance(value, str) and value.lower() in ("none", "null")
    arguments = release.program.arguments
    return is_word and key in arguments and arguments[key].type in ("int?", "float?", "other?")


def _accelerate_file(command: TrlCommand, release: TrlRelease) -> Iterator[Layer]:
    named = command.accelerate if release.launcher == "accelerate" or release.forwards_options else None
    if named and is_preset(named, release.launcher):
        yield Defaults({"num_processes": 8, "mixed_precision": "bf16", **_PRESETS[named.name]})
    elif file := named or release.accelerate_default:
        yield AccelerateFile(command.launch, file, takes_new_keys=named is not None)


def _launcher_options(command: TrlCommand, keys: list[str]) -> Iterator[Layer]:
    if command.call and keys:
        yield (AccelerateOptions if command.launcher == "accelerate" else LauncherOptions)(
            command.launch, command.call, keys
        )


def _unseen(command: TrlCommand, release: TrlRelease, given: FlagsOverFile) -> Iterator[Layer]:
    if command.recipe and not command.recipe.readable:
        yield _Unseen(f"in {command.recipe.name}")
    takes_settings = (
        release.program.is_stock or command.recipe or any(key in release.fields for key in given.given.values)
    )
    if command.script is None and not takes_settings:
        yield _Unseen(f"set by {command.target}, which wasn't found")


def _script(command: TrlCommand, release: TrlRelease, given: FlagsOverFile) -> Iterator[Layer]:
    if forced := release.forced:
        reason = f"{release.title}'s script sets {{}} itself, whatever it is told. Change it in that script."
        yield Defaults(forced)
        yield _Refusing(lambda key: reason.format(key) if key in forced else None)
    if command.script and command.script_path:
        written = command.script.config
        # Where the script makes its config, even an argument that rltui doesn't know of may be passed on.
        keys = {*release.program.flags.by_key, *(given.given.values if written.is_made_here else ())}
        yield PythonCall(command.launch, command.script_path, written, release.config_defaults, given, keys)
        if written.opaque:
            yield _Unseen("set by the script")


def _why_there_is_no_place(command: TrlCommand, release: TrlRelease, key: str) -> str | None:
    is_inline = key.startswith(PREFIX) and command.recipe and isinstance(command.recipe.data.get("deepspeed"), dict)
    if key.startswith((PREFIX, DEEPSPEED_SECTION)) and not is_inline:
        return f"The launch names no readable file that could hold {key}."
    is_dropped = release.launcher == "trl" and not release.forwards_options and key not in release.program.arguments
    if is_dropped and key in LAUNCHER_KEYS:
        return f"In {release.label} `trl {command.target}` ignores {key}. Use `accelerate launch`."
    return None


@dataclass(frozen=True)
class _Refusing(Layer):
    """Stops an edit that no stronger layer has claimed, where `reason` gives one."""

    reason: Callable[[str], str | None]

    def over(self, below: Config) -> Config:
        return below

    def change(self, key: str, value: object) -> Launch | None:
        if reason := self.reason(key):
            raise InputError(reason)
        return None


@dataclass(frozen=True)
class _Unseen(Layer):
    """Something that couldn't be read may set the keys that decide a plan."""

    where: str

    def over(self, below: Config) -> Config:
        unset = (key for key in _DECIDING if key in below and key not in below.origins)
        return Defaults(dict.fromkeys(unset, Unknown(self.where))).over(below)


@dataclass(frozen=True)
class _PostInit(Layer):
    """What the config's `__post_init__` works out. While a release has two names for a key, the old one is copied."""

    release: TrlRelease
    given: FlagsOverFile

    @property
    def _aliases(self) -> Mapping[str, str]:
        known = self.release.defaults
        # warmup_ratio and warmup_steps stood side by side for years, with different meanings.
        return {
            old: new for old, new in KEYS.renamed.items() if old in known and new in known and old != "warmup_ratio"
        }

    def over(self, below: Config) -> Config:
        values = dict(below.values)
        for old, new in self._aliases.items():
            if old in below.origins and values[old] is not None and new not in below.origins:
                values[new] = values[old]
        if values.get("bf16", False) is None:
            values["bf16"] = not values.get("fp16")
        if values.get("activation_checkpointing") is not None:
            values["gradient_checkpointing"] = values["activation_checkpointing"]
        elif values.get("gradient_checkpointing", False) is None:
            values["gradient_checkpointing"] = "checkpoints_by_default" in self.release.traits
        return Config(values, below.origins)

    def change(self, key: str, value: object) -> Launch | None:
        """Under the name that the user wrote."""
        others = (name for pair in self._aliases.items() if key in pair for name in pair)
        if key in self.given.given or key in self.release.forced:
            return None
        return next(filter(None, (self.given.change(name, value) for name in others)), None)
