#!/usr/bin/env bash
# GRPO on a 7B model with NeMo-RL 0.6 or later, on one node of 8 H100s. Run it from NeMo-RL's checkout.
# The stock config supplies everything that isn't overridden here.
set -euo pipefail

MODEL=${MODEL:-Qwen/Qwen2.5-7B-Instruct}

# 64 prompts x 8 = 512 samples a step, in 2 updates of 256.
# Samples are packed: each pass holds max_total_sequence_length x train_micro_batch_size tokens.
uv run python examples/run_grpo.py \
    --config examples/configs/grpo_math_1B.yaml \
    policy.model_name="$MODEL" \
    data.train.dataset_name=OpenMathInstruct-2 \
    policy.max_total_sequence_length=4096 \
    grpo.num_prompts_per_step=64 \
    grpo.num_generations_per_prompt=8 \
    policy.train_global_batch_size=256 \
    policy.train_micro_batch_size=2 \
    policy.logprob_batch_size=2 \
    policy.dtensor_cfg.activation_checkpointing=true \
    policy.generation.vllm_cfg.gpu_memory_utilization=0.6 \
    cluster.gpus_per_node=8 \
    checkpointing.checkpoint_dir=results/qwen7b-grpo
