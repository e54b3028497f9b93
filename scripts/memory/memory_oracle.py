"""Measure one rank's peak of training tensors with torch's own tracker, on a CPU.

    python -m scripts.memory.memory_oracle READINGS.jsonl

Fills in `peak_gib` on each line that lacks it. The modules are transformers' and PEFT's own; tensors
and the process group are fake. Nothing here comes from rltui.memory. The tracker sees no allocator slack, CUDA
context, fused kernel or rollout engine.
"""

import contextlib
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import torch
import torch.distributed as dist
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.distributed._tools.fsdp2_mem_tracker import FSDPMemTracker
from torch.distributed._tools.mem_tracker import MemTracker
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.testing._internal.distributed.fake_pg import FakeStore
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForTokenClassification

from rltui.facts.models.names import bundled_shapes
from scripts.memory import tensor_parallel_plan

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}


@dataclass(frozen=True)
class Case:
    """The fields mean what those of `Role` and `Pass` mean."""

    model: str
    shards: int
    sequences: int
    tokens: int
    kind: str = "actor"
    sharding: str = "fsdp2"
    weight_dtype: str = "fp32"
    checkpointing: bool = True
    accumulates: bool = False
    keeps_gathered: bool = False
    optimizer: str = "foreach"
    attention: str = "sdpa"
    lora_rank: int = 0
    log_probs: str = "log-softmax"
    entropy: str = "none"
    temperature_copy: bool = False
    temperature_in_place: bool = False
    layers: int | None = None
    """Fewer layers than the real model has, for a quick reading."""
    tensor_parallel: int = 1
    splits_activations: bool = True
    checkpointed: str = "layers"


class InPlaceCrossEntropy(torch.autograd.Function):
    """Allocates what flash-attn's kernel does: nothing as large as the logits, unless they must outlive it."""

    @staticmethod
    def forward(context, logits, overwrite):
        context.save_for_backward(logits)
        context.overwrite = overwrite
        return logits.new_empty(logits.shape[:-1], dtype=torch.float32)

    @staticmethod
    def backward(context, _):
        (logits,) = context.saved_tensors
        return logits.detach() if context.overwrite else torch.empty_like(logits), None


def log_probs(case, logits, ids):
    labels = ids.unsqueeze(-1)
    if case.log_probs == "in-place":
        return InPlaceCrossEntropy.apply(logits, case.entropy == "none")
    if case.log_probs == "log-sum-exp":
        return logits.logsumexp(-1)
    if case.log_probs == "row-wise":
        return torch.stack([row.log_softmax(-1).gather(-1, wanted) for row, wanted in zip(logits, labels, strict=True)])
    return logits.log_softmax(-1).gather(-1, labels)


def entropy(logits):
    # CUDA's autocast runs softmax and logsumexp in fp32; the CPU's doesn't, so the casts are spelt out.
    probabilities = logits.float().softmax(-1)
    return logits.float().logsumexp(-1) - (probabilities * logits).sum(-1)


def loss(case, model, ids):
    logits = model(input_ids=ids).logits
    if case.kind == "critic":
        return logits.sum()
    if case.log_probs == "fp32":
        logits = logits.float()
    if case.temperature_copy:
        logits = logits / 0.7
    if case.log_probs == "in-place":
        logits = logits.view(-1, logits.shape[-1])
    if case.temperature_in_place:
        logits.div_(0.7)
    total = log_probs(case, logits, ids).sum()
    return total + entropy(logits).sum() if case.entropy == "full" else total


def transformers_config(name, **changes):
    return AutoConfig.for_model(**{**bundled_shapes()[name]["config"], **changes})


def build(case, mesh, device="cpu", attention=None):
    depth = {"num_hidden_layers": case.layers} if case.layers else {}
    config = transformers_config(case.model, use_cache=False, num_labels=1, **depth)
    loader = AutoModelForTokenClassification if case.kind == "critic" else AutoModelForCausalLM
    with torch.device("meta" if case.sharding == "fsdp2" else device):
        kernel = attention or case.attention
        model = loader.from_config(config, dtype=DTYPES[case.weight_dtype], attn_implementation=kernel)
        if case.tensor_parallel > 1:
            tensor_parallel_plan.split(model, mesh["tensor"], splits_activations=case.splits_activations)
        if case.checkpointing and case.checkpointed != "layers":
            tensor_parallel_plan.checkpoint_modules(model, case.checkpointed)
        elif case.checkpointing:
            model.gradient_checkpointing_enable({"use_reentrant": False})
        if case.lora_rank:
            from peft import LoraConfig, inject_adapter_in_model

            inject_adapter_in_model(LoraConfig(r=case.lora_rank, target_modules="all-linear"), model)
    if case.sharding == "fsdp2":
        mesh = mesh["data"]
        policy = MixedPrecisionPolicy(torch.bfloat16, torch.float32)
        for layer in model.model.layers:
            fully_shard(layer, mesh=mesh, mp_policy=policy, reshard_after_forward=not case.keeps_gathered)
        fully_shard(model, mesh=mesh, mp_policy=policy)
        model.to_empty(device="cpu")
    return model.train()


def device_mesh(case):
    """By name. Slicing a mesh needs real tensors, so it is done before they turn fake."""
    whole = init_device_mesh("cpu", (case.shards, case.tensor_parallel), mesh_dim_names=("data", "tensor"))
    return {name: whole[name] for name in whole.mesh_dim_names}


@contextlib.contextmanager
def as_rank(case, rank):
    """One rank of a fake process group, ready to train on fake tensors."""
    dist.init_process_group("fake", rank=rank, world_size=case.shards * case.tensor_parallel, store=FakeStore())
    try:
        # Adam reads its step count, which a fake tensor doesn't hold.
        with mock.patch("torch.optim.adam._get_value", return_value=1):
            yield
    finally:
        dist.destroy_process_group()


@contextlib.contextmanager
def fake_ranks(case):
    with as_rank(case, 0):
        mesh = device_mesh(case)
        with FakeTensorMode(allow_non_fake_inputs=True):
            yield mesh


def measure(case):
    """The peak of a step after the first, in GiB, and the tracker's own split of it."""
    with fake_ranks(case) as mesh:
        model = build(case, mesh)
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        optimizer = torch.optim.AdamW(trained, foreach=case.optimizer == "foreach")
        for parameter in trained:
            parameter.grad = torch.empty_like(parameter)
        optimizer.step()
        optimizer.zero_grad()
        ids = torch.randint(0, 1000, (case.sequences, case.tokens))
        if case.sharding == "fsdp2":
            tracker = FSDPMemTracker(model, optimizer)
            tracker.track_inputs((ids,))
        else:
            tracker = MemTracker()
            tracker.track_external(model, optimizer, ids)
        with tracker:
            for _ in range(2 if case.accumulates else 1):
                loss(case, model, ids).backward()
                tracker.reset_mod_stats()
            optimizer.step()
    peak = tracker.get_tracker_snapshot("peak")[torch.device("cpu")]
    parts = {str(part).split(".")[-1].lower(): round(size / 2**30, 3) for part, size in peak.items() if size}
    return parts.pop("total"), parts


def fill_in(path, read):
    readings = [json.loads(line) for line in path.read_text().splitlines()]
    for reading in readings:
        if "peak_gib" not in reading:
            reading |= read(reading["case"])
            path.write_text("".join(json.dumps(line) + "\n" for line in readings))
            print(json.dumps(reading), flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    fill_in(Path(sys.argv[1]), lambda case: dict(zip(("peak_gib", "parts"), measure(Case(**case)), strict=True)))
