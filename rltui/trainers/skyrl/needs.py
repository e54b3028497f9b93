"""What a SkyRL job needs from the world."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.trainers.checks import if_known
from rltui.trainers.skyrl.layout import (
    ENGINE,
    PROMPT_LENGTH,
    PROMPTS,
    RESPONSE_LENGTH,
    SkyRl,
    gpus_key,
    model_key,
    nodes_key,
)
from rltui.workload.needs import CheckpointNeed, DataNeed, ModelNeed, Needs

_FOLDER, _EVERY, _RESUME, _LOGGER = (
    "trainer.ckpt_path",
    "trainer.ckpt_interval",
    "trainer.resume_mode",
    "trainer.logger",
)


def needs(layout: SkyRl) -> Needs:
    values = layout.config.values
    per_node, nodes = if_known(lambda: layout.footprint) or (None, None)
    backend = values.get(layout.key(f"{ENGINE}.backend"))
    paths = {key: path for role in ("policy", "critic", "ref") if (path := _text(layout, key := model_key(role)))}
    return Needs(
        models=tuple(ModelNeed(*each) for each in paths.items()) if model_key("policy") in paths else (),
        data=tuple(_data(layout)),
        lengths=if_known(lambda: layout.lengths),
        length_keys=(PROMPT_LENGTH, RESPONSE_LENGTH),
        gpus_per_node=per_node,
        nodes=nodes,
        gpu_keys=(gpus_key("policy"), nodes_key("policy")),
        bf16=values.get("trainer.bf16") is True,
        flash_attention=values.get("trainer.flash_attn") is True,
        engine="vllm" if backend == "vllm" else "sglang" if backend == "sglang" else None,
        uses_ray=True,
        checkpoints=_checkpoints(layout),
        log_to_console=_console(layout),
        experiment=_text(layout, "trainer.run_name") if "trainer.run_name" in layout.config.origins else None,
    )


def _text(layout: SkyRl, key: str) -> str | None:
    return if_known(lambda: layout.config.text(key))


def _console(layout: SkyRl) -> dict[str, object]:
    """Only where it can be added, since replacing the user's tracker would lose their curves."""
    logger = layout.config.values.get(_LOGGER)
    loggers = [logger] if isinstance(logger, str) else logger
    can_add = isinstance(loggers, list) and "console" not in loggers and layout.release.surely_has("several-loggers")
    return {_LOGGER: [*loggers, "console"]} if can_add and isinstance(loggers, list) else {}


def _data(layout: SkyRl) -> Iterator[DataNeed]:
    """A project's own program may load its data in its own way, so only its files' presence is asked for."""
    entry = layout.release.entry
    is_stock = entry.is_stock or (bool(entry.source) and "_dataset" not in entry.source)
    evaluates = layout.size_if_known("trainer.eval_interval") is not None
    for key in ("data.train_data", "data.val_data")[: 1 + evaluates]:
        value = layout.config.values.get(key)
        paths = [value] if isinstance(value, str) else value
        if not (paths and isinstance(paths, list) and all(isinstance(path, str) for path in paths)):
            return
        if not all(path.endswith((".parquet", ".json", ".jsonl")) for path in paths):
            return
        if not is_stock:
            if key in layout.config.origins:
                yield DataNeed(key, tuple(paths))
            continue
        is_training = key == "data.train_data"
        yield DataNeed(
            key,
            tuple(paths),
            columns=("prompt",),
            prompt_column="prompt",
            minimum_rows=layout.size_if_known(PROMPTS) if is_training else None,
            minimum_rows_key=PROMPTS,
            overlong="dropped",
            length_limit=layout.size_if_known(PROMPT_LENGTH),
            length_key=PROMPT_LENGTH,
        )


def _checkpoints(layout: SkyRl) -> CheckpointNeed:
    folder = _text(layout, _FOLDER)
    return CheckpointNeed(
        saves=if_known(lambda: layout.config.integer(_EVERY) > 0),
        save_key=_EVERY,
        start_saving={_EVERY: 10},
        folder=None if folder is None or "://" in folder else folder,
        folder_key=_FOLDER,
        step_glob="global_step_*",
        complete_marker="latest_ckpt_global_step.txt",
        kept=layout.size_if_known("trainer.max_ckpts_to_keep"),
        resumes="automatically" if layout.config.values.get(_RESUME) == "latest" else "when-told",
        resume_with={_RESUME: "latest"},
        start_afresh={_RESUME: "none"},
        same_gpu_count=layout.config.values.get("trainer.strategy") != "megatron",
        whole_with=("trainer_state.pt",),
    )
