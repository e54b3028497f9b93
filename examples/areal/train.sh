#!/bin/bash
# GRPO on GSM8K with AReaL: four GPUs generate while four others train.
# Copy this folder's files into a checkout of AReaL, and start it there.
set -euo pipefail

python3 examples/math/gsm8k_rl.py --config grpo.yaml \
    scheduler.type=local \
    trial_name=first
