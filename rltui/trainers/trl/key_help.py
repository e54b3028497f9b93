"""One line on each main setting."""

from __future__ import annotations

from rltui.trainers.checks import if_known
from rltui.trainers.trainer import Job, KeyHelp
from rltui.trainers.trl.models import dtype_key, liger_key, uses_lora
from rltui.trainers.trl.processes import LAUNCHER_KEYS, processes
from rltui.trainers.trl.release import release_of
from rltui.trainers.trl.sharding import layout_of
from rltui.trainers.trl.vllm import placement

_STRATEGIES = ("no", "steps", "epoch")
_DTYPE = "The dtype that weights load in. Unsharded, Adam's moments follow it."
_DTYPES = ("auto", "bfloat16", "float16", "float32")
_ENGINE_LENGTH = "The longest prompt plus response in vLLM. Unset, it is the model's context."
_LIGER = "Computes the loss without holding the logits. Needs liger-kernel."
_HELP = (
    KeyHelp("per_device_train_batch_size", "Batch", "Samples in one forward and backward pass on one GPU."),
    KeyHelp("gradient_accumulation_steps", "Batch", "Passes whose gradients add up to one optimizer step."),
    KeyHelp("num_generations", "Batch", "Responses to each prompt, scored against each other."),
    KeyHelp("rloo_k", "Batch", "Responses to each prompt; each one's baseline is the mean of the others."),
    KeyHelp("generation_batch_size", "Batch", "Samples generated at once over all GPUs. Or set steps_per_generation."),
    KeyHelp("steps_per_generation", "Batch", "Passes that one generation feeds. Unset, it is the accumulation."),
    KeyHelp("num_iterations", "Batch", "How many times each generated sample is trained on."),
    KeyHelp("num_mini_batches", "Batch", "Parts that each GPU's samples are cut into in every epoch."),
    KeyHelp("num_ppo_epochs", "Batch", "How many times each step's samples are trained on."),
    KeyHelp("local_rollout_forward_batch_size", "Batch", "Samples generated and scored at once on one GPU."),
    KeyHelp("per_device_eval_batch_size", "Batch", "Samples generated at once on one GPU in evaluation."),
    KeyHelp("max_prompt_length", "Lengths", "Longer prompts lose their beginning."),
    KeyHelp("max_completion_length", "Lengths", "The most tokens generated for one response."),
    KeyHelp("response_length", "Lengths", "The most tokens generated for one response."),
    KeyHelp("model_name_or_path", "Model", "The model to train: a folder or a hub name."),
    KeyHelp("sft_model_path", "Model", "The model that the policy and its reference start from."),
    KeyHelp("reward_model_path", "Model", "The reward model. PPO's critic starts from it too."),
    KeyHelp("reward_model_name_or_path", "Model", "A reward model, kept on every training GPU."),
    KeyHelp("dtype", "Model", _DTYPE, _DTYPES),
    KeyHelp("torch_dtype", "Model", _DTYPE, _DTYPES),
    KeyHelp("attn_implementation", "Model", "The attention kernel.", ("sdpa", "flash_attention_2", "eager")),
    KeyHelp("use_peft", "Model", "Trains a LoRA adapter, with the frozen model as its own reference."),
    KeyHelp("lora_r", "Model", "The adapter's rank."),
    KeyHelp("bf16", "Memory", "Computes in bfloat16. Only under DeepSpeed does it also shrink the weights."),
    KeyHelp("gradient_checkpointing", "Memory", "Recomputes activations in the backward pass instead of keeping them."),
    KeyHelp("use_liger_loss", "Memory", _LIGER),
    KeyHelp("use_liger_kernel", "Memory", _LIGER),
    KeyHelp("use_vllm", "Rollout", "Generates with vLLM rather than with the model in training."),
    KeyHelp("vllm_mode", "Rollout", "vLLM on the training GPUs, or as a separate server.", ("colocate", "server")),
    KeyHelp("vllm_device", "Rollout", "vLLM's GPU. auto is the one after the training GPUs."),
    KeyHelp("vllm_gpu_memory_utilization", "Rollout", "The share of a GPU for vLLM's weights and KV cache."),
    KeyHelp("vllm_tensor_parallel_size", "Rollout", "Training GPUs that share one copy of the model in vLLM."),
    KeyHelp("vllm_enable_sleep_mode", "Rollout", "Frees vLLM's memory while the model trains."),
    KeyHelp("vllm_max_model_length", "Rollout", _ENGINE_LENGTH),
    KeyHelp("vllm_max_model_len", "Rollout", _ENGINE_LENGTH),
    KeyHelp("vllm_server_host", "Rollout", "Where `trl vllm-serve` listens."),
    KeyHelp("temperature", "Rollout", "The sampling temperature."),
    KeyHelp("num_processes", "Hardware", "Training GPUs over all machines. Unset, it is every visible GPU."),
    KeyHelp("num_machines", "Hardware", "Machines that share those processes."),
    KeyHelp("nproc_per_node", "Hardware", "Training GPUs on each machine."),
    KeyHelp("nnodes", "Hardware", "Machines in the job."),
    KeyHelp("num_gpus", "Hardware", "Training GPUs on each machine. Unset, it is every visible GPU."),
    KeyHelp("num_nodes", "Hardware", "Machines in the job."),
    KeyHelp("learning_rate", "Algorithm", "The optimizer's peak learning rate."),
    KeyHelp("beta", "Algorithm", "The weight of the KL term. Above 0 it needs a reference model."),
    KeyHelp("kl_coef", "Algorithm", "The weight of the KL penalty in the reward."),
    KeyHelp("loss_type", "Algorithm", "How token losses are averaged. bnpo depends on the micro-batch."),
    KeyHelp("dataset_name", "Data", "The prompts: a hub name or a folder."),
    KeyHelp("output_dir", "Run", "Where checkpoints go."),
    KeyHelp("max_steps", "Run", "Optimizer steps in all. At -1 the epochs decide."),
    KeyHelp("total_episodes", "Run", "Samples generated in all."),
    KeyHelp("save_strategy", "Run", "When checkpoints are saved.", _STRATEGIES),
    KeyHelp("save_steps", "Run", "Optimizer steps between checkpoints."),
    KeyHelp("eval_strategy", "Run", "When the model is evaluated.", _STRATEGIES),
    KeyHelp("logging_steps", "Run", "Optimizer steps between lines of metrics."),
)
_ENGINE_KEYS = {
    "none": (),
    "server": ("vllm_mode", "vllm_server_host"),
    "spare": ("vllm_device", "vllm_gpu_memory_utilization", "vllm_max_model_len"),
}


