#!/usr/bin/env bash
# Asynchronous GRPO on GSM8K with Qwen2.5-7B-Instruct, on one node of 8 x H100 80 GB.
#
#   rltui plan examples/prime-rl/train.sh --gpus 8xH100
#
# To run it, copy both files into a checkout of prime-rl's main branch, with its gsm8k environment installed.
set -euo pipefail

MODEL=${MODEL:-Qwen/Qwen2.5-7B-Instruct}

# Flags win over the file, and the file over prime-rl's defaults.
uv run rl @ rl.toml \
    --model.name "$MODEL" \
    --run.name qwen7b-gsm8k \
    "$@"
