"""The arguments of transformers' Trainer, and what it keeps on a GPU for each model."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from rltui.trainers.kit.backends.accelerate import ZERO, ShardingPlan
from rltui.trainers.kit.backends.deepspeed import frozen_sharding
from rltui.trainers.kit.releases import named
from rltui.trainers.kit.schemas.dataclasses import Field, classes_in, inherited_fields
from rltui.trainers.kit.schemas.python_source import parse_python
from rltui.trainers.source import find_source, load_table, parse_version
from rltui.workload.roles import Dtype, Role, RoleKind

if TYPE_CHECKING:
    from rltui.trainers.config import Config
    from rltui.trainers.trainer import Job, SourceSearch
    from rltui.workload.model import ModelShape

TABLE_PATH = Path(__file__).with_name("transformers.json")
DTYPES: dict[str, Dtype] = {"float32": "fp32", "bfloat16": "bf16", "float16": "fp16", "half": "fp16"}

_SOURCE = "transformers/training_args.py"


def installed_arguments(search: SourceSearch) -> dict[str, Field]:
    """The fields of TrainingArguments; none where its source isn't found."""
    tree = find_source(search, _SOURCE)
    module = parse_python(tree.read(_SOURCE) or "") if tree else None
    return inherited_fields("TrainingArguments", classes_in(module)) if module else {}


def arguments_of_any_release(likeliest: str) -> dict[str, Field]:
    """Every field that any release has had, with the defaults of one."""
    known = load_table(TABLE_PATH)
    rows = named(
        {name: spans[-1][2] for name, spans in known.spans.items()} | known.at(likeliest), "TrainingArguments."
    )
    fields = {key: Field.from_json(row) for key, row in rows.items()}
    return {key: each._replace(note="") if each.note == "required" else each for key, each in fields.items()}


def mixed_precision(config: Config) -> Dtype | None:
    """None without mixed precision."""
    chosen = config.get("mixed_precision")
    if (
        config.flag("fp16")
        or config.get("deepspeed.fp16.enabled") is True
        or (chosen == "fp16" and not config.flag("bf16"))
    ):
        return "fp16"
    return "bf16" if config.flag("bf16") or chosen == "bf16" or config.get("deepspeed.bf16.enabled") is True else None


def trained_role(config: Config, plan: ShardingPlan, loaded: Role) -> Role:
    """`loaded` has the weights as they come from disk."""
    mixed, lora = mixed_precision(config), loaded.lora
    # DeepSpeed casts the weights to 16 bits; accelerate casts the ones that FSDP trains to fp32.
    upcast = plan.sharding in ("fsdp", "fsdp2") and mixed is not None and lora is None
    weights: Dtype = mixed if plan.deepspeed and mixed else "fp32" if upcast else loaded.weight_dtype
    return replace(
        loaded,
        weight_dtype=weights,
        compute_dtype=mixed or weights,
        master_weights=plan.deepspeed and weights != "fp32",
        offload_weights="always" if plan.offloads_weights else "never",
        offload_gradients="always" if plan.offloads_optimizer and plan.sharding != "zero1" else "never",
        offload_optimizer="always" if plan.offloads_optimizer else "never",
        lora=lora and replace(lora, dtype=weights if plan.deepspeed else "fp32"),
        accumulates=config.size("gradient_accumulation_steps") > 1,
        keeps_gathered=plan.keeps_gathered,
        bucket_elements=_elements(config, "reduce_bucket_size", Role.bucket_elements, auto=loaded.model.hidden**2),
        overlaps_reduction=config.get(f"{ZERO}.overlap_comm") is True,
        live_elements=_elements(config, "stage3_max_live_parameters", Role.live_elements),
        secondary_shards=_elements(config, "zero_hpz_partition_size", 1),
        gradient_dtype="fp32" if config.get("deepspeed.data_types.grad_accum_dtype") == "fp32" else None,
    )


def frozen_role(kind: RoleKind, model: ModelShape, loaded: Dtype, plan: ShardingPlan, actor: Role) -> Role:
    """A frozen model is sharded, and offloaded, only where weights are; DeepSpeed casts it to 16 bits."""
    return Role(
        kind,
        model,
        frozen_sharding(plan.sharding),
        actor.shards,
        weight_dtype=actor.weight_dtype if plan.deepspeed else loaded,
        compute_dtype=actor.compute_dtype,
        sequence_parallel=actor.sequence_parallel,
        offload_weights=actor.offload_weights,
        attention=actor.attention,
        infer=actor.infer,
    )


def attention_kind(kernel: str | None) -> Literal["flash", "eager", "sdpa"]:
    return "flash" if "flash" in (kernel or "") else "eager" if kernel == "eager" else "sdpa"


def optimizer_kind(job: Job, *, is_recent: bool) -> Literal["foreach", "fused", "8-bit"]:
    """`is_recent` stands in for torch's version where that is unknown."""
    name, torch = job.config.get("optim"), parse_version(job.versions.get("torch"))
    if name is None:
        # transformers prefers the fused AdamW from 4.55, on torch 2.8.
        recent = torch >= (2, 8, 0) if torch else is_recent
        return "fused" if recent else "foreach"
    return "8-bit" if "8bit" in str(name) else "fused" if "fused" in str(name) else "foreach"


def _elements(config: Config, option: str, default: int, auto: int | None = None) -> int:
    """DeepSpeed's sizes are often written as floats, such as 5e8."""
    value = config.get(f"{ZERO}.{option}")
    if isinstance(value, int | float) and 0 <= value < math.inf:
        return int(value)
    return auto if auto and value == "auto" else default