def key_help(job: Job) -> list[KeyHelp]:
    shown = [entry for entry in _HELP if _applies(job, entry.key)]
    if (
        (layout := if_known(lambda: layout_of(job)))
        and layout.stage_key
        and layout.optimizer_key
        and layout.weights_key
    ):
        after = 1 + max(index for index, entry in enumerate(shown) if entry.group == "Memory")
        shown[after:after] = [
            KeyHelp(
                layout.stage_key,
                "Memory",
                "ZeRO shards: 1 the optimizer, 2 gradients too, 3 weights too.",
                (0, 1, 2, 3),
            ),
            KeyHelp(layout.optimizer_key, "Memory", "Keeps the optimizer on the host.", ("none", "cpu")),
            KeyHelp(layout.weights_key, "Memory", "Keeps ZeRO-3's weights on the host.", ("none", "cpu")),
        ]
    if not (release_of(job).has("repeats_prompts") or release_of(job).has("episodes")):
        shown[0] = KeyHelp(shown[0].key, "Batch", "Prompts in one pass on one GPU, each with all its responses.")
    return shown


def _applies(job: Job, key: str) -> bool:
    release = release_of(job)
    # transformers has renamed gradient_checkpointing, but it still works and is the name that people know.
    retired = key in release.fields and not release.uses(key) and key != "gradient_checkpointing"
    if key not in job.config or retired:
        return False
    if release.launcher == "trl" and key in LAUNCHER_KEYS["trl"]:
        return key in (if_known(lambda: processes(job).keys) or ("num_processes",))
    if key.startswith("vllm_"):
        where = if_known(lambda: placement(job)) or "none"
        return key != "vllm_server_host" if where == "colocate" else key in _ENGINE_KEYS[where]
    if key in ("dtype", "torch_dtype"):
        return key == dtype_key(job)
    if key.startswith("use_liger"):
        return key == liger_key(job)
    if key == "per_device_eval_batch_size":
        return job.config.values.get("eval_strategy") != "no"
    return key != "lora_r" or bool(if_known(lambda: uses_lora(job)))
