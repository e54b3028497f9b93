"""The keys that several of this folder's files read."""

from pathlib import Path

from rltui.trainers.kit.keys import Keys

KEYS = Keys(Path(__file__).parent)

CONFIG = "config"
ACTOR, CRITIC, REFERENCE, ROLLOUT = "worker.actor", "worker.critic", "worker.ref", "worker.rollout"
PROMPTS, GENERATED_PROMPTS, GROUP = "data.rollout_batch_size", "data.mini_rollout_batch_size", f"{ROLLOUT}.n"
PROMPT_LENGTH, RESPONSE_LENGTH = "data.max_prompt_length", "data.max_response_length"
PROMPT_FORMAT = "data.format_prompt"
GPUS_PER_NODE, NODES = "trainer.n_gpus_per_node", "trainer.nnodes"
ENGINE_PARALLEL, ENGINE_SHARE = f"{ROLLOUT}.tensor_parallel_size", f"{ROLLOUT}.gpu_memory_utilization"
BATCHED_TOKENS = f"{ROLLOUT}.max_num_batched_tokens"
ESTIMATOR, LOGGERS = "algorithm.adv_estimator", "trainer.logger"
LOAD_PATH = "trainer.load_checkpoint_path"

# Under ACTOR and CRITIC.
UPDATE = "global_batch_size"
MICRO_BATCH, READING_BATCH = "micro_batch_size_per_device_for_update", "micro_batch_size_per_device_for_experience"
ULYSSES, MODEL_PATH, CPU_OFFLOAD = "ulysses_size", "model.model_path", "fsdp.enable_cpu_offload"
