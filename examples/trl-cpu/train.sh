#!/usr/bin/env bash
# A real GRPO run that needs no GPU: SmolLM2-135M learns to answer briefly. About a minute on a laptop.
# It needs `pip install trl`, and downloads the model (270 MB) the first time.
set -euo pipefail
cd "$(dirname "$0")"

python train.py --config grpo.yaml "$@"
