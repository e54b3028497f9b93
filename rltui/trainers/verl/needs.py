"""What a verl job needs from outside its config."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Literal

from rltui.trainers.checks import if_known
from rltui.trainers.config import UnusableValueError
from rltui.trainers.verl import keys
from rltui.trainers.verl.keys import ACTOR, MODEL, ROLLOUT
from rltui.trainers.verl.layout import VerlLayout
from rltui.trainers.verl.stages import ACTOR_UPDATE, CRITIC_UPDATE, REFERENCE, REWARD
from rltui.workload.needs import CheckpointNeed, DataNeed, ModelNeed, Needs

SAVE_EVERY = 20
NAME_KEY = "trainer.experiment_name"
FILTER_KEY = "data.filter_overlong_prompts"
SAVE_KEY, FOLDER_KEY, RESUME_KEY = "trainer.save_freq", "trainer.default_local_dir", "trainer.resume_mode"


def needs(layout: VerlLayout) -> Needs:
    config = layout.config
    on_cuda = config.values.get("trainer.device", "cuda") == "cuda"
    is_megatron = if_known(lambda: layout.is_megatron)
    data = (if_known(partial(_data, layout, key)) for key in ("data.train_files", "data.val_files"))
    return Needs(
        models=tuple(_models(layout)),
        data=tuple(filter(None, data)),
        lengths=None if layout.extends_context else if_known(lambda: layout.engine_lengths),
        length_keys=keys.LENGTH_KEYS,
        gpus_per_node=if_known(lambda: config.size(keys.GPUS_PER_NODE)) if on_cuda else None,
        nodes=if_known(lambda: config.size(keys.NODES)),
        gpu_keys=keys.GPU_KEYS,
        bf16=on_cuda and config.values.get(f"{ROLLOUT}.dtype") == "bfloat16",
        flash_attention=on_cuda and is_megatron is False and attention(layout) == "flash",
        engine=engine_kind(layout),
        packages=("tensordict", *(("megatron-core",) if is_megatron else ())),
        uses_ray=True,
        checkpoints=if_known(lambda: _checkpoints(layout)),
        log_to_console=if_known(lambda: _console_logger(layout)) or {},
        total_steps=if_known(lambda: config.size("trainer.total_training_steps")),
        experiment=if_known(lambda: config.text(NAME_KEY)) if NAME_KEY in config.origins else None,
    )


def engine_kind(layout: VerlLayout) -> Literal["vllm", "sglang"] | None:
    name = str(layout.config.values.get(keys.ENGINE))
    return "vllm" if name == "vllm" else "sglang" if name.startswith("sglang") else None


def attention(layout: VerlLayout) -> Literal["flash", "sdpa", "eager"]:
    chosen = layout.config.values.get(f"{MODEL}.override_config.attn_implementation")
    return "sdpa" if chosen == "sdpa" else "eager" if chosen == "eager" else "flash"


def _models(layout: VerlLayout) -> Iterator[ModelNeed]:
    if if_known(lambda: layout.config.text(keys.MODEL_PATH)) is None:
        return
    stages = [stage for stage in (ACTOR_UPDATE, REFERENCE, CRITIC_UPDATE, REWARD) if stage in layout.stages]
    for key in dict.fromkeys(map(layout.model_key, stages)):
        if path := if_known(partial(layout.config.text, key)):
            yield ModelNeed(key, path)


def _data(layout: VerlLayout, key: str) -> DataNeed | None:
    config, is_training = layout.config, key == "data.train_files"
    files = config.get(key)
    paths = tuple(map(str, files if isinstance(files, list) else [files] if files else []))
    if not paths or any(path.startswith("hdfs:") for path in paths):
        return None
    if config.get("data.custom_cls.path") or layout.release.unfamiliar:
        return DataNeed(key, paths, hub_allowed=True)
    batch_key = layout.loaded_key if is_training else keys.VAL_BATCH
    needs_a_batch = is_training or layout.has("drops-last-validation")
    prompt, overlong = config.text("data.prompt_key", "prompt"), _overlong(layout)
    # A fork's own reward code may read other columns.
    is_stock = layout.release.source != "checkout" and not config.flag("reward_model.enable")
    return DataNeed(
        key,
        paths,
        split="train" if is_training else "validation",
        columns=(prompt, *((config.text("data.reward_fn_key", "data_source"), "reward_model") if is_stock else ())),
        prompt_column=prompt,
        minimum_rows=if_known(lambda: config.size(batch_key)) if needs_a_batch else None,
        minimum_rows_key=batch_key if needs_a_batch else None,
        overlong=overlong,
        length_limit=if_known(lambda: config.size(keys.PROMPT_LENGTH)),
        length_key=keys.PROMPT_LENGTH,
        overlong_remedy={FILTER_KEY: True} if FILTER_KEY in config and overlong != "dropped" else {},
    )


def _overlong(layout: VerlLayout) -> Literal["crash", "cut", "dropped"]:
    if layout.config.flag(FILTER_KEY, layout.has("filters-prompts")):
        return "dropped"
    if layout.has("agent-loop-cuts-prompts"):
        return "cut"
    is_cut = layout.has("templates-in-dataset") and layout.config.get("data.truncation", "error") != "error"
    return "cut" if is_cut else "crash"


def _checkpoints(layout: VerlLayout) -> CheckpointNeed:
    config = layout.config
    if SAVE_KEY not in config:
        raise UnusableValueError(SAVE_KEY)
    folder, saves = if_known(lambda: config.text(FOLDER_KEY)), if_known(lambda: config.number(SAVE_KEY) > 0)
    if RESUME_KEY not in config:
        return CheckpointNeed(saves, SAVE_KEY, {SAVE_KEY: SAVE_EVERY}, folder, FOLDER_KEY, "actor/global_step_*")
    kept = if_known(lambda: config.size("trainer.max_actor_ckpt_to_keep"))
    # Pruning can take the weights out of the checkpoint that the marker names before the next one is whole.
    prunes = kept is not None or config.values.get("trainer.remove_previous_ckpt_in_save") is True
    return CheckpointNeed(
        saves,
        SAVE_KEY,
        {SAVE_KEY: SAVE_EVERY},
        folder,
        FOLDER_KEY,
        "global_step_*",
        complete_marker="latest_checkpointed_iteration.txt",
        kept=kept,
        resumes="automatically" if config.get(RESUME_KEY) == "auto" else "when-told",
        resume_with={RESUME_KEY: "auto"},
        start_afresh={RESUME_KEY: "disable"},
        same_gpu_count=not config.flag(f"{ACTOR}.megatron.use_dist_checkpointing"),
        whole_with=("actor",) if prunes else (),
    )


def _console_logger(layout: VerlLayout) -> dict[str, object]:
    loggers = layout.config.get("trainer.logger", "console")
    names = loggers if isinstance(loggers, list) else [loggers]
    return {} if "console" in names else {"trainer.logger": ["console", *names]}
