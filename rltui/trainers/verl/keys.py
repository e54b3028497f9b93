"""The names of the keys that several rules read."""

from pathlib import Path

from rltui.trainers.kit.keys import Keys

KEYS = Keys(Path(__file__).parent)

ROOT = "actor_rollout_ref"
MODEL = f"{ROOT}.model"
ACTOR = f"{ROOT}.actor"
REF = f"{ROOT}.ref"
ROLLOUT = f"{ROOT}.rollout"

GPUS_PER_NODE = "trainer.n_gpus_per_node"
NODES = "trainer.nnodes"
GPU_KEYS = (GPUS_PER_NODE, NODES)

TRAIN_BATCH = "data.train_batch_size"
GEN_BATCH = "data.gen_batch_size"
VAL_BATCH = "data.val_batch_size"
GROUP = f"{ROLLOUT}.n"
AGENTS = f"{ROLLOUT}.n_agent"

PROMPT_LENGTH = "data.max_prompt_length"
RESPONSE_LENGTH = "data.max_response_length"
LENGTH_KEYS = (PROMPT_LENGTH, RESPONSE_LENGTH)
START_LENGTH = "data.max_start_length"
OBSERVATION_LENGTH = "data.max_obs_length"
TURNS = "max_turns"

MODEL_PATH = f"{MODEL}.path"
CRITIC_PATH = "critic.model.path"
STRATEGY = f"{ACTOR}.strategy"
ESTIMATOR = "algorithm.adv_estimator"

ENGINE = f"{ROLLOUT}.name"
ENGINE_TP = f"{ROLLOUT}.tensor_model_parallel_size"
ENGINE_SHARE = f"{ROLLOUT}.gpu_memory_utilization"
ENGINE_LENGTH = f"{ROLLOUT}.max_model_len"
BATCHED_TOKENS = f"{ROLLOUT}.max_num_batched_tokens"
FREE_CACHE = f"{ROLLOUT}.free_cache_engine"
EAGER = f"{ROLLOUT}.enforce_eager"


def short(key: str) -> str:
    """Without the prefix that most keys share, to fit 80 columns."""
    return key.removeprefix(f"{ROOT}.")
