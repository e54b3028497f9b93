"""Which models a job loads, how it loads them, and how long their sequences get."""

from __future__ import annotations

from rltui.trainers.config import UnusableValueError
from rltui.trainers.trainer import Job
from rltui.trainers.trl.release import release_of
from rltui.workload.model import ModelShape


def actor_key(job: Job) -> str:
    """The PPO and early RLOO scripts read only the tokenizer from `model_name_or_path`."""
    return "sft_model_path" if release_of(job).has("episodes") else "model_name_or_path"


def reward_key(job: Job) -> str:
    return "reward_model_path" if release_of(job).has("episodes") else "reward_model_name_or_path"


def shape_at(job: Job, key: str) -> ModelShape:
    if (shape := job.models.get(job.config.text(key))) is None:
        raise UnusableValueError(key)
    return shape


def actor_shape(job: Job) -> ModelShape:
    return shape_at(job, actor_key(job))


def response_key(job: Job) -> str:
    return "response_length" if release_of(job).has("episodes") else "max_completion_length"


def prompt_cap(job: Job) -> int | None:
    """None where prompts are never cut."""
    capped = release_of(job).uses("max_prompt_length") and job.config.get("max_prompt_length") is not None
    return job.config.size("max_prompt_length") if capped else None


def dtype_key(job: Job) -> str:
    return "dtype" if "dtype" in release_of(job).arguments else "torch_dtype"


def init_option(job: Job, *names: str) -> object:
    """From `model_init_kwargs`, which counts only when the trainer loads the model."""
    options = job.config.get("model_init_kwargs")
    if release_of(job).habits.loads_model or not isinstance(options, dict):
        return None
    return next((options[name] for name in names if name in options), None)


def requested_dtype(job: Job) -> str | None:
    habit = release_of(job).habits.dtype
    chosen = job.config.get(dtype_key(job)) or job.config.get("torch_dtype") if habit == "setting" else habit
    value = init_option(job, "dtype", "torch_dtype") or chosen
    return None if value is None else str(value)


def attention(job: Job) -> str | None:
    habit = release_of(job).habits.attention
    value = init_option(job, "attn_implementation") or (
        job.config.get("attn_implementation") if habit == "setting" else habit
    )
    return None if value is None else str(value)


def uses_lora(job: Job) -> bool:
    habit = release_of(job).habits.lora
    return job.config.flag("use_peft") if habit == "setting" else habit == "always"


def checkpoints_activations(job: Job) -> bool:
    release = release_of(job)
    if job.config.flag("fsdp_activation_checkpointing"):
        return True
    # PPO's own loop never turns it on.
    return not release.has("episodes") and job.config.flag("gradient_checkpointing")


def liger_key(job: Job) -> str | None:
    """The setting that makes GRPO's loss skip the full logits, in releases that need one."""
    release = release_of(job)
    if release.algorithm != "grpo" or release.has("fused_head"):
        return None
    return (
        "use_liger_loss" if release.has("liger_loss") else "use_liger_kernel" if release.has("liger_kernel") else None
    )


def fuses_loss(job: Job) -> bool:
    key = liger_key(job)
    return key is not None and job.config.flag(key)
