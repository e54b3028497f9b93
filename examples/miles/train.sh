#!/usr/bin/env bash
# Asynchronous GRPO on Qwen3-4B with miles 0.1, on one node of 8 H100s. Run it in miles's checkout, with Ray started.
# Four GPUs train while the other four generate the next step.
set -euo pipefail

MODELS=${MODELS:-/models}

MODEL_ARGS=(
    --num-layers 36 --hidden-size 2560 --ffn-hidden-size 9728 --vocab-size 151936
    --num-attention-heads 32 --group-query-attention --num-query-groups 8 --kv-channels 128 --qk-layernorm
    --swiglu --disable-bias-linear --normalization RMSNorm --norm-epsilon 1e-6
    --position-embedding-type rope --rotary-base 1000000
)

# 32 prompts x 8 = 256 samples a step, in one update: 64 passes of 2 on each pair of GPUs.
ray job submit --address http://127.0.0.1:8265 \
    --runtime-env-json '{"env_vars": {"CUDA_DEVICE_MAX_CONNECTIONS": "1"}}' \
    -- python3 train_async.py \
    --actor-num-nodes 1 \
    --actor-num-gpus-per-node 4 \
    --rollout-num-gpus 4 \
    "${MODEL_ARGS[@]}" \
    --hf-checkpoint Qwen/Qwen3-4B \
    --ref-load "$MODELS/Qwen3-4B_torch_dist" \
    --load checkpoints/miles-async \
    --save checkpoints/miles-async \
    --save-interval 25 \
    --prompt-data data/math.jsonl \
    --input-key prompt \
    --label-key label \
    --apply-chat-template \
    --rm-type math \
    --num-rollout 400 \
    --rollout-batch-size 32 \
    --n-samples-per-prompt 8 \
    --global-batch-size 256 \
    --micro-batch-size 2 \
    --rollout-max-prompt-len 1024 \
    --rollout-max-response-len 4096 \
    --sglang-mem-fraction-static 0.8 \
    --advantage-estimator grpo \
    --lr 1e-6 \
    --lr-decay-style constant \
    --attention-dropout 0 \
    --hidden-dropout 0 \
    --tensor-model-parallel-size 2 \
    --sequence-parallel \
    --recompute-granularity full \
    --recompute-method uniform \
    --recompute-num-layers 1
