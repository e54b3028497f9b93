"""What a job needs from the world."""

from __future__ import annotations

import posixpath

from rltui.trainers.checks import if_known
from rltui.trainers.slime import flags
from rltui.trainers.slime.layout import LENGTH_KEYS, PROMPT, TOTAL, Slime
from rltui.workload.needs import CheckpointNeed, DataNeed, ModelNeed, Needs

SAVE_EVERY = 20


def needs(layout: Slime) -> Needs:
    nodes, gpus = if_known(lambda: layout.nodes), if_known(lambda: layout.all_gpus)
    model = _text(layout, flags.MODEL)
    return Needs(
        models=(ModelNeed(flags.MODEL, model, is_spelt_out=layout.spelt_model is not None),) if model else (),
        data=_prompts(layout),
        lengths=if_known(lambda: layout.lengths),
        length_keys=layout.keys(*LENGTH_KEYS),
        gpus_per_node=-(-gpus // nodes) if gpus and nodes else None,
        nodes=nodes,
        gpu_keys=(flags.GPUS, flags.NODES, *(() if layout.on("colocate") else (flags.ENGINE_GPUS,))),
        bf16=not layout.on("fp16"),
        flash_attention=layout.config.values.get("attention_backend") == "flash",
        engine="sglang" if layout.has_engines else None,
        uses_ray=True,
        checkpoints=_checkpoints(layout) if layout.trains else None,
        total_steps=layout.size_if_known("num_rollout"),
        experiment=_text(layout, "wandb_group"),
    )


def _text(layout: Slime, key: str) -> str | None:
    value = layout.config.values.get(key)
    return value if isinstance(value, str) and value else None


def _prompts(layout: Slime) -> tuple[DataNeed, ...]:
    path = _text(layout, "prompt_data")
    if not path or not layout.on("rollout_global_dataset") or "data_source_path" in layout.config.origins:
        return ()
    column, is_chat = _text(layout, "input_key"), layout.on("apply_chat_template")
    limit_key = PROMPT if layout.on(PROMPT) else TOTAL
    limit = layout.size_if_known(limit_key) if is_chat else None  # Without a template, chat prompts aren't measured.
    need = DataNeed(
        "prompt_data",
        (path.partition("@[")[0],),  # What follows is a slice of its rows.
        columns=tuple(filter(None, (column, _text(layout, "label_key")))),
        prompt_column=None if layout.on("multimodal_keys") else column,
        chat_template=is_chat,
        overlong="dropped" if limit else "kept",
        length_limit=limit and limit - (limit_key == TOTAL),
        length_key=limit_key if limit else None,
    )
    return (need,)


def _checkpoints(layout: Slime) -> CheckpointNeed:
    folder, loaded = _text(layout, "save"), _text(layout, "load")
    resolve = layout.job.launch.resolve
    loads_own = folder and loaded and posixpath.normpath(resolve(folder)) == posixpath.normpath(resolve(loaded))
    saves = layout.on("save") and (layout.on("save_interval") or layout.own("release_train"))
    resumable = folder and not layout.on("no_save_optim") and not layout.own("lora_rank")
    return CheckpointNeed(
        saves=saves,
        save_key="save_interval",
        start_saving={"save_interval": SAVE_EVERY} | ({} if layout.on("save") else {"save": "checkpoints"}),
        folder=folder,
        folder_key="save",
        step_glob="iter_*",
        complete_marker="latest_checkpointed_iteration.txt",  # Megatron writes it last, and loads what it names.
        resumes="automatically" if loads_own else "when-told" if resumable else "never",
        resume_with={"load": folder} if folder else {},
        start_afresh={"load": None} if layout.on("ref_load") else {},
        same_gpu_count=False,
    )
