"""Settings that TRL or transformers refuses, alone or together."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial

from rltui.findings import Effect, Finding, Fix, Severity
from rltui.trainers.checks import change, if_known
from rltui.trainers.config import Config
from rltui.trainers.trainer import Job
from rltui.trainers.trl.groups import ACCUMULATION, GENERATION_BATCH, GENERATION_STEPS, GROUP, MICRO
from rltui.trainers.trl.models import fuses_loss
from rltui.trainers.trl.processes import on_cpu, processes, visible_gpus
from rltui.trainers.trl.release import release_of

_CORRECTION = "vllm_importance_sampling_correction"
_CHOICES = {
    "eval_strategy": ("no", "steps", "epoch"),
    "logging_strategy": ("no", "steps", "epoch"),
    "save_strategy": ("no", "steps", "epoch", "best"),
    "vllm_mode": ("colocate", "server"),
}
_SIZES = (MICRO, ACCUMULATION, GROUP, GENERATION_BATCH, GENERATION_STEPS, "num_mini_batches", "rloo_k")


@dataclass(frozen=True)
class Refusal:
    trait: str | None
    """None for a rule of transformers' TrainingArguments."""
    holds: Callable[[Job], object]
    title: str
    cause: str
    remedy: Mapping[str, object]
    effect: Effect = "none"


def _corrected(config: Config) -> bool:
    return config.flag("use_vllm") and config.flag(_CORRECTION)


_REFUSALS = (
    Refusal(
        None,
        lambda job: job.config.flag("bf16") and job.config.flag("fp16"),
        "bf16 and fp16 are both on",
        "Training runs in one of them.",
        {"fp16": False},
    ),
    Refusal(
        None,
        lambda job: (
            job.config.flag("load_best_model_at_end")
            and job.config.text("save_strategy") not in ("best", job.config.text("eval_strategy"))
        ),
        "load_best_model_at_end needs saving and evaluation in step",
        "eval_strategy and save_strategy must be the same.",
        {"load_best_model_at_end": False},
    ),
    Refusal(
        "refuses_idle_reference_sync",
        lambda job: (
            job.config.flag("sync_ref_model") and (job.config.number("beta") == 0 or job.config.flag("use_peft"))
        ),
        "sync_ref_model is on, but there is no reference model",
        "None is loaded with beta 0 or with LoRA.",
        {"sync_ref_model": False},
    ),
    Refusal(
        "refuses_batch_search",
        lambda job: job.config.flag("auto_find_batch_size"),
        "auto_find_batch_size isn't supported",
        "A smaller batch would split the groups.",
        {"auto_find_batch_size": False},
    ),
    Refusal(
        "refuses_liger_delta",
        lambda job: fuses_loss(job) and job.config.get("delta") is not None,
        "Liger's loss has no two-sided clipping",
        "delta can't be used with it.",
        {"delta": None},
        "experiment",
    ),
    Refusal(
        "refuses_liger_entropy_mask",
        lambda job: fuses_loss(job) and job.config.number("top_entropy_quantile") < 1,
        "Liger's loss can't mask tokens by entropy",
        "top_entropy_quantile must be 1 with it.",
        {"top_entropy_quantile": 1.0},
        "experiment",
    ),
    Refusal(
        "refuses_unbounded_top_p",
        lambda job: (
            _corrected(job.config)
            and job.config.number("top_k") == 0
            and (job.config.number("top_p") < 1 or job.config.number("min_p", 0) > 0)
        ),
        "top_p or min_p needs a top_k with vLLM",
        "The importance-sampling correction replays vLLM's candidate set, which top_k bounds.",
        {"top_k": 100},
        "experiment",
    ),
    Refusal(
        "refuses_penalized_ratio",
        lambda job: _corrected(job.config) and job.config.number("repetition_penalty") != 1,
        "repetition_penalty would bias the importance ratios",
        "vLLM applies it to the log-probs that it returns, and the trainer doesn't.",
        {"repetition_penalty": 1.0},
        "experiment",
    ),
)


