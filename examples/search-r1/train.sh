#!/usr/bin/env bash
# GRPO with a search engine in the loop, Qwen2.5-3B, on one node of 8 x H100 80 GB.
#
#   rltui plan examples/search-r1/train.sh --gpus 8xH100
#
# Run it from a Search-R1 checkout, with the retriever already listening.
set -euo pipefail

MODEL=${MODEL:-Qwen/Qwen2.5-3B}
DATA=${DATA:-data/nq_search}
export VLLM_ATTENTION_BACKEND=XFORMERS

# Each turn appends a response and the search results. max_prompt_length caps the whole
# context, and more is cut from the left, so it is worked out from the rest.
TURNS=3
QUESTION=1024
RESPONSE=512
RESULTS=512
CONTEXT=$((QUESTION + TURNS * (RESPONSE + RESULTS)))

# n_agent is the number of samples per prompt. The mini- and micro-batches count samples over all 8 GPUs.
python3 -m verl.trainer.main_ppo \
    algorithm.adv_estimator=grpo \
    data.train_files="$DATA/train.parquet" \
    data.val_files="$DATA/test.parquet" \
    data.train_batch_size=256 \
    data.val_batch_size=256 \
    data.max_start_length=$QUESTION \
    data.max_response_length=$RESPONSE \
    data.max_obs_length=$RESULTS \
    data.max_prompt_length=$CONTEXT \
    actor_rollout_ref.model.path="$MODEL" \
    actor_rollout_ref.model.use_remove_padding=True \
    actor_rollout_ref.model.enable_gradient_checkpointing=True \
    actor_rollout_ref.actor.optim.lr=1e-6 \
    actor_rollout_ref.actor.use_kl_loss=True \
    actor_rollout_ref.actor.state_masking=True \
    actor_rollout_ref.actor.ppo_mini_batch_size=256 \
    actor_rollout_ref.actor.ppo_micro_batch_size=32 \
    actor_rollout_ref.rollout.n_agent=5 \
    actor_rollout_ref.rollout.tensor_model_parallel_size=1 \
    actor_rollout_ref.rollout.gpu_memory_utilization=0.6 \
    actor_rollout_ref.rollout.log_prob_micro_batch_size=64 \
    actor_rollout_ref.ref.log_prob_micro_batch_size=64 \
    trainer.logger='[console]' \
    trainer.project_name=search \
    trainer.experiment_name=qwen3b-grpo \
    trainer.default_hdfs_dir=null \
    trainer.n_gpus_per_node=8 \
    trainer.nnodes=1 \
    trainer.save_freq=50 \
    trainer.test_freq=50 \
    trainer.total_training_steps=300 \
    max_turns=$TURNS \
    retriever.url=http://127.0.0.1:8000/retrieve \
    retriever.topk=3 \
    "$@"
