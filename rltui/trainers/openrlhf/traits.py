"""The lines of OpenRLHF's source that its rules and memory behaviour come from."""

from __future__ import annotations

import re
from pathlib import Path

from rltui.trainers.kit.keys import Keys
from rltui.trainers.kit.traits import Marker, ReadSource, find_traits

KEYS = Keys(Path(__file__).parent)
RAY_ENTRY = "openrlhf/cli/train_ppo_ray.py"

_CLI = (RAY_ENTRY,)
_STRATEGY = ("openrlhf/utils/deepspeed/deepspeed.py", "openrlhf/utils/deepspeed.py")
_OFFLOAD = ("openrlhf/utils/deepspeed/deepspeed_utils.py",)
_ACTOR = ("openrlhf/trainer/ray/ppo_actor.py", "openrlhf/trainer/ppo_trainer.py")
_LAUNCHER = ("openrlhf/trainer/ray/launcher.py",)
_ENGINE = ("openrlhf/trainer/ray/vllm_engine.py",)
_BUFFER = ("openrlhf/trainer/ppo_utils/replay_buffer.py",)
_MODEL = ("openrlhf/models/actor.py",)
_PENALTY = ("openrlhf/trainer/ppo_utils/length_penalty.py", "openrlhf/trainer/ppo_utils/experience_maker.py")

