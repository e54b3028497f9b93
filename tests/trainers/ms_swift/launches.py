"""Writes an ms-swift launch to disk and plans it."""

from tests.trainers.trl.launches import open_files

MODEL = "Qwen/Qwen2.5-1.5B-Instruct"
GRPO = f"rlhf --rlhf_type grpo --model {MODEL} --dataset org/prompts --reward_funcs accuracy"
COLOCATED = "--use_vllm true --vllm_mode colocate --vllm_gpu_memory_utilization 0.4"


def opened(folder, arguments="", *, start=f"NPROC_PER_NODE=8 swift {GRPO}", version="4.5.2", files=None, **request):
    script = {"train.sh": f"#!/bin/bash\n{start} {arguments}\n"}
    return open_files(folder, script | (files or {}), trainer=version and f"ms-swift@{version}", **request)


def problems(bench):
    return {finding.id: finding.severity for finding in bench.plan.findings if finding.severity != "info"}
