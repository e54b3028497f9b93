"""What an AReaL job needs from the world: models, data, GPUs and a place for checkpoints."""

from __future__ import annotations

import posixpath
from dataclasses import replace

from rltui.trainers.areal.layout import PROMPT_LENGTH, PROMPTS, RESPONSE_LENGTH, Areal
from rltui.trainers.checks import if_known
from rltui.trainers.kit.layers.hydra.documents import MISSING
from rltui.workload.needs import CheckpointNeed, DataNeed, ModelNeed, Needs

_FREQUENCIES = ("freq_epochs", "freq_steps", "freq_secs")
_USER_VARIABLES = ("LOGNAME", "USER", "LNAME", "USERNAME")
"""In the order in which `getpass.getuser` tries them."""


def needs(layout: Areal) -> Needs:
    paths = {key: _text(layout, key) for key in (f"{role}.path" for role in layout.learners)}
    engine, actor = (if_known(lambda: layout.allocation("rollout")), if_known(lambda: layout.allocation("actor")))
    backend = actor.backend if actor else None
    return Needs(
        models=tuple(ModelNeed(key, path) for key, path in paths.items() if path and paths["actor.path"]),
        data=_data(layout),
        lengths=if_known(lambda: layout.lengths),
        length_keys=(PROMPT_LENGTH, RESPONSE_LENGTH),
        gpus_per_node=if_known(lambda: layout.gpus_per_node),
        nodes=if_known(lambda: -(-layout.gpus // max(1, layout.gpus_per_node))),
        gpu_keys=tuple(layout.placement_keys),
        bf16=_text(layout, "actor.dtype") in ("bfloat16", "bf16"),
        flash_attention=backend == "fsdp" and _text(layout, "actor.attn_impl") == "flash_attention_2",
        engine=None if engine is None else "vllm" if engine.backend == "vllm" else "sglang",
        packages=("megatron-core",) * (backend == "megatron"),
        uses_ray=if_known(lambda: layout.scheduler) == "ray",
        checkpoints=if_known(lambda: _checkpoints(layout)),
        total_steps=layout.size_if_known("total_train_steps"),
        experiment=_text(layout, "experiment_name"),
    )


def _text(layout: Areal, key: str) -> str | None:
    text = if_known(lambda: layout.config.text(key))
    return None if text == MISSING else text


def _data(layout: Areal) -> tuple[DataNeed, ...]:
    """A script that loads its own data may mean anything by the path."""
    path = _text(layout, "train_dataset.path")
    if not path or "get_custom_dataset" not in layout.release.script.text:
        return ()
    need = DataNeed("train_dataset.path", (path,), hub_allowed=True)
    if layout.config.values.get("train_dataset.drop_last") is True:
        need = replace(need, minimum_rows=layout.size_if_known(PROMPTS), minimum_rows_key=PROMPTS)
    if "gsm8k" in path:  # AReaL chooses the loader by the path's text.
        need = replace(need, hub_config="main", columns=("question",), prompt_column="question", overlong="dropped")
        need = replace(need, length_limit=layout.size_if_known(PROMPT_LENGTH), length_key=PROMPT_LENGTH)
    return (need,)


def _checkpoints(layout: Areal) -> CheckpointNeed:
    """`saver` writes weights alone. Only `recover` writes what a run can go on from."""
    config = layout.config
    is_timed = {part: any(config.get(f"{part}.{each}") for each in _FREQUENCIES) for part in ("saver", "recover")}
    recovers = config.get("recover.mode") not in ("disabled", "off")
    part = "recover" if recovers else "saver"
    root, experiment, trial = (
        _text(layout, f"{part}.{name}") for name in ("fileroot", "experiment_name", "trial_name")
    )
    user = next(filter(None, map(layout.job.environment.get, _USER_VARIABLES)), None)
    return CheckpointNeed(
        saves=is_timed["saver"] or (recovers and is_timed["recover"]),
        save_key="recover.freq_secs" if recovers else "recover.mode",
        start_saving={"recover.mode": "auto", "recover.freq_secs": 3600},
        folder=posixpath.join(root, "checkpoints", user, experiment, trial)
        if root and user and experiment and trial
        else None,
        folder_key="cluster.fileroot",
        complete_marker="recover_info/step_info.json" if recovers else None,
        kept=None if is_timed["saver"] else 1,
        resumes="automatically" if recovers else "never",
        start_afresh={"trial_name": f"{trial}-2"} if recovers and trial else {},
    )
