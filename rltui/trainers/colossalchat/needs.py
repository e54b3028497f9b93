"""What a ColossalChat job needs from the machine."""

from __future__ import annotations

from dataclasses import replace

from rltui.trainers.checks import if_known
from rltui.trainers.colossalchat.layout import Buffer, PipelineLayout, Script
from rltui.trainers.kit.processes import nproc_per_node
from rltui.workload.needs import CheckpointNeed, DataNeed, ModelNeed, Needs
from rltui.workload.roles import Lengths

# What the first script had in its code, before they became flags.
_FIRST_PROMPT, _FIRST_TOTAL = 96, 128


def lengths(layout: Script) -> Lengths:
    config, script = layout.config, layout.release.script
    if script == "ray":
        prompt, response = config.size("max_prompt_tokens"), config.size("max_new_tokens")
        return Lengths(prompt, response, prompt + response)
    if script == "prompts":
        prompt, total = config.size("max_input_len", _FIRST_PROMPT), config.size("max_seq_len", _FIRST_TOTAL)
        return Lengths(prompt, max(1, total - prompt), total)
    total, response = config.size("max_length"), config.size("max_seq_len")
    return Lengths(max(1, total - response), response, total)


def needs(layout: Script) -> Needs:
    config, script = layout.config, layout.release.script
    models = ((key, config.values.get(key)) for key in (("model",) if script == "ray" else ("pretrain", "rm_pretrain")))
    length_keys = ("max_new_tokens", "max_prompt_tokens", "max_length", "max_seq_len", "max_input_len")
    base = Needs(
        models=tuple(ModelNeed(key, path) for key, path in models if isinstance(path, str)),
        lengths=if_known(lambda: lengths(layout)),
        length_keys=tuple(key for key in length_keys if key in config),
        packages=("colossalai",),
    )
    return _for_pipeline(layout, base) if isinstance(layout, PipelineLayout) else _for_buffers(layout, base)


def _for_buffers(buffer: Buffer, base: Needs) -> Needs:
    config = buffer.config
    key = "prompt_path" if "prompt_path" in config else "prompt_dataset"
    paths = config.values.get(key)
    paths = [paths] if isinstance(paths, str) else paths
    return replace(
        base,
        # The prompts are tokenized beforehand, so only their files are looked for.
        data=(DataNeed(key, tuple(map(str, paths))),) if isinstance(paths, list) and paths else (),
        gpus_per_node=if_known(lambda: nproc_per_node(buffer.job, config)),
        nodes=if_known(lambda: buffer.processes.nodes),
        gpu_keys=("nproc_per_node",) if "nproc_per_node" in config else (),
        bf16=config.values.get("mixed_precision") == "bf16",
        flash_attention=config.values.get("use_flash_attn") is True,
        checkpoints=_checkpoints(buffer, "save_path"),
    )


def _for_pipeline(pipeline: PipelineLayout, base: Needs) -> Needs:
    config = pipeline.config
    path, one_node = config.values.get("dataset"), config.values.get("master_address") is None
    rows = if_known(lambda: pipeline.prompts)
    return replace(
        base,
        data=(DataNeed("dataset", (path,), minimum_rows=rows, minimum_rows_key="inference_batch_size"),)
        if isinstance(path, str)
        else (),
        gpus_per_node=if_known(lambda: config.size("num_trainers") + pipeline.producer_gpus) if one_node else None,
        nodes=1 if one_node else None,
        gpu_keys=("num_trainers", "num_inferencer"),
        bf16=True,
        flash_attention=True,
        engine="vllm" if config.values.get("backend") == "vllm" else None,
        uses_ray=True,
        checkpoints=_checkpoints(pipeline, "save_dir"),
    )


def _checkpoints(layout: Script, key: str) -> CheckpointNeed:
    folder = layout.config.values.get(key)
    return CheckpointNeed(True, "save_interval", folder=folder if isinstance(folder, str) else None, folder_key=key)