def settings_go_together(job: Job) -> Iterator[Finding]:
    release = release_of(job)
    for refusal in _REFUSALS:
        holds = if_known(partial(refusal.holds, job)) if refusal.trait is None or release.has(refusal.trait) else None
        if holds:
            ((key, value),) = refusal.remedy.items()
            fix = change(key, job.config.values.get(key), value, refusal.effect)
            own = release.cite("trainer/{0}_config.py and {0}_trainer.py", refusal.trait)
            sources = own if refusal.trait else ("transformers: training_args.py, __post_init__",)
            yield Finding(
                f"refused-{key}", "error", "config", refusal.title, refusal.cause, (key,), fixes=(fix,), sources=sources
            )


def choices_are_known(job: Job) -> Iterator[Finding]:
    for key, choices in _CHOICES.items():
        value = job.config.values.get(key)
        unused = key == "vllm_mode" and not job.config.flag("use_vllm")
        if release_of(job).uses(key) and isinstance(value, str | bool) and value not in choices and not unused:
            meant = ["no"] if value is False else get_close_matches(str(value).lower(), choices, 1)
            cause = "YAML reads a bare no as false. Quote it." if value is False else f"It takes {', '.join(choices)}."
            fixes = tuple(change(key, value, choice) for choice in meant)
            severity: Severity = "warning" if release_of(job).outgrown and not meant else "error"  # It may be new.
            yield Finding(f"bad-{key}", severity, "config", f"{key} can't be {value!r}", cause, (key,), fixes=fixes)


def sizes_are_positive(job: Job) -> Iterator[Finding]:
    for key in filter(release_of(job).uses, _SIZES):
        value = job.config.values.get(key)
        if isinstance(value, int) and value < 1:
            title, cause = f"{key} is {value}", "The batch is divided by it, so it must be at least 1."
            yield Finding(f"bad-{key}", "error", "batch-split", title, cause, (key,))


def each_reward_has_a_weight(job: Job) -> Iterator[Finding]:
    weights, functions = job.config.get("reward_weights"), job.config.get("reward_funcs")
    if not (release_of(job).uses("reward_weights") and isinstance(weights, list) and isinstance(functions, list)):
        return
    rewards = len(functions) + bool(job.config.get("reward_model_name_or_path"))
    if len(weights) != rewards:
        fix = change("reward_weights", weights, [*weights, *[1.0] * rewards][:rewards], "experiment")
        yield Finding(
            "reward-weights",
            "error" if release_of(job).known_script else "warning",
            "config",
            f"{len(weights)} reward_weights for {rewards} rewards",
            "The trainer wants one weight for each reward that the script gives it.",
            ("reward_weights", "reward_funcs"),
            fixes=(fix,),
            sources=release_of(job).cite("trainer/{}_trainer.py, __init__"),
        )


def one_process_has_one_gpu(job: Job) -> Iterator[Finding]:
    release = release_of(job)
    if release.launcher != "python" or on_cpu(job) or release.has("spare_gpu") or release.has("episodes"):
        return
    if processes(job).total == 1 and (gpus := visible_gpus(job)) > 1:
        way = "splits the model's layers among them" if release.has("spreads_model") else "falls back to DataParallel"
        yield Finding(
            "one-process-many-gpus",
            "warning",
            "hardware",
            f"One process sees {gpus} GPUs",
            f"Started with plain python, the trainer {way}, which is slow or fails. Use `accelerate launch`.",
            fixes=(
                Fix(
                    "Use one GPU",
                    env={
                        "CUDA_VISIBLE_DEVICES": str(job.hardware.gpus[0].index if job.hardware.gpus else 0),
                        "CUDA_DEVICE_ORDER": "PCI_BUS_ID",
                    },
                ),
            ),
            sources=("transformers: training_args.py, _setup_devices",),
        )


def release_has_algorithm(job: Job) -> Iterator[Finding]:
    release = release_of(job)
    if release.lacks_algorithm:
        title = f"{release.label} has no {release.algorithm.upper()} trainer"
        cause = "It was removed. The plan follows the last release that had it."
        sources = release.cite("experimental/{0}/{0}_trainer.py", "episodes")
        yield Finding("trainer-removed", "error", "dependency", title, cause, sources=sources)


REFUSAL_CHECKS = (
    release_has_algorithm,
    settings_go_together,
    choices_are_known,
    sizes_are_positive,
    each_reward_has_a_weight,
    one_process_has_one_gpu,
)
