"""Settings that TRL or transformers refuses, alone or together."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial

from rltui.findings import Effect, Severity
from rltui.trainers.checks import change, if_known
from rltui.trainers.config import Config
from rltui.trainers.kit.grouped.step import ACCUMULATION, GENERATION_BATCH, GENERATION_STEPS, GROUP, MICRO
from rltui.trainers.kit.problems import Problem
from rltui.trainers.trl.layout import Trl

_CORRECTION = "vllm_importance_sampling_correction"
_CHOICES = {
    "eval_strategy": ("no", "steps", "epoch"),
    "logging_strategy": ("no", "steps", "epoch"),
    "save_strategy": ("no", "steps", "epoch", "best"),
    "vllm_mode": ("colocate", "server"),
}
_SIZES = (MICRO, ACCUMULATION, GROUP, GENERATION_BATCH, GENERATION_STEPS, "num_mini_batches", "rloo_k")


@dataclass(frozen=True)
class RefusedOptions:
    trait: str | None
    """None for a rule of transformers' TrainingArguments."""
    holds: Callable[[Trl], object]
    title: str
    cause: str
    cure: Mapping[str, object]
    effect: Effect = "none"


def _corrected(config: Config) -> bool:
    return config.flag("use_vllm") and config.flag(_CORRECTION)


_REFUSALS = (
    RefusedOptions(
        None,
        lambda layout: layout.config.flag("bf16") and layout.config.flag("fp16"),
        "bf16 and fp16 are both on",
        "Training runs in one of them.",
        {"fp16": False},
    ),
    RefusedOptions(
        None,
        lambda layout: (
            layout.config.flag("load_best_model_at_end")
            and layout.config.text("save_strategy") not in ("best", layout.config.text("eval_strategy"))
        ),
        "load_best_model_at_end needs saving and evaluation in step",
        "eval_strategy and save_strategy must be the same.",
        {"load_best_model_at_end": False},
    ),
    RefusedOptions(
        "refuses_idle_reference_sync",
        lambda layout: (
            layout.config.flag("sync_ref_model")
            and (layout.config.number("beta") == 0 or layout.config.flag("use_peft"))
        ),
        "sync_ref_model is on, but there is no reference model",
        "None is loaded with beta 0 or with LoRA.",
        {"sync_ref_model": False},
    ),
    RefusedOptions(
        "refuses_batch_search",
        lambda layout: layout.config.flag("auto_find_batch_size"),
        "auto_find_batch_size isn't supported",
        "A smaller batch would split the groups.",
        {"auto_find_batch_size": False},
    ),
    RefusedOptions(
        "refuses_liger_delta",
        lambda layout: layout.fuses_loss and layout.config.get("delta") is not None,
        "Liger's loss has no two-sided clipping",
        "delta can't be used with it.",
        {"delta": None},
        "experiment",
    ),
    RefusedOptions(
        "refuses_liger_entropy_mask",
        lambda layout: layout.fuses_loss and layout.config.number("top_entropy_quantile") < 1,
        "Liger's loss can't mask tokens by entropy",
        "top_entropy_quantile must be 1 with it.",
        {"top_entropy_quantile": 1.0},
        "experiment",
    ),
    RefusedOptions(
        "refuses_unbounded_top_p",
        lambda layout: (
            _corrected(layout.config)
            and layout.config.number("top_k") == 0
            and (layout.config.number("top_p") < 1 or layout.config.number("min_p", 0) > 0)
        ),
        "top_p or min_p needs a top_k with vLLM",
        "The importance-sampling correction replays vLLM's candidate set, which top_k bounds.",
        {"top_k": 100},
        "experiment",
    ),
    RefusedOptions(
        "refuses_penalized_ratio",
        lambda layout: _corrected(layout.config) and layout.config.number("repetition_penalty") != 1,
        "repetition_penalty would bias the importance ratios",
        "vLLM applies it to the log-probs that it returns, and the trainer doesn't.",
        {"repetition_penalty": 1.0},
        "experiment",
    ),
)


def settings_go_together(layout: Trl) -> Iterator[Problem]:
    release = layout.release
    for refusal in _REFUSALS:
        holds = if_known(partial(refusal.holds, layout)) if refusal.trait is None or layout.has(refusal.trait) else None
        if holds:
            ((key, value),) = refusal.cure.items()
            fix = change(key, layout.config.values.get(key), value, refusal.effect)
            own = release.cite("trainer/{0}_config.py and {0}_trainer.py", refusal.trait)
            sources = own if refusal.trait else ("transformers: training_args.py, __post_init__",)
            name = f"refused-{key}"
            yield Problem(name, "", refusal.title, refusal.cause, (key,), [fix], category="config", sources=sources)


def choices_are_known(layout: Trl) -> Iterator[Problem]:
    for key, choices in _CHOICES.items():
        value = layout.config.values.get(key)
        if value in choices or not (layout.uses(key) and isinstance(value, str | bool)):
            continue
        if key != "vllm_mode" or layout.config.flag("use_vllm"):
            meant = ["no"] if value is False else get_close_matches(str(value).lower(), choices, 1)
            cause = "YAML reads a bare no as false. Quote it." if value is False else f"It takes {', '.join(choices)}."
            fixes = tuple(change(key, value, choice) for choice in meant)
            severity: Severity = "warning" if layout.release.outgrown and not meant else "error"  # It may be new.
            yield Problem(f"bad-{key}", "", f"{key} can't be {value!r}", cause, (key,), fixes, severity, "config")


def sizes_are_positive(layout: Trl) -> Iterator[Problem]:
    for key in filter(layout.uses, _SIZES):
        value = layout.config.values.get(key)
        if isinstance(value, int) and value < 1:
            title, cause = f"{key} is {value}", "The batch is divided by it, so it must be at least 1."
            yield Problem(f"bad-{key}", "", title, cause, (key,))


def each_reward_has_a_weight(layout: Trl) -> Iterator[Problem]:
    weights, functions = layout.config.get("reward_weights"), layout.config.get("reward_funcs")
    if not (layout.uses("reward_weights") and isinstance(weights, list) and isinstance(functions, list)):
        return
    rewards = len(functions) + bool(layout.config.get("reward_model_name_or_path"))
    if len(weights) != rewards:
        fix = change("reward_weights", weights, [*weights, *[1.0] * rewards][:rewards], "experiment")
        yield Problem(
            "reward-weights",
            "",
            f"{len(weights)} reward_weights for {rewards} rewards",
            "The trainer wants one weight for each reward that the script gives it.",
            ("reward_weights", "reward_funcs"),
            [fix],
            "error" if layout.release.program.is_stock else "warning",
            "config",
            layout.release.cite("trainer/{}_trainer.py, __init__"),
        )


def release_has_algorithm(layout: Trl) -> Iterator[Problem]:
    release = layout.release
    if release.lacks_algorithm:
        title = f"{release.label} has no {release.algorithm.upper()} trainer"
        cause = "It was removed. The plan follows the last release that had it."
        sources = release.cite("experimental/{0}/{0}_trainer.py", "episodes")
        yield Problem("trainer-removed", "", title, cause, (), category="dependency", sources=sources)


RULES = (
    release_has_algorithm,
    settings_go_together,
    choices_are_known,
    sizes_are_positive,
    each_reward_has_a_weight,
)
