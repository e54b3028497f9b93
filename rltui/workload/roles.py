"""What sits on each GPU and what runs through it, in terms that name no trainer."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Literal

from rltui.workload.model import ModelShape

Dtype = Literal["fp32", "bf16", "fp16", "fp8"]
RoleKind = Literal["actor", "critic", "reference", "reward"]
Sharding = Literal["ddp", "zero1", "zero2", "zero3", "fsdp", "fsdp2", "megatron"]

Offload = Literal["never", "rollout", "idle", "always"]
"""`rollout`: on the host only while the engine is awake. `idle`: on the host between its own phases, back for them.
`always`: on the host even while it computes."""

LogProbs = Literal["in-place", "log-softmax", "log-sum-exp", "row-wise", "fp32", "fp32-in-place", "fused", "chunked"]

ALLOCATOR_VARIABLES = ("PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF")


def expands_segments(allocator_settings: object) -> bool:
    return "expandable_segments:True" in str(allocator_settings).replace(" ", "")


@dataclass(frozen=True)
class Lengths:
    """The caps that the config sets, in tokens."""

    prompt: int
    response: int
    total: int
    """The longest sequence trained on: usually the sum, less where one budget covers both."""
    prompt_capped: bool = True
    """False where nothing limits a prompt: `prompt` is then an assumption, which real lengths replace."""


@dataclass(frozen=True)
class RealLengths:
    """What the lengths are known to be. A field that is None falls back to its cap."""

    source: str
    prompt_mean: float | None = None
    prompt_max: int | None = None
    response_mean: float | None = None
    response_max: int | None = None
    typical: bool = False
    """The responses are those of other runs on this data, so this model's may be much shorter."""


@dataclass(frozen=True)
class Pass:
    """One micro-batch through a model on one GPU. Exactly one of `sequences` and `token_budget` is set."""

    sequences: int | None = None
    token_budget: int | None = None
    """Tokens on one GPU, after sequence parallelism has divided them."""
    available: int | None = None
    """Sequences that the rank has to cut micro-batches from, which bounds both of the above."""
    padding: Literal["removed", "longest", "cap"] = "removed"
    logits_over: Literal["all", "response"] = "all"
    log_probs: LogProbs = "log-softmax"
    """How logits become log-probs: flash-attn's cross-entropy over the logits, a whole log-softmax or
    log-sum-exp, a log-softmax per row, a cast of all logits to fp32 first, Megatron's cross-entropy over such a cast,
    a kernel or chunked head that never holds the logits whole (`fused`), or whole logits cast and reduced a chunk at a
    time (`chunked`)."""
    temperature_copy: bool = False
    entropy: Literal["none", "full", "compiled", "chunked"] = "none"
    temperature_in_place: bool = False
    """`logits.div_(temperature)`: free in the forward pass, but not in the backward one."""
    scores_response_only: bool = False
    """Logits cover every token, but log-probs and entropy are taken from a slice of them."""
    keeps_logits: bool = False
    """The model's output is still referenced during the backward pass by the code that asked for it."""
    chunk_tokens: int = 1024
    """Tokens whose logits are worked on at once under `fused` and `chunked`."""
    sorted_among: int | None = None
    """A rank orders this many sequences from short to long and back, so its longest share a micro-batch."""
    budget_omits_padding: bool = False
    """The token budget counts real tokens though rows are padded, so short rows make the heaviest micro-batch."""
    one_hot_gradient: bool = False
    """The backward pass marks each token's label in two int64 tensors as large as the logits."""


@dataclass(frozen=True)
class Lora:
    rank: int
    targets: tuple[str, ...] = ()
    """Module names such as `q_proj`; empty for all linear layers."""
    dtype: Dtype = "fp32"
    """PEFT keeps adapters in fp32 on a 16-bit base, unless the trainer casts them back."""
    frozen_copies: int = 0
    """Further adapters that are only read, such as a reference policy's."""


