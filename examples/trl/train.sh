#!/usr/bin/env bash
# GRPO on Qwen2.5-7B with TRL 1.0 or later: 8 GPUs of 80 GB, ZeRO-3, and vLLM on the same GPUs.
set -euo pipefail
cd "$(dirname "$0")"

# Flags beat the files: --num_processes wins over accelerate.yaml, and "$@" over grpo.yaml.
accelerate launch --config_file accelerate.yaml --num_processes 8 \
    -m trl.scripts.grpo --config grpo.yaml "$@"