_RULE_MARKERS = {
    "entry": Marker(_CLI, "train", r"def train\(args\)"),
    "deepspeed-batch": Marker(_STRATEGY, "get_ds_train_config", r"ds_config\['train_batch_size'\] = "),
    "drops-partial": Marker(_ACTOR, "ppo_train", r"drop_last=True"),
    "pretrain-doubles": Marker(_STRATEGY, "get_ds_train_config", r"train_batch_size \*= 2"),
    "ring": Marker(_STRATEGY, "setup_ring_attn", r"substitute_hf_flash_attn"),
    "placement": Marker(_LAUNCHER, "_initiate_actors", r"placement_group_bundle_index="),
    "engine": Marker(_ENGINE, "create_vllm_engines", r"def create_vllm_engines"),
    "prompts-per-rank": Marker((_ACTOR[0],), "prepare_datasets", r"rollout_batch_size // \(?strategy\.world_size"),
    "power-of-two": Marker(_CLI, "_validate_args", r"actor_world_size & \(actor_world_size - 1\)"),
    "prompts-by-gpus": Marker(_CLI, "_validate_args", r"rollout_batch_size % \(?actor_world_size\)? == 0"),
    "ring-groups-count": Marker(_CLI, "_validate_args", r"actor_world_size = [\w*]+ // ring_attn_size"),
    "critic-divides": Marker(_CLI, "_validate_args", r"% critic_world_size == 0"),
    "engines-fewer": Marker(_CLI, "_validate_args", r"actor_world_size >= vllm_num_engines"),
    "engines-divide": Marker(_CLI, "_validate_args", r"actor_world_size % vllm_num_engines == 0"),
    "engines-multiply": Marker(_CLI, "_validate_args", r"vllm_num_engines % actor_world_size == 0"),
    "engines-compared": Marker(_CLI, "_validate_args", r"if vllm_num_engines > 0:"),
    "zero3-needs-vllm": Marker(_CLI, "_validate_args", r"zero_stage != 3 or vllm_num_engines > 0"),
    "single-controller": Marker(_CLI, "train", r"ppo_trainer\.fit\.remote"),
    "optional-ref": Marker(_CLI, "train", r"if init_kl_coef (?:==|<=|>) 0:"),
    "ref-alike": Marker(_CLI, "train", r"actor_num_nodes == ref_num_nodes"),
    "ref-alike-if-used": Marker(_CLI, "train", r"if init_kl_coef > 0: assert actor_num_nodes == ref_num_nodes"),
    "reward-alike": Marker(_CLI, "train", r"critic_num_nodes == reward_num_nodes"),
    "engines-fill": Marker(_CLI, "train", r"== vllm_num_engines \* vllm_tensor_parallel_size"),
    "share-reset": Marker(_CLI, "train", r"vllm_gpu_memory_utilization = 0\.4"),
    "enough-batches": Marker(_CLI, "__main__", r"rollout_batch_size // micro_rollout_batch_size >="),
    "deals-batches": Marker(_LAUNCHER, "async_run_method_batch", r"total_length (?:>=|<) effective_actors"),
    "token-batches": Marker(_BUFFER, "setup_dynamic_batch", r"def setup_dynamic_batch"),
    "needs-groups": Marker(_CLI, "__main__", r"'rloo'[^:]*: assert n_samples_per_prompt > 1"),
    "dr-grpo-needs-groups": Marker(_CLI, "__main__", r"'dr_grpo'\]: assert n_samples_per_prompt > 1"),
    "one-reward-model": Marker(_CLI, "train", r"len\(reward_pretrains\) == 1"),
    "packing-needs-vllm": Marker(_CLI, "__main__", r"assert vllm_num_engines > 0"),
    "packing-no-pretrain": Marker(_CLI, "__main__", r"assert not pretrain_data"),
    "eval-needs-remote": Marker(_CLI, "__main__", r"if eval_dataset: assert remote_rm_url"),
    "async-no-sleep": Marker(_CLI, "__main__", r"assert not vllm_enable_sleep"),
    "filtering": Marker(_CLI, "__main__", r"if dynamic_filtering: assert"),
    "partial-needs-async": Marker(_CLI, "__main__", r"if partial_rollout: assert async_train"),
    "oversampling": Marker(_CLI, "__main__", r"vllm_generate_batch_size > rollout_batch_size: assert"),
    "vision": Marker(_CLI, "__main__", r"if max_images_per_prompt > 0: assert"),
    "tp-needs-bf16": Marker(_STRATEGY, "__init__", r"assert (?:bf16|self\.param_dtype == 'bf16')"),
    "sleep-needs-zero3": Marker(_OFFLOAD, "offload_deepspeed_states", r"if zero_stage != 3: raise"),
    "overlong-buffer": Marker(_PENALTY, "apply_overlong_penalty", r"assert \w+ >= overlong_buffer_len"),
    "mean-per-update": Marker(_ACTOR, "ppo_train", r"iter_grad_accum_global_norm"),
    "one-length": Marker(("openrlhf/utils/agent.py",), "execute", r"max_length - effective_params\.max_tokens"),
}
# No rule reads these.
WORKLOAD_MARKERS = {
    "sleep-frees-gradients": Marker(_OFFLOAD, "offload_deepspeed_states", r"OffloadStateTypeEnum\.lp_grads"),
    "wakes-weights-first": Marker((_ACTOR[1],), "broadcast_to_vllm", r"tags=\['weights'\]"),
    "fp32-gradients": Marker(
        (*_OFFLOAD, "openrlhf/utils/deepspeed_utils.py"), "get_train_ds_config", r"if grad_accum_dtype else 'fp32'"
    ),
    "fp32-logits": Marker(_MODEL, "forward", r"output\['logits'\]\.to\(torch\.float32"),
    "entropy-if-set": Marker(_ACTOR, "training_step", r"return_entropy=entropy_loss_coef is not None"),
    "last-batch-kept": Marker(
        ("openrlhf/trainer/ppo_utils/samples_generator.py",), "_generate_vllm", r"target_num_prompts = len\(prompts\)"
    ),
}
MARKERS = _RULE_MARKERS | WORKLOAD_MARKERS

_ARGUMENT = re.compile(r"(?:self\.)?(?:strategy\.)?args\.([\w.]+)")


def read_traits(read: ReadSource, entry: str = RAY_ENTRY) -> dict[str, str]:
    """`entry` stands in for the stock entry script. Flags are matched by their flat names, without `args.`."""

    def with_flat_names(path: str) -> str:
        source = read(entry if path == RAY_ENTRY else path) or ""
        return _ARGUMENT.sub(lambda match: KEYS.name_of(match[1]), source)

    return find_traits(MARKERS, with_flat_names)