@dataclass(frozen=True)
class Role:
    """One model in the job. It is trained if it has a `train` pass."""

    kind: RoleKind
    model: ModelShape
    sharding: Sharding
    shards: int
    """GPUs that the sharding divides state among (for Megatron, the data-parallel size)."""
    pool: str = "train"
    """Roles and engines with the same pool take turns on the same GPUs."""
    weight_dtype: Dtype = "fp32"
    compute_dtype: Dtype = "bf16"
    master_weights: bool = False
    """Whether the optimizer keeps its own fp32 copy and moments beside 16-bit weights, as DeepSpeed does."""
    tensor_parallel: int = 1
    pipeline_parallel: int = 1
    sequence_parallel: int = 1
    """Ulysses, ring or context parallelism: GPUs that share each sequence's tokens."""
    expert_parallel: int = 1
    offload_weights: Offload = "never"
    offload_gradients: Offload = "never"
    offload_optimizer: Offload = "never"
    checkpointing: bool = False
    attention: Literal["flash", "sdpa", "eager", "unmasked-sdpa"] = "flash"
    """All but `flash` repeat keys and values for every head. `sdpa` also holds a mask, and `eager` the scores."""
    lora: Lora | None = None
    accumulates: bool = True
    """Whether an update has several micro-batches, so that gradients are alive during a forward pass."""
    train: Pass | None = None
    infer: Pass | None = None
    optimizer: Literal["foreach", "fused", "per-tensor", "8-bit", "compensated"] = "foreach"
    """torch's AdamW defaults to `foreach` on a GPU, whose step makes a temporary as large as one moment.
    `compensated` keeps both moments in 16 bits, and a third such tensor for Kahan summation."""
    gradient_dtype: Dtype | None = None
    """What gradients accumulate in, where that isn't the weights' dtype (or Megatron's fp32)."""
    offload_activations: bool = False
    keeps_gathered: bool = False
    """FSDP's `reshard_after_forward=False` or `SHARD_GRAD_OP`: every layer stays whole until its backward pass."""
    bucket_elements: int = 500_000_000
    """DeepSpeed's `reduce_bucket_size`. Its `auto` is the hidden size squared."""
    splits_activations: bool = True
    """Whether tensor parallelism also divides the tokens between layers (Megatron's `sequence_parallel`)."""
    own_process: bool = False
    """It has a CUDA context and NCCL buffers of its own, as a Ray actor for each role does."""
    checkpointed: Literal["layers", "modules", "mlp"] = "layers"
    """What `checkpointing` wraps: each layer, each of its two norms, attention and MLP, or the MLP alone."""
    saves_gathered_inputs: bool = False
    """Under sequence parallelism, older DTensors gather a batch of several rows for each linear layer, and save it."""
    overlaps_reduction: bool = False
    """DeepSpeed's `overlap_comm`, for which stages 1 and 2 keep a second bucket."""
    live_elements: int = 1_000_000_000
    """DeepSpeed's `stage3_max_live_parameters`. Prefetching runs ahead until this many are gathered."""
    secondary_shards: int = 1
    """DeepSpeed's `zero_hpz_partition_size`. Above 1, that many GPUs share a second copy of the weights."""


@dataclass(frozen=True)
class Engine:
    """What generates the rollouts. `transformers` generates with the actor itself."""

    kind: Literal["vllm", "sglang", "transformers"]
    model: ModelShape
    pool: str = "train"
    share: float = 0.9
    share_of: Literal["free-for-kv", "free", "total", "total-with-others", "total-must-be-free"] = "total"
    """What `share` means. In order: the KV cache is that share of what is free once weights are loaded (a patched
    vLLM 0.6.3); weights and KV are that share of what is free (SGLang); the engine takes that share of the card
    (vLLM 0.7); everything on the card counts against it (V1 before 0.9.1); as `total`, but it won't start
    unless that much is free (from 0.9.1)."""
    tensor_parallel: int = 1
    pipeline_parallel: int = 1
    dtype: Dtype = "bf16"
    sleep: Literal["never", "cache", "to-host", "discard"] = "never"
    """What it gives up during training: nothing, the KV cache, or that and its weights (to the host, or dropped)."""
    sync: Literal["whole-model", "state-dict", "per-tensor", "bucket", "none"] = "per-tensor"
    sync_bucket_bytes: int = 0
    cache_awake_in_sync: bool = False
    cuda_graphs: bool = False
    own_process: bool = False
    max_length: int | None = None
    max_batched_tokens: int | None = None
    sequences: int | None = None
    """How many are generated at once on one GPU, for `transformers`."""
    max_sequences: int | None = None
    """vLLM's `max_num_seqs`."""
    cache_dtype: Dtype | None = None
    """The KV cache's, where it isn't `dtype`."""
    starts_first: bool = False
    """It sizes its cache and goes to sleep before any role is loaded."""
    built_to_sleep: bool = False
    """It takes its memory from a pool that it could give up, even where `sleep` is `never`."""
    pauses_expandable_segments: bool = False
    """The trainer turns them off while the engine makes its pool, so the engine has no cause to refuse them."""


@dataclass(frozen=True)
class Workload:
    roles: tuple[Role, ...]
    lengths: Lengths
    engine: Engine | None = None
    gpus_per_node: int = 1
    saves_checkpoints: bool = True
    expandable_segments: bool = False
    """Whether the trainer's allocator can grow and shrink its blocks in place, which leaves little stranded."""
    assumptions: tuple[str, ...] = ()

    @cached_property
    def digest(self) -> str:
        """Equal for two jobs that put the same things on their GPUs."""
        return sha256(repr(self).encode(errors="replace")).hexdigest()
