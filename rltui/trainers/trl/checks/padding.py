"""transformers' `padding_side='right'` refusal, which the log-prob pass trips although its padding is right."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.findings import Fix, Severity
from rltui.trainers.checks import change
from rltui.trainers.kit.problems import Problem
from rltui.trainers.source import Version, parse_version
from rltui.trainers.trl.steps import Groups

FIXED_IN: Version = (4, 53, 0)
# The first release in which each architecture's `_update_causal_mask` has the check, of those that run GRPO.
_CHECKED_FROM: dict[str, Version] = {
    **dict.fromkeys(("qwen2", "qwen2_5_vl"), (4, 49, 0)),
    **dict.fromkeys(("qwen3", "qwen3_moe"), (4, 51, 0)),
    **dict.fromkeys(("mistral", "mixtral", "phi3", "starcoder2", "qwen2_vl"), (4, 48, 0)),
}


def log_probs_survive_right_padding(layout: Groups) -> Iterator[Problem]:
    release = layout.release
    if layout.has("log_probs_without_cache") or not layout.has("repeats_prompts"):
        return
    if layout.attention != "flash_attention_2" or layout.checkpoints_activations:
        return
    cache_on = True if layout.init_option("use_cache") else layout.script.cache_on
    model = layout.actor
    first, installed = _CHECKED_FROM.get(model.model_type), parse_version(layout.job.versions.get("transformers"))
    # A lone completion is never padded.
    if cache_on is False or first is None or layout.generated_at_once < 2 * layout.processes.total:
        return
    if installed is None or not first <= installed < FIXED_IN:
        return
    severity: Severity = "error" if cache_on else "warning"
    fixes = [Fix("Install a transformers without the check", command=f"pip install {_good_release(layout, first)}")]
    if layout.script.attention == "setting":
        fixes.insert(0, change("attn_implementation", "flash_attention_2", "sdpa"))
    if "gradient_checkpointing" not in release.forced:
        fixes.append(Fix("Turn on gradient checkpointing, which turns the cache off", {"gradient_checkpointing": True}))
    fixes.append(Fix("Pass use_cache=False to the model in _get_per_token_logps"))
    yield Problem(
        "padding-side",
        "",
        f"transformers {layout.job.versions['transformers']} will refuse the padded completions",
        f"With flash_attention_2 and the KV cache on, its {model.model_type} model raises \"padding_side='right'\" in "
        "the log-prob pass. Completions are rightly padded there, so changing the tokenizer doesn't help.",
        ("attn_implementation", "gradient_checkpointing"),
        fixes,
        severity,
        "dependency",
        sources=(
            f"transformers {first[0]}.{first[1]} to 4.52: modeling_{model.model_type}.py, _update_causal_mask",
            *release.cite("trainer/{}_trainer.py, _get_per_token_logps"),
        ),
    )


RULES = (log_probs_survive_right_padding,)


def _good_release(layout: Groups, first: Version) -> str:
    pinned_is_good = layout.release.title == "X-R1" and first == (4, 49, 0)
    return "transformers==4.48.2" if pinned_is_good else "'transformers>=4.53,<4.54'"
