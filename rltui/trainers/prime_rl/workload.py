"""What prime-rl keeps on a GPU, in the memory model's terms. The trainer and vLLM never share one."""

from __future__ import annotations

from dataclasses import replace

from rltui.trainers.kit.backends import fsdp, vllm
from rltui.trainers.prime_rl import keys
from rltui.trainers.prime_rl.layout import PrimeRl
from rltui.trainers.prime_rl.releases import RELEASES
from rltui.trainers.trainer import NotModelledError
from rltui.workload.model import ModelShape
from rltui.workload.roles import Dtype, Engine, Lengths, Lora, Pass, Role, Workload

VOCABULARY_CHUNK = 8192
"""The fused head works on this many logits of each token at once."""
ASSUMED_PROMPT = 512
_DTYPES: dict[str, Dtype] = {"float32": "fp32", "float16": "fp16"}
_DESCRIBED = {
    "trainer.optim.type": ("adamw",),
    "trainer.model.ac.mode": ("full",),
    "trainer.model.ac.freq": (1,),
    "trainer.model.tp": (1,),
    "trainer.model.fp8": (False,),
    "trainer.model.full_offload": (False,),
    "trainer.model.quantization": (),
    "trainer.model.debug.num_layers": (),
    "trainer.max_concurrent_runs": (1,),
    "inference.vllm.quantization": (),
    "inference.quantization": (),
    "inference.deployment.type": ("single_node", "multi_node"),
}
"""The values, besides None, for which the memory model holds."""


def workload(job: PrimeRl) -> Workload:
    for key, values in _DESCRIBED.items():
        if (value := job.config.get(key)) is not None and value not in values:
            raise NotModelledError(f"{key} is {'on' if value == {} else value}")
    model = job.modelled(job.deciding(keys.MODEL))
    if model.experts or model.vision_parameters:
        kind = "has experts, which prime-rl runs with its own kernels" if model.experts else "also reads images"
        raise NotModelledError(f"{model.name} {kind}")
    assumptions = ["The trainer's layers are counted as those of transformers, without torch.compile."]
    if job.config.flag(keys.OPTIMIZER_OFFLOAD):
        assumptions.append("The optimizer is counted for the whole update, though it returns only for its own step.")
    return Workload(
        roles=(_trainer(job, model),),
        lengths=_lengths(job),
        engine=_engine(job) if job.is_on("inference") else None,
        gpus_per_node=min(job.train_gpus, job.size(keys.GPUS_PER_NODE)),
        saves_checkpoints=job.is_on("trainer.ckpt"),
        expandable_segments=True,
        assumptions=tuple(assumptions),
    )


def _lengths(job: PrimeRl) -> Lengths:
    """Only the sum is capped. A row is packed full whatever its samples' lengths."""
    total = job.size(job.deciding(keys.ROLLOUT_LENGTH))
    response = min(job.size(keys.RESPONSE_LENGTH, total), total)
    return Lengths(max(total - response, min(ASSUMED_PROMPT, total)), response, total)


def _trainer(job: PrimeRl, model: ModelShape) -> Role:
    config, together = job.config, job.size(keys.CONTEXT_PARALLEL)
    shards = job.train_gpus // job.size(keys.REPLICAS)
    if nodes := config.integer("deployment.nodes_per_fsdp_group", 0):
        shards = nodes * job.size(keys.GPUS_PER_NODE)
    dtype = _DTYPES.get(config.text("trainer.model.optimization_dtype"), "bf16")
    offloads = job.is_on("trainer.model.ac_offloading")
    is_checkpointed = job.is_on("trainer.model.ac") or job.is_written("trainer.model.ac.freq")
    role = Role(
        "actor",
        model,
        "fsdp2",
        max(1, shards),
        weight_dtype=dtype,
        sequence_parallel=together,
        offload_optimizer="idle" if config.flag(keys.OPTIMIZER_OFFLOAD) else "never",
        checkpointing=is_checkpointed or (offloads and job.has("offload-checkpoints")),
        offload_activations=offloads,
        lora=_lora(job, dtype) if job.is_on(keys.LORA) else None,
        train=_pass(job, model, -(-job.row // together)),
        keeps_gathered=not config.flag("trainer.model.reshard_after_forward"),
    )
    return fsdp.on_the_host(role) if config.flag(keys.FSDP_OFFLOAD) else role


def _pass(job: PrimeRl, model: ModelShape, tokens: int) -> Pass:
    row = Pass(token_budget=tokens)
    if job.config.get(keys.HEAD_CHUNK) == "disabled":
        return replace(row, log_probs="fp32", temperature_copy=True, entropy="compiled")
    # The memory model counts a chunk in tokens of the whole vocabulary.
    logits = min(tokens, job.size(keys.HEAD_CHUNK)) * min(model.vocab, VOCABULARY_CHUNK)
    return replace(row, log_probs="fused", chunk_tokens=-(-logits // model.vocab))


def _lora(job: PrimeRl, dtype: Dtype) -> Lora:
    names = job.config.get(f"{keys.LORA}.target_modules")
    targets = (
        tuple(map(str, names)) if isinstance(names, list) and job.is_written(f"{keys.LORA}.target_modules") else ()
    )
    return Lora(job.size(f"{keys.LORA}.rank"), targets, dtype)


def _engine(job: PrimeRl) -> Engine:
    model = job.modelled(job.deciding(keys.ENGINE_MODEL))
    return Engine(
        "vllm",
        model,
        pool="rollout",
        share=job.config.number(job.key(keys.ENGINE_SHARE)),
        share_of=vllm.share_meaning(vllm.version_in_use(job.job.versions, RELEASES.table, job.release.nearest)),
        tensor_parallel=job.size(keys.ENGINE_PARALLEL),
        dtype=_DTYPES.get(job.config.text(job.key("inference.vllm.dtype")), "bf16"),
        cuda_graphs=not job.config.flag(job.key("inference.vllm.enforce_eager")),
        own_process=True,
        max_length=job.config.integer(job.key(keys.ENGINE_LENGTH), 0) or model.max_positions,
    )
