"""The keys that several of this folder's files read."""

from pathlib import Path

from rltui.trainers.kit.keys import Keys

KEYS = Keys(Path(__file__).parent)

BATCH, TOKEN_BATCH, GROUP = "orchestrator.batch_size", "orchestrator.token_batch_size", "orchestrator.group_size"
TRAIN_GPUS, INFER_GPUS = "deployment.num_train_gpus", "deployment.num_infer_gpus"
NODES = ("deployment.num_train_nodes", "deployment.num_infer_nodes")
GPUS_PER_NODE = "deployment.gpus_per_node"
MODEL, ROW, ROLLOUT_LENGTH = "trainer.model.name", "trainer.model.seq_len", "orchestrator.seq_len"
RESPONSE_LENGTH = "orchestrator.train.sampling.max_completion_tokens"
CONTEXT_PARALLEL, REPLICAS = "trainer.model.cp", "trainer.model.dp_replicate"
LORA, HEAD_CHUNK = "trainer.model.lora", "trainer.model.fused_lm_head_token_chunk_size"
OPTIMIZER_OFFLOAD, FSDP_OFFLOAD = "trainer.model.optim_cpu_offload", "trainer.model.fsdp_cpu_offload"
ENGINE_MODEL, ENGINE_LENGTH = "inference.vllm.model", "inference.vllm.max_model_len"
ENGINE_PARALLEL, ENGINE_SHARE = "inference.vllm.tensor_parallel_size", "inference.vllm.gpu_memory_utilization"

USUAL_BATCH = 128
"""What `resolve_batching` takes when neither batch size is given."""

SHARED = {
    "seq_len": (ROW, ROLLOUT_LENGTH),
    "model.name": (MODEL, "orchestrator.model.name", ENGINE_MODEL),
    "max_steps": ("trainer.max_steps", "orchestrator.max_steps"),
    "ckpt.output_dir": ("trainer.ckpt.output_dir",),
    **{
        f"ckpt.{name}": (f"trainer.ckpt.{name}", f"orchestrator.ckpt.{name}")
        for name in ("interval", "keep_last", "keep_interval", "resume_step")
    },
}
"""Top-level keys, and the keys of the three processes that each fills in."""
