"""Run whole training steps on fake tensors, and replay their allocations as PyTorch's CUDA allocator would.

    python -m scripts.memory.step_oracle READINGS.jsonl

Fills in each line that lacks `peak_gib`, the most that tensors take. `least_card_gib` is the smallest card that the
allocator can fit them in, and `reserved_gib` what it holds on a card without a limit. ZeRO is DeepSpeed's own engine.
Nothing here comes from rltui.memory.
"""

import contextlib
import multiprocessing
import random
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from unittest import mock

import torch
from transformers import AttentionInterface

from scripts.memory import allocator_replay, fake_deepspeed, memory_oracle
from scripts.memory.allocation_log import recording

STEPS = 3
MICRO_BATCHES = 2
SHORTEST = 0.6


@dataclass(frozen=True)
class Case(memory_oracle.Case):
    attention: str = "flash"
    accumulates: bool = True
    offload_optimizer: str = "never"
    offload_weights: str = "never"
    gradient_dtype: str | None = None
    bucket_elements: int = 500_000_000
    overlaps_reduction: bool = False
    varies: bool = False
    """Whether micro-batches differ in length, as they do unless padded to the cap."""
    trains: bool = True
    """False for a log-prob pass."""


class FlashAttention(torch.autograd.Function):
    """Allocates what flash-attn's kernel does: its output, and no attention matrix."""

    @staticmethod
    def forward(context, query, key, value):
        rows, heads, length, _ = query.shape
        output = query.new_empty(rows, length, heads, value.shape[-1])
        context.save_for_backward(query, key, value, output)
        return output

    @staticmethod
    def backward(context, _):
        return tuple(torch.empty_like(each) for each in context.saved_tensors[:3])


AttentionInterface.register("kernel", lambda _, *given, **__: (FlashAttention.apply(*given[:3]), None))


def adam_in_place(optimizer, closure=None):
    """Allocates what a fused AdamW does: two moments, and no temporary."""
    for parameter in (each for group in optimizer.param_groups for each in group["params"] if each.grad is not None):
        if not optimizer.state[parameter]:
            optimizer.state[parameter] = {name: torch.zeros_like(parameter) for name in ("exp_avg", "exp_avg_sq")}


class PlainEngine:
    """The calls of DeepSpeed's engine, for FSDP2 or a lone GPU."""

    def __init__(self, case, model, micro_batches):
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self.optimizer = torch.optim.AdamW(trained, foreach=case.optimizer == "foreach")
        self.model, self.micro_batches, self.done = model, micro_batches, 0

    def __call__(self, **inputs):
        return self.model(**inputs)

    def backward(self, loss):
        loss.backward()

    def step(self):
        self.done += 1
        if self.done % self.micro_batches == 0:
            self.optimizer.step()
            self.optimizer.zero_grad()


def lengths(case, count):
    """The cap is reached in the last step, when the allocator's blocks were cut for other sizes."""
    draw = random.Random(0)
    drawn = [int(case.tokens * draw.uniform(SHORTEST, 1)) if case.varies else case.tokens for _ in range(count - 1)]
    return [length - length % case.tensor_parallel for length in (*drawn, case.tokens)]


def train(case, mesh, device, log):
    is_zero, micro_batches = case.sharding.startswith("zero"), MICRO_BATCHES if case.accumulates else 1
    model = memory_oracle.build(case, mesh, device, "kernel" if case.attention == "flash" else case.attention)
    engine = (fake_deepspeed.engine if is_zero else PlainEngine)(case, model, micro_batches)
    # How a model is loaded is the trainer's affair, so the log starts with what loading left.
    log.events[:] = [(block, size) for block, size in log.held.items() if size]
    for length in lengths(case, STEPS * micro_batches):
        ids = torch.zeros(case.sequences, length, dtype=torch.long, device=device)
        if case.trains:
            engine.backward(memory_oracle.loss(case, engine, ids))
            engine.step()
        else:
            with torch.no_grad():
                memory_oracle.loss(case, engine, ids)
    return list(log.events)


def fullest_rank(case):
    """Under ZeRO 1 and 2 it is the one that owns the head: the last, unless the head is the embedding."""
    tied = memory_oracle.transformers_config(case.model).tie_word_embeddings
    return 0 if tied and case.sharding in ("zero1", "zero2") else case.shards * case.tensor_parallel - 1


def record(case):
    is_zero = case.sharding.startswith("zero")
    device = fake_deepspeed.GPU if is_zero else torch.device("cpu")
    with memory_oracle.as_rank(case, fullest_rank(case)), contextlib.ExitStack() as stack:
        mesh = None if is_zero else memory_oracle.device_mesh(case)
        if is_zero:
            stack.enter_context(fake_deepspeed.accelerator())
        if is_zero or case.optimizer == "fused":
            stack.enter_context(mock.patch.object(torch.optim.AdamW, "step", adam_in_place))
        return train(case, mesh, device, stack.enter_context(recording(device)))


def record_apart(case):
    """DeepSpeed keeps its process groups in globals, so each reading needs a process of its own."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["scripts.memory.step_oracle"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(record, case).result()


def summary(events):
    sizes = {
        "peak_gib": allocator_replay.most_allocated(events),
        "least_card_gib": allocator_replay.least_capacity(events),
        "reserved_gib": allocator_replay.most_reserved(events),
    }
    return {name: round(size / 2**30, 3) for name, size in sizes.items()}


def measure(case):
    library = {"deepspeed": version("deepspeed")} if case.sharding.startswith("zero") else {}
    return summary(record_apart(case)) | library


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    memory_oracle.fill_in(Path(sys.argv[1]), lambda case: measure(Case(**case)))
