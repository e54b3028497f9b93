#!/usr/bin/env bash
# GRPO on Qwen2.5-7B for 8 x H100, as written for verl 0.4.1, but started on a SIMULATED trainer.
set -x

MICRO_BATCH=8

"$DEMO_PYTHON" -m rltui.demo.simulated.main_ppo \
    algorithm.adv_estimator=grpo \
    data.train_files=data/math/train.parquet \
    data.val_files=data/math/test.parquet \
    data.train_batch_size=256 \
    data.max_prompt_length=1024 \
    data.max_response_length=12288 \
    actor_rollout_ref.model.path=Qwen/Qwen2.5-7B-Instruct \
    actor_rollout_ref.model.use_remove_padding=True \
    actor_rollout_ref.model.enable_gradient_checkpointing=True \
    actor_rollout_ref.actor.ppo_mini_batch_size=64 \
    actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu=$MICRO_BATCH \
    actor_rollout_ref.actor.use_kl_loss=True \
    actor_rollout_ref.rollout.name=vllm \
    actor_rollout_ref.rollout.n=8 \
    actor_rollout_ref.rollout.gpu_memory_utilization=0.6 \
    actor_rollout_ref.rollout.max_num_batched_tokens=16384 \
    actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu=2 \
    actor_rollout_ref.ref.log_prob_micro_batch_size_per_gpu=2 \
    trainer.logger='[console]' \
    trainer.experiment_name=simulated-grpo \
    trainer.n_gpus_per_node=8 \
    trainer.nnodes=1 \
    trainer.save_freq=50 \
    trainer.total_training_steps=30 "$@" 2>&1 | tee train.log
