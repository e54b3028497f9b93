#!/usr/bin/env bash
# PPO on Qwen2.5-3B with 8 GPUs of 80 GB. Run it in ColossalChat's examples/training_scripts,
# on prompts tokenized by its prepare_dataset.py.
set -euo pipefail

MODEL=Qwen/Qwen2.5-3B-Instruct

# Every size is for one GPU. An episode collects 4 x 8 = 32 samples, then trains on them once:
# 8 batches of 4, which make 2 updates of 4 batches.
colossalai run --nproc_per_node 8 train_ppo.py \
    --pretrain "$MODEL" \
    --rm_pretrain "$MODEL" \
    --rm_checkpoint_path reward/modeling \
    --prompt_dataset prompts/arrow/part-00000 \
    --conversation_template_config template.json \
    --plugin zero2 \
    --mixed_precision bf16 \
    --num_episodes 1000 \
    --num_collect_steps 4 \
    --experience_batch_size 8 \
    --num_update_steps 1 \
    --train_batch_size 4 \
    --accumulation_steps 4 \
    --max_length 1024 \
    --max_seq_len 512 \
    --grad_checkpoint \
    --use_flash_attn \
    --save_interval 200 \
    --save_path output \
    "$@"
