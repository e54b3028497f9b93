"""One line on each of OpenRLHF's main flags."""

from __future__ import annotations

from rltui.trainers.checks import if_known
from rltui.trainers.openrlhf.layout import LAUNCHER_GPUS, Layout
from rltui.trainers.trainer import KeyHelp

_HELP = {
    "Batch": {
        "rollout_batch_size": "Prompts generated from in each step, over all GPUs.",
        "n_samples_per_prompt": "Responses for each prompt: the group that a baseline is taken over.",
        "train_batch_size": "Samples, not prompts, in one optimizer step, over all GPUs.",
        "micro_train_batch_size": "Samples in one forward and backward pass on one GPU.",
        "micro_rollout_batch_size": "Samples in one log-prob, value or reward pass on one GPU.",
        "use_dynamic_batch": "Fill passes up to a number of tokens instead of samples.",
        "train_max_tokens_per_gpu": "Tokens in one training pass on one GPU.",
        "rollout_max_tokens_per_gpu": "Tokens in one log-prob pass; unset, as for training.",
        "max_epochs": "Passes of training over each step's samples.",
    },
    "Lengths": {
        "prompt_max_len": "Longer prompts are cut to this many tokens.",
        "generate_max_len": "The most tokens in a response.",
        "max_len": "The most tokens in prompt and response together, over all turns.",
        "max_new_tokens": "The most tokens in a response; unset, whatever the prompt leaves.",
    },
    "Model": {
        "pretrain": "The model to train. The reference is a frozen copy of it.",
        "reward_pretrain": "A reward model, which gets GPUs of its own unless colocated.",
        "critic_pretrain": "What the critic starts from; unset, the reward model or the actor.",
        "lora_rank": "Train adapters of this rank instead of all weights; 0 for none.",
    },
    "Memory": {
        "zero_stage": "Shards optimizer state (1), gradients too (2), and all models' weights (3).",
        "gradient_checkpointing": "Recompute activations in the backward pass instead of keeping them.",
        "packing_samples": "Join a pass's samples, so that padding costs nothing.",
        "adam_offload": "Keep optimizer state on the host, and step there.",
        "deepspeed_enable_sleep": "Move optimizer state to the host between updates.",
        "ref_reward_offload": "Keep frozen weights on the host. Works only at ZeRO stage 3.",
        "bf16": "Weights and compute in bf16 rather than fp32.",
        "param_dtype": "The dtype of weights and compute.",
        "flash_attn": "Use flash attention rather than the eager kind.",
        "attn_implementation": "The attention kernel. Packing switches to flash attention.",
        "ring_attn_size": "GPUs that share each sequence's tokens, in every model.",
        "ds_tensor_parallel_size": "GPUs that share each layer's weights, in every model.",
    },
    "Rollout": {
        "vllm_num_engines": "How many copies of vLLM generate.",
        "vllm_tensor_parallel_size": "GPUs for each engine. It must divide the model's heads.",
        "vllm_gpu_memory_utilization": "The share of a GPU that vLLM takes for weights and KV cache.",
        "vllm_enable_sleep": "vLLM frees its memory during training. Needs all models colocated.",
        "enforce_eager": "No CUDA graphs: slower generation, and a little more room.",
        "temperature": "The sampling temperature, also applied to log-probs.",
    },
    "Hardware": {
        "colocate_all_models": "All models and engines take turns on the actor's GPUs.",
        "colocate_actor_ref": "The reference shares the actor's GPUs.",
        "colocate_critic_reward": "The critic and reward model share GPUs of their own.",
        **{
            f"{prefix}_num_{unit}": text.format(name)
            for prefix, name in (
                ("actor", "actor"),
                ("ref", "reference"),
                ("critic", "critic"),
                ("reward", "reward model"),
            )
            for unit, text in (("gpus_per_node", "GPUs on each node for the {}."), ("nodes", "Nodes for the {}."))
        },
        "async_train": "Generate the next step while training on this one, on separate GPUs.",
    },
    "Algorithm": {
        "advantage_estimator": "How advantages are formed. Only gae trains a critic; group_norm is GRPO.",
        "init_kl_coef": "The weight of the KL penalty. From 0.6, 0 loads no reference.",
        "use_kl_loss": "Put the KL term in the loss rather than the reward.",
        "actor_learning_rate": "The actor's peak learning rate.",
        "entropy_loss_coef": "The entropy bonus. Computing entropy takes more copies of the logits.",
        "remote_rm_url": "A reward server's URL or a Python file, in place of a reward model.",
    },
    "Data": {
        "prompt_data": "Files, folders or hub datasets of prompts, with commas between.",
        "input_key": "The column that holds the prompt.",
        "label_key": "The column passed to the reward function as the answer.",
        "apply_chat_template": "Wrap each prompt in the model's chat template.",
    },
    "Run": {
        "num_episodes": "Passes over the prompts.",
        "save_steps": "Steps between checkpoints; -1 saves only the final model.",
        "ckpt_path": "Where checkpoints go.",
        "load_checkpoint": "Resume from the latest checkpoint there, if there is one.",
        "save_path": "Where the final model goes.",
    },
}


def key_help(layout: Layout) -> list[KeyHelp]:
    unused = ["train_max_tokens", "rollout_max_tokens"] * (not layout.by_tokens)
    unused += ["critic_", "colocate_critic"] * (if_known(lambda: layout.has_critic) is False)
    unused += ["ref_", "colocate_actor"] * (if_known(lambda: layout.has_reference) is False)
    unused += ["reward_"] * layout.remote_reward
    entries = [
        KeyHelp(layout.key(flat), group, text, layout.release.flags.by_key[layout.key(flat)].choices)
        for group, texts in _HELP.items()
        for flat, text in texts.items()
        if layout.has(flat) and not flat.startswith(tuple(unused))
    ]
    launcher = KeyHelp(LAUNCHER_GPUS, "Hardware", "The launcher's GPUs per node. Every model is on each of them.")
    return entries if layout.on_ray else [*entries, launcher]
