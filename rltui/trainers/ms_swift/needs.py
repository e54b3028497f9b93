"""What an ms-swift job needs from the machine."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rltui.trainers.checks import if_known
from rltui.trainers.ms_swift.layers import RUN_FOLDER
from rltui.trainers.ms_swift.layout import ENGINE_LENGTH, Swift
from rltui.workload.needs import CheckpointNeed, DataNeed, ModelNeed, Needs
from rltui.workload.roles import Lengths

_DATA_FILE = re.compile(r"(?:(?:hf|ms)::)?([^:]+\.(?:jsonl?|csv|parquet))(?::[^#]*)?(#\d+)?", re.IGNORECASE)


def needs(layout: Swift) -> Needs:
    values, count = layout.config.values, if_known(lambda: layout.processes)
    trains = layout.command.subcommand in ("rlhf", "sft", "pt")
    steps, name = values.get("train_iters" if layout.on_megatron else "max_steps"), values.get("run_name")
    generates = not layout.unplanned and if_known(lambda: layout.placement) not in (None, "none")
    return Needs(
        models=tuple(_models(layout)),
        data=tuple(_data(layout)),
        lengths=None if layout.unplanned else if_known(lambda: lengths(layout, 0)),
        length_keys=("max_length", layout.response_key),
        gpus_per_node=count.per_node if count and trains else None,
        nodes=count.nodes if count else None,
        gpu_keys=count.keys if count else (),
        bf16=values.get("torch_dtype") == "bfloat16",
        flash_attention=values.get("attn_impl") in ("flash_attn", "flash_attention_2"),
        engine="vllm" if generates else None,
        packages=tuple(package for key, package in _PACKAGES.items() if values.get(key)),
        checkpoints=_checkpoints(layout) if trains and "output_dir" in values else None,
        total_steps=steps if isinstance(steps, int) and steps > 0 else None,
        experiment=name if isinstance(name, str) else None,
    )


_PACKAGES = {"deepspeed": "deepspeed", "use_liger_kernel": "liger-kernel"}


def lengths(layout: Swift, assumed_prompt: int) -> Lengths:
    """`max_length` caps the prompt, and a colocated vLLM's own limit the whole."""
    cap, response = layout.optional_size("max_length"), layout.size(layout.response_key)
    limit = layout.optional_size(ENGINE_LENGTH) if layout.placement == "colocate" else None
    prompt = cap or assumed_prompt
    total = min(prompt + response, limit or prompt + response)
    return Lengths(min(prompt, total), min(response, total), total, prompt_capped=cap is not None)


def _models(layout: Swift) -> Iterator[ModelNeed]:
    values = layout.config.values
    if not isinstance(values.get("model"), str):
        return
    asks_hub = values.get("use_hf") is True or layout.job.environment.get("USE_HF", "").lower() in ("1", "true")
    revision = values.get("model_revision")
    for key in ("model", "ref_model", "reward_model", "teacher_model"):
        written = values.get(key)
        for path in written if isinstance(written, list) else [written]:
            if isinstance(path, str):
                own = revision if key == "model" and asks_hub and isinstance(revision, str) else None
                yield ModelNeed(key, path, own, on_modelscope=not asks_hub)


def _data(layout: Swift) -> Iterator[DataNeed]:
    """Any other name may be a hub's or one that a plug-in registers. `#N` samples N rows, with repeats if need be."""
    for key in ("dataset", "val_dataset"):
        written = layout.config.values.get(key)
        matches = [_DATA_FILE.fullmatch(str(each)) for each in written] if isinstance(written, list) else []
        if paths := tuple(match[1] for match in matches if match):
            yield DataNeed(key, paths, split="train" if key == "dataset" else "validation")


def _checkpoints(layout: Swift) -> CheckpointNeed:
    values = layout.config.values
    folder, kept, is_versioned = values.get("output_dir"), values.get("save_total_limit"), RUN_FOLDER in values
    resume_with: dict[str, object] = {"resume_from_checkpoint": "{checkpoint}"}
    if layout.on_megatron:
        key = "mcore_model" if values.get(layout.tuner_key) == "full" else "mcore_adapter"
        resume_with = {key: "{checkpoint}", "finetune": False}
    restorable = not (values.get("save_only_model") or values.get("no_save_optim") or layout.uses_ray)
    return CheckpointNeed(
        saves=values.get("save_strategy") != "no",
        save_key="save_strategy",
        start_saving={"save_strategy": "steps"},
        folder=folder if isinstance(folder, str) and not is_versioned else None,
        folder_key=RUN_FOLDER if is_versioned else "output_dir",
        step_glob="checkpoint-*",
        kept=kept if isinstance(kept, int) else None,
        resumes="when-told" if restorable else "never",
        resume_with=resume_with if restorable else {},
        same_gpu_count=bool(layout.on_megatron or values.get("deepspeed") or values.get("fsdp")),
        # Each is written after the weights and the optimizer.
        whole_with=("latest_checkpointed_iteration.txt" if layout.on_megatron else "trainer_state.json",),
    )
