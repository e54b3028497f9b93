#!/bin/bash
# GRPO on Qwen2.5-7B-Instruct with ms-swift 4, on 8 x H100.
# A step has 8 GPUs x 4 x 8 = 256 samples: 32 prompts with 8 responses each.
# vLLM shares the GPUs. It sleeps while the model trains, and the model waits on the host while it generates.
set -euo pipefail

NPROC_PER_NODE=8 \
swift rlhf \
    --rlhf_type grpo \
    --model Qwen/Qwen2.5-7B-Instruct \
    --tuner_type full \
    --torch_dtype bfloat16 \
    --attn_impl flash_attn \
    --deepspeed zero3 \
    --dataset 'AI-MO/NuminaMath-TIR#5000' \
    --reward_funcs accuracy format \
    --per_device_train_batch_size 4 \
    --gradient_accumulation_steps 8 \
    --num_generations 8 \
    --max_length 1024 \
    --max_completion_length 2048 \
    --use_vllm true \
    --vllm_mode colocate \
    --vllm_gpu_memory_utilization 0.5 \
    --vllm_max_model_len 3072 \
    --sleep_level 1 \
    --offload_model true \
    --offload_optimizer true \
    --learning_rate 1e-6 \
    --logging_steps 1 \
    --save_steps 50 \
    --output_dir output/grpo
