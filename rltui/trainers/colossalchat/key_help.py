"""One line on each main flag."""

from __future__ import annotations

from dataclasses import replace

from rltui.trainers.colossalchat.releases import release_of
from rltui.trainers.trainer import Job, KeyHelp

_EPOCHS = "Passes over the buffer before it is emptied."
_LINES = {
    "Batch": {
        "num_episodes": "Steps in all: each fills the buffer and trains on it.",
        "max_timesteps": "Generations in an episode. Only its product with num_episodes matters.",
        "update_timesteps": "Generations between two rounds of training, counted across episodes.",
        "max_epochs": _EPOCHS,
        "num_collect_steps": "Generations that fill the buffer.",
        "num_update_steps": _EPOCHS,
        "experience_batch_size": "Prompts in one generation on one GPU.",
        "num_generations": "Responses to each prompt, scored against each other.",
        "inference_batch_size": "Samples generated at once on one GPU. It must hold whole groups.",
        "inference_microbatch_size": "Prompts that a producer generates for at once.",
        "logits_forward_batch_size": "Samples in one log-prob pass.",
        "train_batch_size": "Samples in one forward and backward pass on one GPU.",
        "train_minibatch_size": "Prompts that a replica takes from its buffer at once.",
        "train_microbatch_size": "Samples in one forward and backward pass.",
        "accumulation_steps": "Passes in one optimizer step, counted across episodes.",
        "ptx_batch_size": "Pretraining samples added to each pass, when ptx_coef is above 0.",
    },
    "Lengths": {
        "max_length": "Prompt and response together. Prompts get what max_seq_len leaves.",
        "max_input_len": "Prompts are cut or padded to this.",
        "max_seq_len": "The tokens kept for the response.",
        "max_prompt_tokens": "Prompts are cut or padded to this.",
        "max_new_tokens": "The most tokens generated for one response.",
    },
    "Model": {
        "pretrain": "The model that the actor and its reference start from.",
        "rm_pretrain": "The reward model's base. PPO's critic starts from it too.",
        "model": "The model to train: a folder or a hub name.",
        "lora_rank": "The rank of LoRA adapters; 0 trains every weight.",
    },
    "Memory": {
        "strategy": "How state is spread over the GPUs.",
        "plugin": "zero2 shards the optimizer, zero2_cpu moves it to the host, gemini shards weights too.",
        "zero_stage": "The hybrid plugin's ZeRO stage: 1 shards the optimizer, 2 gradients too.",
        "mixed_precision": "The 16-bit type of weights and activations.",
        "grad_checkpoint": "Recomputes activations in the backward pass instead of keeping them.",
        "use_flash_attn": "Uses FlashAttention 2.",
    },
    "Rollout": {
        "backend": "What the producers generate with.",
        "producer_tensor_parallel_size": "GPUs for each producer.",
    },
    "Hardware": {
        "nproc_per_node": "GPUs on each machine.",
        "nnodes": "Machines in the job.",
        "num_nodes": "Machines taken from the hostfile.",
        "tp": "GPUs that share each layer, with the 3d plugin.",
        "num_trainers": "GPUs that train.",
        "num_inferencer": "Producers, which generate on GPUs of their own.",
        "tensor_parallel_size": "Training GPUs that share each layer.",
        "pipeline_parallel_size": "Training GPUs that the layers are divided among.",
    },
    "Algorithm": {
        "algo": "How advantages and the loss are computed.",
        "lr": "The actor's learning rate.",
        "learning_rate": "The actor's learning rate.",
        "kl_coef": "The weight of the KL penalty.",
        "kl_coeff": "The weight of the KL term. Above 0 it needs a reference model.",
        "ptx_coef": "The weight of the pretraining loss.",
    },
    "Data": {
        "prompt_path": "The prompts, as JSON.",
        "prompt_dataset": "The prepared prompts.",
        "dataset": "The prompts, as JSON lines.",
    },
    "Run": {
        "save_path": "Where the model is saved.",
        "save_dir": "Where checkpoints go.",
        "save_interval": "How often a checkpoint is saved.",
    },
}
# The same flag means something else in these scripts.
_MEANINGS = {
    "prompts": {"max_seq_len": "Prompt and response together.", "model": "The architecture's family."},
    "ray": {
        "num_episodes": "Passes over the dataset.",
        "inference_batch_size": "Prompts that each producer handles in a step.",
        "train_batch_size": "Prompts in one optimizer step, for each replica.",
    },
}


def key_help(job: Job) -> list[KeyHelp]:
    release = release_of(job)
    meanings = dict(_MEANINGS.get(release.script, {}))
    if "max_timesteps" in job.config:
        meanings["num_episodes"] = "Episodes only group the timesteps; nothing happens between them."
    if "experience-batch" not in release.traits:
        meanings["experience_batch_size"] = "Unused in this release: a generation takes train_batch_size prompts."
    shown = [
        KeyHelp(key, group, meanings.get(key, text))
        for group, lines in _LINES.items()
        for key, text in lines.items()
        if key in job.config
    ]
    flags = release.flags.by_key
    return [replace(entry, choices=flags[entry.key].choices) if entry.key in flags else entry for entry in shown]
