"""What an EasyR1 job needs from outside its config."""

from __future__ import annotations

import posixpath
import re
from dataclasses import replace
from functools import partial

from rltui.trainers.checks import if_known
from rltui.trainers.easyr1 import keys
from rltui.trainers.easyr1.layout import EasyR1
from rltui.workload.needs import CheckpointNeed, DataNeed, ModelNeed, Needs

SAVE_EVERY = 20
SAVE_KEY, FOLDER_KEY = "trainer.save_freq", "trainer.save_checkpoint_path"
FINDS_LAST = "trainer.find_last_checkpoint"
_CONTENT = re.compile(r"\{\{-?\s*content\s*(?:\|\s*trim\s*)?-?\}\}")


def needs(layout: EasyR1) -> Needs:
    config = layout.config
    paths = {key: config.values.get(key) for key in (f"{role}.{keys.MODEL_PATH}" for role in layout.roles)}
    data = (if_known(partial(_data, layout, key)) for key in ("data.train_files", "data.val_files"))
    loggers = config.values.get(keys.LOGGERS)
    is_silent = isinstance(loggers, list) and "console" not in loggers
    return Needs(
        models=tuple(ModelNeed(key, path) for key, path in paths.items() if isinstance(path, str) and path),
        data=tuple(filter(None, data)),
        lengths=if_known(lambda: layout.lengths),
        length_keys=(keys.PROMPT_LENGTH, keys.RESPONSE_LENGTH),
        gpus_per_node=layout.size_if_known(keys.GPUS_PER_NODE),
        nodes=layout.size_if_known(keys.NODES),
        gpu_keys=(keys.GPUS_PER_NODE, keys.NODES),
        bf16=config.values.get(f"{keys.ROLLOUT}.dtype") == "bf16",
        flash_attention=True,
        engine="vllm",
        packages=("tensordict", "torchdata"),
        uses_ray=True,
        checkpoints=if_known(lambda: _checkpoints(layout)),
        log_to_console={keys.LOGGERS: ["console", *loggers]} if isinstance(loggers, list) and is_silent else {},
        total_steps=layout.size_if_known("trainer.max_steps"),
        experiment=if_known(lambda: config.text("trainer.experiment_name")),
    )


def _data(layout: EasyR1, key: str) -> DataNeed | None:
    config, is_training = layout.config, key == "data.train_files"
    path, _, split = config.text(key).partition("@")
    prompt = config.text("data.prompt_key")
    if not path:
        return None
    return DataNeed(
        key,
        (path,),
        split=split or "train",
        hub_allowed=True,
        columns=() if layout.release.unfamiliar else (prompt, config.text("data.answer_key")),
        prompt_column=prompt,
        prompt_format=_prompt_format(layout),
        minimum_rows=layout.size_if_known(layout.generated_key) if is_training else None,
        minimum_rows_key=layout.generated_key if is_training else None,
        overlong="dropped" if config.flag("data.filter_overlong_prompts") else "cut",
        length_limit=layout.size_if_known(keys.PROMPT_LENGTH),
        length_key=keys.PROMPT_LENGTH,
    )


def _prompt_format(layout: EasyR1) -> str:
    """The Jinja template as one for `str.format`. One with any logic is left out, so prompts count as shorter."""
    launch, path = layout.job.launch, layout.config.values.get(keys.PROMPT_FORMAT)
    parts = _CONTENT.split(launch.files.get(launch.resolve(path), "").strip()) if isinstance(path, str) else []
    if len(parts) < 2 or any(re.search(r"\{[{%#]", part) for part in parts):
        return "{}"
    return "{0}".join(part.replace("{", "{{").replace("}", "}}") for part in parts)


def _folder(layout: EasyR1) -> str:
    text = layout.config.text
    if layout.config.get(FOLDER_KEY) is not None:
        return text(FOLDER_KEY)
    return posixpath.join("checkpoints", text("trainer.project_name"), text("trainer.experiment_name"))


def _checkpoints(layout: EasyR1) -> CheckpointNeed:
    config = layout.config
    need = CheckpointNeed(
        if_known(lambda: config.number(SAVE_KEY) > 0),
        SAVE_KEY,
        {SAVE_KEY: SAVE_EVERY},
        if_known(lambda: _folder(layout)),
        FOLDER_KEY,
        "global_step_*",
        complete_marker="checkpoint_tracker.json" if layout.has("json-tracker") else "latest_global_step.txt",
        kept=layout.size_if_known("trainer.save_limit"),
        whole_with=("actor",),
    )
    if config.flag("trainer.save_model_only"):  # Loading wants the optimizer's files too.
        return need
    if FINDS_LAST in config and config.flag(FINDS_LAST) and config.get(keys.LOAD_PATH) is None:
        return replace(need, resumes="automatically", resume_with={FINDS_LAST: True}, start_afresh={FINDS_LAST: False})
    afresh = {keys.LOAD_PATH: None} | dict.fromkeys(layout.keys(FINDS_LAST), False)
    return replace(need, resumes="when-told", resume_with={keys.LOAD_PATH: "{checkpoint}"}, start_afresh=afresh)
