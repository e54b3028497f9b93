"""What an OpenRLHF job needs from the world."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from rltui.trainers.checks import if_known
from rltui.trainers.config import UnusableValueError
from rltui.trainers.kit.prompt_formats import takes_one_prompt
from rltui.trainers.openrlhf.layout import OpenRlhf
from rltui.workload.needs import CheckpointNeed, DataNeed, ModelNeed, Needs
from rltui.workload.roles import RoleKind

SAVE_EVERY = 20


def needs(layout: OpenRlhf) -> Needs:
    nodes = if_known(lambda: layout.nodes)
    gpus = if_known(lambda: sum(layout.pools.values()))
    named_run = layout.key("wandb_run_name") in layout.config.origins
    return Needs(
        models=tuple(dict.fromkeys(_models(layout))),
        data=tuple(filter(None, (if_known(lambda: _prompts(layout)), if_known(lambda: _evaluation(layout))))),
        lengths=if_known(lambda: layout.lengths),
        length_keys=layout.length_keys,
        gpus_per_node=-(-gpus // nodes) if gpus and nodes else None,
        nodes=nodes,
        gpu_keys=if_known(lambda: layout.all_gpu_keys) or (),
        bf16=bool(if_known(lambda: layout.bf16)),
        flash_attention=bool(if_known(lambda: layout.flash_attention)),
        engine="vllm" if layout.on("vllm_num_engines") else None,
        packages=("deepspeed",),
        uses_ray=layout.on_ray,
        checkpoints=_checkpoints(layout),
        experiment=_text(layout, "wandb_run_name") if named_run else None,
        outputs={layout.key("save_path"): final} if (final := _text(layout, "save_path")) else {},
    )


def _text(layout: OpenRlhf, flat: str) -> str | None:
    value = if_known(lambda: layout.get(flat))
    return value if isinstance(value, str) and value else None


def _models(layout: OpenRlhf) -> Iterator[ModelNeed]:
    kinds: list[RoleKind] = ["actor"]
    kinds += ["critic"] if if_known(lambda: layout.has_critic) else []
    kinds += ["reward"] if layout.has_reward_model else []
    with suppress(UnusableValueError):  # The actor's must come first, or none at all.
        for kind in kinds:
            yield ModelNeed(layout.model_key(kind), layout.model_path(kind))


def _prompts(layout: OpenRlhf) -> DataNeed | None:
    fills_a_step = not layout.has("last-batch-kept") and not layout.on("prompt_data_probs")
    rows = if_known(lambda: layout.size("rollout_batch_size")) if fills_a_step else None
    return _dataset(layout, "prompt_data", "prompt_split", rows)


def _evaluation(layout: OpenRlhf) -> DataNeed | None:
    return _dataset(layout, "eval_dataset", "eval_split", None)


def _dataset(layout: OpenRlhf, flat: str, split: str, rows: int | None) -> DataNeed | None:
    written = _text(layout, flat)
    # `name@folder`, a loading script and ModelScope pick their files in ways of their own.
    if not written or "@" in written or ".py" in written or layout.on("use_ms"):
        return None
    column, template = _text(layout, "input_key"), _text(layout, "input_template") or "{}"
    chat = layout.on("apply_chat_template")
    lengths = if_known(lambda: layout.lengths)
    if layout.knows("prompt_max_len"):
        cut, length_key = True, "prompt_max_len"
    else:
        cut, length_key = layout.on("max_new_tokens"), "max_len"
    return DataNeed(
        layout.key(flat),
        tuple(path.strip() for path in written.split(",")),
        split=_text(layout, split) or "train",
        hub_allowed=True,
        columns=tuple(filter(None, (column, _text(layout, "label_key")))),
        prompt_column=column,
        chat_template=chat,
        prompt_format=template if not chat and "{}" in template and takes_one_prompt(template) else "{}",
        minimum_rows=rows,
        minimum_rows_key=layout.key("rollout_batch_size") if rows else None,
        overlong="cut" if cut else "no-room",
        length_limit=lengths.prompt if lengths else None,
        length_key=layout.key(length_key),
    )


def _checkpoints(layout: OpenRlhf) -> CheckpointNeed:
    every, folder = if_known(lambda: layout.number("save_steps")), _text(layout, "ckpt_path")
    resumable = not layout.on("disable_ds_ckpt")
    writes = resumable or layout.on("save_hf_ckpt")
    start_saving: dict[str, object] = {} if writes else {layout.key("disable_ds_ckpt"): False}
    if every is None or every < 1:
        start_saving[layout.key("save_steps")] = SAVE_EVERY
    return CheckpointNeed(
        saves=None if every is None else every > 0 and writes,
        save_key=layout.key("save_steps"),
        start_saving=start_saving,
        folder=folder,
        folder_key=layout.key("ckpt_path"),
        step_glob="_actor/global_step*" if resumable else None,
        complete_marker="_actor/latest" if resumable else None,  # DeepSpeed writes it last, and loads what it names.
        kept=if_known(lambda: layout.size("max_ckpt_num")),
        resumes="never" if not resumable else "automatically" if layout.on("load_checkpoint") else "when-told",
        resume_with={layout.key("load_checkpoint"): True},
        start_afresh={layout.key("load_checkpoint"): False},
        same_gpu_count=not layout.on("use_ds_universal_ckpt"),
    )
