#!/usr/bin/env bash
# A real GRPO run that needs no GPU: SmolLM2-135M learns to answer briefly. About a minute on a laptop.
# The first run downloads the model (270 MB). If your Python has no TRL, it also installs that, in .venv here.
set -euo pipefail
cd "$(dirname "$0")"
export PATH=$PWD/.venv/bin:$PATH
python3 install_trl.py

python train.py --config grpo.yaml "$@"
