#!/usr/bin/env bash
# GRPO on a 7B model with OpenRLHF 0.10.2 or later, on one node of 8 H100s.
# The actor, the reference and vLLM take turns on the same GPUs.
set -euo pipefail

MODEL=${MODEL:-Qwen/Qwen2.5-7B-Instruct}
GPUS=8

# 128 prompts x 8 = 1,024 samples a step, in 4 updates of 256: 8 passes of 4 on each GPU.
# The reward is a Python file with a reward_func; this one comes with OpenRLHF.
python3 -m openrlhf.cli.train_ppo_ray \
    --actor.model_name_or_path "$MODEL" \
    --reward.remote_url examples/python/math_reward_func.py \
    --data.prompt_dataset zhuzilin/dapo-math-17k \
    --data.input_key prompt \
    --data.label_key label \
    --data.apply_chat_template \
    --data.max_len 3072 \
    --rollout.max_new_tokens 2048 \
    --rollout.batch_size 128 \
    --rollout.n_samples_per_prompt 8 \
    --rollout.micro_batch_size 4 \
    --train.batch_size 256 \
    --train.micro_batch_size 4 \
    --algo.advantage.estimator group_norm \
    --algo.kl.use_loss \
    --algo.kl.estimator k3 \
    --algo.kl.init_coef 0.001 \
    --train.colocate_all \
    --actor.num_gpus_per_node $GPUS \
    --ref.num_gpus_per_node $GPUS \
    --vllm.num_engines $GPUS \
    --vllm.gpu_memory_utilization 0.6 \
    --vllm.enable_sleep \
    --ds.enable_sleep \
    --ds.zero_stage 3 \
    --ds.packing_samples \
    --actor.gradient_checkpointing_enable \
    --ckpt.save_steps 20 \
    --ckpt.path checkpoints/qwen7b-grpo
