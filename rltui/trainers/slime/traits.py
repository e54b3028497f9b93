"""The lines of source that tell which rules a release enforces."""

from __future__ import annotations

from rltui.trainers.kit.traits import Marker

ARGUMENTS = "utils/arguments.py"
_BACKEND = "backends/megatron_utils"

_VALIDATED = {
    "steps-set-update": r"args\.n_samples_per_prompt // args\.num_steps_per_rollout",
    "whole-updates": r"assert args\.rollout_batch_size \* args\.n_samples_per_prompt % args\.global_batch_size == 0",
    "colocate-overrides": r"if args\.rollout_num_gpus != args\.actor_num_gpus_per_node \* args\.actor_num_nodes",
    "needs-budget": r"assert args\.max_tokens_per_gpu is not None",
    "oversamples": r"assert args\.over_sampling_batch_size >= args\.rollout_batch_size",
    "needs-length": r"assert args\.num_rollout is not None",
    "one-kl": r"assert not args\.kl_coef != 0 and args\.kl_loss_coef != 0",
    "needs-reference": r"if not os\.path\.exists\(args\.ref_load\)",
    "needs-folder": r"assert args\.save is not None",
    "needs-evaluation": r"assert args\.eval_(?:datasets|prompt_data)",
    "normalizes": r"assert args\.normalize_advantages",
    "one-correction": r"assert not args\.use_tis",
    "prompt-within-context": r"args\.rollout_max_prompt_len <= args\.rollout_max_context_len - 1",
    "positive-temperature": r"if args\.rollout_temperature <= 0: raise",
}
_ELSEWHERE = {
    "megatron-batch": (f"{_BACKEND}/initialize.py", "init", r"init_num_microbatches_calculator\(args\.rank"),
    "ignores-unknown": (f"{_BACKEND}/arguments.py", "megatron_parse_args", r"ignore_unknown_args=True"),
    "critic-apart": ("ray/placement_group.py", "create_placement_groups", r"num_gpus \+= args\.critic_num_nodes"),
    "places-engines": ("ray/placement_group.py", "create_placement_groups", r"\+ args\.rollout_num_gpus"),
    "dp-needs-attention": (
        "backends/sglang_utils/arguments.py",
        "validate_args",
        r"assert args\.sglang_enable_dp_attention",
    ),
    "one-softmax": ("utils/ppo_utils.py", "calculate_log_probs_and_entropy", r"with_entropy_grad"),
}


def markers(package: str) -> dict[str, Marker]:
    own = f"{package}/{ARGUMENTS}"
    either = (f"{package}/{_BACKEND}/arguments.py", own)
    return {
        **{name: Marker((own,), f"{package}_validate_args", pattern) for name, pattern in _VALIDATED.items()},
        **{name: Marker((f"{package}/{path}",), *rest) for name, (path, *rest) in _ELSEWHERE.items()},
        "ends-need-stages": Marker(either, "validate_args", r"assert args\.decoder_first_pipeline_num_layers is None"),
        "compares-config": Marker(either, "hf_validate_args", r"num_hidden_layers, num_layers"),
        "async-apart": Marker(("train_async.py",), "train", r"assert not args\.colocate"),
    }
