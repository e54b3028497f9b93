"""The flags that a release declares, and the few of Megatron's and SGLang's that a plan reads."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rltui.trainers.flags import Flag, Flags, FlagType
from rltui.trainers.kit.schemas.argparse import read_flags

TENSOR, PIPELINE, CONTEXT = "tensor_model_parallel_size", "pipeline_model_parallel_size", "context_parallel_size"
EXPERT, EXPERT_TENSOR = "expert_model_parallel_size", "expert_tensor_parallel_size"
ENDS = ("decoder_first_pipeline_num_layers", "decoder_last_pipeline_num_layers")
PROMPTS, GROUP, UPDATE_SIZE = "rollout_batch_size", "n_samples_per_prompt", "global_batch_size"
UPDATE_COUNT, MICRO, BUDGET = "num_steps_per_rollout", "micro_batch_size", "max_tokens_per_gpu"
NODES, GPUS = "actor_num_nodes", "actor_num_gpus_per_node"
ENGINE_GPUS, ENGINE_SIZE, SHARE = "rollout_num_gpus", "rollout_num_gpus_per_engine", "sglang_mem_fraction_static"
MODEL = "hf_checkpoint"


def _flag(key: str, kind: FlagType, default: object = None, *others: str) -> Flag:
    names = (f"--{key.replace('_', '-')}", *others)
    return Flag(key, names, kind, False, nargs=0, const=True) if kind == "bool" else Flag(key, names, kind, default)


# These parsers take hundreds more, which are in neither trainer's source.
BORROWED = (
    *(_flag(key, "int", 1) for key in (TENSOR, PIPELINE, CONTEXT, EXPERT, MICRO)),
    *(_flag(key, "int") for key in (EXPERT_TENSOR, *ENDS, UPDATE_SIZE, "save_interval", "eval_interval")),
    *(_flag(key, "str") for key in ("load", "save", "recompute_granularity", "recompute_method")),
    *(_flag(key, "bool") for key in ("sequence_parallel", "optimizer_cpu_offload", "use_precision_aware_optimizer")),
    _flag("recompute_num_layers", "int"),
    _flag("lr", "float"),
    _flag(SHARE, "float"),
    _flag("sglang_dp_size", "int", 1, "--sglang-data-parallel-size"),
    _flag("sglang_pp_size", "int", 1, "--sglang-pipeline-parallel-size"),
    _flag("sglang_enable_dp_attention", "bool"),
    _flag("sglang_disable_cuda_graph", "bool"),
    _flag("prefill_num_servers", "int"),
)


def reset_names(source: str) -> list[str]:
    """Megatron's own flags among the declared ones."""
    return re.findall(r"""\breset_arg\(\s*parser,\s*["'](--[\w-]+)""", source)


def declared_flags(source: str) -> list[Flag]:
    """`reset_arg` gives a flag of Megatron's another default, or declares it for a back end that lacks it."""
    return read_flags(re.sub(r"(?<!def )\breset_arg\(\s*parser,", "parser.add_argument(", source))


def with_borrowed(own: Iterable[Flag]) -> Flags:
    flags = list(own)
    taken = {flag.key for flag in flags}
    return Flags((*flags, *(flag for flag in BORROWED if flag.key not in taken)), abbreviations=False)
