"""Workloads for the peaks that AgileRL and fms-acceleration measured on real GPUs, and the error against each."""

import csv
from dataclasses import replace

from rltui.facts.models.config import shape_from_config
from rltui.facts.models.names import shape_by_name
from rltui.memory.estimate import estimate
from rltui.workload.hardware import GIB, Gpu
from rltui.workload.roles import Engine, Lengths, Lora, Pass, Role, Workload

ATTENTION_ONLY = ("q_proj", "k_proj", "v_proj", "o_proj")
A100 = Gpu(0, "A100", int(79.2 * GIB))
UNBUNDLED = {
    "allenai/OLMoE-1B-7B-0924-Instruct": {
        "model_type": "olmoe",
        "num_hidden_layers": 16,
        "hidden_size": 2048,
        "intermediate_size": 1024,
        "num_attention_heads": 16,
        "vocab_size": 50304,
        "num_experts": 64,
        "num_experts_per_tok": 8,
    },
}


def rows_of_modelled_shapes(path, column):
    with path.open() as file:
        for row in csv.DictReader(file):
            name = row[column]
            if model := shape_by_name(name) or shape_from_config(name, UNBUNDLED.get(name), "config.json"):
                yield row, model


def agilerl_workload(row, model):
    """As its profiling harness sets the job up: a quarter of each row is prompt, and every row is full."""
    length, group = int(row["seq_len"]), int(row["group_size"])
    batch = Pass(
        sequences=int(row["micro_batch"]),
        available=group,
        padding="cap",
        log_probs="fused",
        chunk_tokens=2**28 // (4 * model.vocab),
    )
    actor = Role(
        "actor",
        model,
        "ddp",
        shards=1,
        weight_dtype="bf16",
        offload_weights="rollout",
        offload_optimizer="rollout",  # Generation was measured before the first step had allocated any.
        checkpointing=True,
        attention="sdpa",
        lora=Lora(int(row["lora_rank"]), ATTENTION_ONLY if model.experts else (), frozen_copies=1),
        accumulates=False,
        train=batch,
        infer=replace(batch, available=2 * group),  # The policy's rows and the reference's go through together.
    )
    engine = Engine(
        "vllm",
        model,
        share=float(row["gpu_memory_utilization"]),
        share_of="total-must-be-free",
        sleep="to-host",
        sync="none",
        cuda_graphs=True,
        max_length=length,
        max_batched_tokens=group * length,
        max_sequences=group,
    )
    return Workload((actor,), Lengths(length // 4, length - length // 4, length), engine)


def agilerl_errors(folder, phase):
    """Relative errors of what NVML would show, in `training` or `generation`."""
    names = ("rollout",) if phase == "generation" else ("log-probs", "actor-update")
    for row, model in rows_of_modelled_shapes(folder / "agilerl-grpo-lora.csv", "model"):
        if row["phase"] == phase:
            gpu = Gpu(0, row["gpu"], int(float(row["capacity_gib"]) * GIB))
            phases = estimate(agilerl_workload(row, model), gpu).phases
            yield row, max(each.gib for each in phases if each.name in names) / float(row["device_peak_gib"]) - 1


def fms_estimates(folder):
    for row, model in rows_of_modelled_shapes(folder / "fms-fsdp-a100.csv", "model_name_or_path"):
        gpus = int(row["num_gpus"])
        actor = Role(
            "actor",
            model,
            "fsdp" if gpus > 1 else "ddp",
            shards=gpus,
            weight_dtype="bf16",
            checkpointing=True,
            lora=Lora(int(row["r"]), ATTENTION_ONLY, dtype="bf16") if row["peft_method"] else None,
            accumulates=False,
            train=Pass(sequences=int(row["per_device_train_batch_size"]), padding="cap", log_probs="fp32"),
        )
        yield row, estimate(Workload((actor,), Lengths(0, 4096, 4096)), A100)


def fms_errors(folder):
    """Relative errors of the tensors' peak and of nvidia-smi's, for the runs that finished."""
    for row, result in fms_estimates(folder):
        if allocated := row["mem_peak_torch_mem_alloc_in_bytes"]:
            shown_gib = float(row["mem_nvidia_mem_reserved"]) / 1024
            yield row, result.train_allocated_gib * GIB / float(allocated) - 1, result.peak_gib / shown_gib - 1
