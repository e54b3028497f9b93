#!/usr/bin/env bash
# X-R1 on Qwen2.5-3B with 8 GPUs of 80 GB. Copy this folder's files into an X-R1 checkout.
set -euo pipefail
cd "$(dirname "$0")"

# Seven GPUs train; vLLM takes the eighth.
accelerate launch --config_file zero3.yaml --num_processes 7 \
    src/x_r1/grpo.py --config recipe.yaml "$@"
