#!/usr/bin/env bash
# GRPO on maths problems with Qwen2.5-7B-Instruct, on one node of 8 x H100 80 GB.
#
#   rltui plan examples/easyr1/train.sh --gpus 8xH100
#
# To run it, copy both files into an EasyR1 checkout, which has the reward function.
set -euo pipefail

MODEL=${MODEL:-Qwen/Qwen2.5-7B-Instruct}

# Arguments win over the file, and the file over EasyR1's defaults.
python3 -m verl.trainer.main \
    config=grpo.yaml \
    worker.actor.model.model_path="$MODEL" \
    trainer.experiment_name=qwen7b-grpo \
    trainer.n_gpus_per_node=8 \
    "$@"
