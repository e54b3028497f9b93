#!/usr/bin/env bash
# GRPO on Qwen3-4B with slime 0.3, on one node of 8 H100s. Run it in slime's checkout, with Ray started.
# Megatron and SGLang take turns on the same GPUs.
set -euo pipefail

MODELS=${MODELS:-/models}

# Megatron builds the model from these flags.
source "$(dirname "${BASH_SOURCE[0]}")/qwen3-4b.sh"

# The reference is the model converted by slime's tools/convert_hf_to_torch_dist.py.
# With --load equal to --save, a second launch resumes.
CHECKPOINT_ARGS=(
    --hf-checkpoint Qwen/Qwen3-4B
    --ref-load "$MODELS/Qwen3-4B_torch_dist"
    --load checkpoints/qwen3-4b-grpo
    --save checkpoints/qwen3-4b-grpo
    --save-interval 25
)

# 64 prompts x 8 = 512 samples a step, in 2 updates of 256.
ROLLOUT_ARGS=(
    --prompt-data data/math.jsonl
    --input-key prompt
    --label-key label
    --apply-chat-template
    --rm-type math
    --num-rollout 400
    --rollout-batch-size 64
    --n-samples-per-prompt 8
    --global-batch-size 256
    --rollout-max-prompt-len 1024
    --rollout-max-response-len 4096
    --rollout-num-gpus-per-engine 1
    --sglang-mem-fraction-static 0.7
)

TRAINING_ARGS=(
    --advantage-estimator grpo
    --lr 1e-6
    --lr-decay-style constant
    --attention-dropout 0
    --hidden-dropout 0
    --tensor-model-parallel-size 2
    --sequence-parallel
    --recompute-granularity full
    --recompute-method uniform
    --recompute-num-layers 1
    --use-dynamic-batch-size
    --max-tokens-per-gpu 8192
)

ray job submit --address http://127.0.0.1:8265 \
    --runtime-env-json '{"env_vars": {"CUDA_DEVICE_MAX_CONNECTIONS": "1"}}' \
    -- python3 train.py \
    --actor-num-nodes 1 \
    --actor-num-gpus-per-node 8 \
    --colocate \
    "${MODEL_ARGS[@]}" \
    "${CHECKPOINT_ARGS[@]}" \
    "${ROLLOUT_ARGS[@]}" \
    "${TRAINING_ARGS[@]}"
