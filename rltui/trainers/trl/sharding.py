"""How DeepSpeed or FSDP is set up, from whichever of their several configs wins."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from rltui.findings import Finding, Fix, Severity
from rltui.trainers.checks import if_known
from rltui.trainers.config import Config, UnusableValueError
from rltui.trainers.trainer import Job
from rltui.trainers.trl.groups import ACCUMULATION, MICRO
from rltui.trainers.trl.processes import distributed_type, processes
from rltui.trainers.trl.release import release_of
from rltui.workload.roles import Sharding

ZERO = "deepspeed.zero_optimization"
_STAGES: dict[int, Sharding] = {0: "ddp", 1: "zero1", 2: "zero2", 3: "zero3"}
_OFF_THE_GPU = ("cpu", "nvme")
_SAME_AS_TRAINER = {
    "deepspeed.train_micro_batch_size_per_gpu": MICRO,
    "deepspeed.gradient_accumulation_steps": ACCUMULATION,
    "deepspeed_config.gradient_accumulation_steps": ACCUMULATION,
    "deepspeed.gradient_clipping": "max_grad_norm",
    "deepspeed.optimizer.params.lr": "learning_rate",
    "deepspeed.optimizer.params.weight_decay": "weight_decay",
    "deepspeed.bf16.enabled": "bf16",
}


@dataclass(frozen=True)
class Layout:
    sharding: Sharding = "ddp"
    deepspeed: bool = False
    offloads_optimizer: bool = False
    offloads_weights: bool = False
    keeps_gathered: bool = False
    stage_key: str | None = None
    optimizer_key: str | None = None
    weights_key: str | None = None

    @property
    def shards_weights(self) -> bool:
        return self.sharding in ("zero3", "fsdp", "fsdp2")


def layout_of(job: Job) -> Layout:
    config = job.config
    if config.get("deepspeed") or (distributed_type(job) == "DEEPSPEED" and config.get("deepspeed_config_file")):
        keys = (f"{ZERO}.stage", f"{ZERO}.offload_optimizer.device", f"{ZERO}.offload_param.device")
        if config.get(keys[0]) != "auto":
            return _zero(config, config.integer(keys[0], 0), *keys)
    if distributed_type(job) == "DEEPSPEED":
        keys = ("zero_stage", "offload_optimizer_device", "offload_param_device")
        return _zero(config, config.integer("zero_stage", 2), *keys)
    if distributed_type(job) == "FSDP" or config.get("fsdp"):
        return _fsdp(job)
    config.get("zero_stage")  # Unknown when accelerate's file couldn't be read.
    return Layout()


def _zero(config: Config, stage: int, stage_key: str, optimizer_key: str, weights_key: str) -> Layout:
    if stage not in _STAGES:
        raise UnusableValueError(stage_key)
    return Layout(
        _STAGES[stage],
        deepspeed=True,
        offloads_optimizer=stage > 0 and config.get(optimizer_key) in _OFF_THE_GPU,
        offloads_weights=stage == 3 and config.get(weights_key) in _OFF_THE_GPU,
        stage_key=stage_key,
        optimizer_key=optimizer_key,
        weights_key=weights_key,
    )


def _fsdp(job: Job) -> Layout:
    config = job.config
    options = config.get("fsdp_config")
    options = options if isinstance(options, dict) else {}
    written = (config.get(key, "") for key in ("fsdp", "fsdp_sharding_strategy", "fsdp_reshard_after_forward"))
    strategy = " ".join(map(str, written)).lower()
    if "no_shard" in strategy:
        return Layout()
    offloads = config.flag("fsdp_offload_params") or "offload" in strategy or bool(options.get("cpu_offload"))
    return Layout(
        "fsdp2" if config.get("fsdp_version", options.get("version")) in (2, "2") else "fsdp",
        offloads_optimizer=offloads,
        offloads_weights=offloads,
        keeps_gathered="shard_grad_op" in strategy or config.get("fsdp_reshard_after_forward") is False,
    )


def freeing_deepspeed(config: Config, changed: Collection[str]) -> dict[str, object]:
    """The batch sizes that DeepSpeed's config pins, set to `auto` so that they follow the changed keys."""
    if {MICRO, ACCUMULATION, "num_processes", "nproc_per_node", "num_gpus"}.isdisjoint(changed):
        return {}
    pinned = ["deepspeed.train_batch_size", *(key for key, own in _SAME_AS_TRAINER.items() if own in changed)]
    return {key: "auto" for key in pinned if isinstance(config.values.get(key), int)}


def with_deepspeed_following(config: Config, finding: Finding) -> Finding:
    fixes = tuple(replace(fix, set={**fix.set, **freeing_deepspeed(config, fix.set)}) for fix in finding.fixes)
    return replace(finding, fixes=fixes) if fixes else finding


def deepspeed_agrees_with_trainer(job: Job) -> Iterator[Finding]:
    config = job.config
    if not layout_of(job).deepspeed:
        return
    expected = {key: (own, config.values.get(own)) for key, own in _SAME_AS_TRAINER.items()}
    total = if_known(lambda: processes(job).total * config.size(MICRO) * config.size(ACCUMULATION))
    expected["deepspeed.train_batch_size"] = ("GPUs x micro-batch x accumulation", total)
    # PPO's own loop never reaches the Trainer's comparison.
    compared = not release_of(job).has("episodes") and not config.flag("auto_find_batch_size")
    for key, (own, value) in expected.items():
        theirs = config.values.get(key)
        if isinstance(theirs, int | float) and isinstance(value, int | float) and theirs != value:
            from_json = key.startswith("deepspeed.")
            if not from_json and (config.get("deepspeed") or config.get("deepspeed_config_file")):
                continue
            severity: Severity = "error" if compared and from_json and not processes(job).assumed else "warning"
            outcome = "transformers refuses a mismatch once the model is loaded." if compared else "The two disagree."
            yield Finding(
                f"deepspeed-mismatch-{key.partition('.')[2]}",
                severity,
                "config" if own not in (MICRO, ACCUMULATION) and "batch" not in key else "batch-split",
                f"DeepSpeed's {key.partition('.')[2]} is {theirs}, not {value}",
                f"The trainer's {own} is {value}. {outcome}",
                (key, *((own,) if own in config else (MICRO, ACCUMULATION))),
                fixes=(Fix(f"{key} {theirs} → auto", set={key: "auto"}),),
                sources=(
                    "transformers: integrations/deepspeed.py, trainer_config_process and trainer_config_finalize",
                ),
            )


def deepspeed_file_stands_alone(job: Job) -> Iterator[Finding]:
    config = job.config

    def in_yaml(key: str) -> bool:
        return key in config.origins and config.origins[key].word is None

    if distributed_type(job) != "DEEPSPEED" or not config.get("deepspeed_config_file"):
        return
    also = ("mixed_precision", "zero_stage", "offload_optimizer_device", "offload_param_device")
    keys = tuple(filter(in_yaml, (*also, "deepspeed_config.gradient_accumulation_steps")))
    if keys:
        yield Finding(
            "deepspeed-set-twice",
            "error",
            "config",
            f"accelerate's YAML sets {keys[0]} beside a DeepSpeed file",
            "With deepspeed_config_file, accelerate refuses settings that belong in that file.",
            (*keys, "deepspeed_config_file"),
            fixes=(Fix(f"Remove {', '.join(keys)} from accelerate's YAML", unset=keys),),
            sources=("accelerate: utils/dataclasses.py, DeepSpeedPlugin._deepspeed_config_checks",),
        )
