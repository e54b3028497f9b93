"""What ZeRO's stages shard, and how DeepSpeed's config must agree with transformers' Trainer."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from rltui.findings import Fix
from rltui.trainers.checks import if_known
from rltui.trainers.config import Config
from rltui.trainers.kit.problems import Problem
from rltui.trainers.kit.processes import COUNTS, Processes
from rltui.trainers.trainer import NotModelledError
from rltui.workload.roles import Sharding

STAGES: Mapping[object, Sharding] = {0: "ddp", 1: "zero1", 2: "zero2", 3: "zero3"}

_MICRO, _ACCUMULATION = "per_device_train_batch_size", "gradient_accumulation_steps"
_WHOLE_BATCH = "deepspeed.train_batch_size"
_SIZING = {_MICRO, _ACCUMULATION, *(count for count, _ in COUNTS.values())}
_SAME_AS_TRAINER = {
    "deepspeed.train_micro_batch_size_per_gpu": _MICRO,
    "deepspeed.gradient_accumulation_steps": _ACCUMULATION,
    "deepspeed_config.gradient_accumulation_steps": _ACCUMULATION,
    "deepspeed.gradient_clipping": "max_grad_norm",
    "deepspeed.optimizer.params.lr": "learning_rate",
    "deepspeed.optimizer.params.weight_decay": "weight_decay",
    "deepspeed.bf16.enabled": "bf16",
}


def sharding_at(stage: object) -> Sharding:
    if not isinstance(stage, int) or stage not in STAGES:
        raise NotModelledError("DeepSpeed has no such ZeRO stage")
    return STAGES[stage]


def frozen_sharding(trained: Sharding) -> Sharding:
    """A model without an optimizer is sharded only where weights are. Below stage 3 it runs at stage 0."""
    return trained if trained in ("zero3", "fsdp", "fsdp2") else "ddp"


def sizes_freed(config: Config, changed: Collection[str]) -> dict[str, object]:
    """The batch sizes that DeepSpeed's config pins, set to `auto` so that they follow the changed keys."""
    if _SIZING.isdisjoint(changed):
        return {}
    pinned = [_WHOLE_BATCH, *(key for key, own in _SAME_AS_TRAINER.items() if own in changed)]
    return {key: "auto" for key in pinned if isinstance(config.values.get(key), int)}


def agrees_with_trainer(config: Config, processes: Processes | None, is_compared: bool) -> Iterator[Problem]:
    """`is_compared` is false for a training loop that never reaches the Trainer's own comparison."""
    expected = {key: (own, config.values.get(own)) for key, own in _SAME_AS_TRAINER.items()}
    if processes:
        total = if_known(lambda: processes.total * config.size(_MICRO) * config.size(_ACCUMULATION))
        expected[_WHOLE_BATCH] = ("GPUs x micro-batch x accumulation", total)
    for key, (own, value) in expected.items():
        theirs = config.values.get(key)
        if not (isinstance(theirs, int | float) and isinstance(value, int | float)) or theirs == value:
            continue
        section, _, name = key.partition(".")
        if section != "deepspeed" and (config.get("deepspeed") or config.get("deepspeed_config_file")):
            continue
        is_refused = is_compared and section == "deepspeed" and not (processes and processes.assumed)
        outcome = "transformers refuses a mismatch once the model is loaded." if is_compared else "The two disagree."
        yield Problem(
            f"deepspeed-mismatch-{name}",
            "",
            f"DeepSpeed's {name} is {theirs}, not {value}",
            f"The trainer's {own} is {value}. {outcome}",
            (key, *((own,) if own in config else (_MICRO, _ACCUMULATION))),
            [Fix(f"{key} {theirs} → auto", set={key: "auto"})],
            "error" if is_refused else "warning",
            "batch-split" if own in _SIZING or key == _WHOLE_BATCH else "config",
            ("transformers: integrations/deepspeed.py, trainer_config_process and trainer_config_finalize",),
        )
