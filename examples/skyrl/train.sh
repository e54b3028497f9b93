#!/usr/bin/env bash
# GRPO on a 7B model with SkyRL 0.1 or later, on one node of 8 H100s. Run it from SkyRL's checkout.
set -euo pipefail

MODEL=${MODEL:-Qwen/Qwen2.5-7B-Instruct}
GPUS=8

# 128 prompts x 8 = 1,024 samples a step. The mini-batch counts prompts too, so that is 2 updates of 512.
# The policy, the reference and the engines take turns on the same GPUs, so each must cover them all.
uv run --isolated --extra fsdp -m skyrl.train.entrypoints.main_base \
    data.train_data="['data/gsm8k/train.parquet']" \
    data.val_data="['data/gsm8k/validation.parquet']" \
    environment.env_class=gsm8k \
    trainer.policy.model.path="$MODEL" \
    trainer.placement.policy_num_gpus_per_node=$GPUS \
    trainer.placement.ref_num_gpus_per_node=$GPUS \
    trainer.train_batch_size=128 \
    trainer.policy_mini_batch_size=64 \
    trainer.micro_train_batch_size_per_gpu=4 \
    trainer.micro_forward_batch_size_per_gpu=8 \
    trainer.max_prompt_length=512 \
    trainer.logger=console \
    trainer.ckpt_path=checkpoints/qwen7b-grpo \
    generator.n_samples_per_prompt=8 \
    generator.sampling_params.max_generate_length=2048 \
    generator.inference_engine.num_engines=$GPUS \
    generator.inference_engine.gpu_memory_utilization=0.7
