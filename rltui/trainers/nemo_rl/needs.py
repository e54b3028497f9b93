"""What a NeMo-RL job needs from the world."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from rltui.trainers.checks import if_known
from rltui.trainers.config import UnusableValueError
from rltui.trainers.kit.prompt_formats import takes_one_prompt
from rltui.trainers.nemo_rl.composition import entry_name
from rltui.trainers.nemo_rl.datasets import Dataset, DatasetSource, file_text
from rltui.trainers.nemo_rl.layout import BACKEND, GPUS, NEW_TOKENS, NODES, PROMPT_LENGTH, TOTAL_LENGTH, NemoRl
from rltui.workload.needs import CheckpointNeed, DataNeed, ModelNeed, Needs

_SAVES = "checkpointing.enabled"
_FOLDER = "checkpointing.checkpoint_dir"
_MAKE_THEIR_OWN_PROMPTS = ("run_grpo_sliding_puzzle",)
_NO_STEP_LIMIT = 100_000


def needs(layout: NemoRl) -> Needs:
    values = layout.config.values
    backend, steps = values.get(BACKEND), layout.size_if_known(f"{layout.algorithm}.max_num_steps")
    return Needs(
        models=tuple(_models(layout)),
        data=tuple(_data(layout)),
        lengths=if_known(lambda: layout.lengths),
        length_keys=(TOTAL_LENGTH, NEW_TOKENS),
        gpus_per_node=layout.size_if_known(GPUS),
        nodes=layout.size_if_known(NODES),
        gpu_keys=(GPUS, NODES),
        bf16=values.get("policy.precision") == "bfloat16",
        flash_attention=values.get("policy.sequence_packing.enabled") is True,
        engine="vllm" if backend == "vllm" else "sglang" if backend == "sglang" else None,
        uses_ray=True,
        checkpoints=_checkpoints(layout),
        total_steps=steps if steps and steps < _NO_STEP_LIMIT else None,
        experiment=_text(layout, "logger.wandb.name") if "logger.wandb.name" in layout.config.origins else None,
    )


def _text(layout: NemoRl, key: str) -> str | None:
    return if_known(lambda: layout.config.text(key))


def _models(layout: NemoRl) -> Iterator[ModelNeed]:
    with suppress(UnusableValueError):  # The policy's must come first, or none at all.
        for key in (learner.key("model_name") for learner in layout.learners):
            yield ModelNeed(key, layout.config.text(key))


def _data(layout: NemoRl) -> Iterator[DataNeed]:
    found = [] if entry_name(layout.job.launch) in _MAKE_THEIR_OWN_PROMPTS else layout.datasets
    for dataset in found:
        if source := dataset.source:
            yield _data_need(layout, dataset, source, alone=len(found) == 1)


def _data_need(layout: NemoRl, dataset: Dataset, source: DatasetSource, *, alone: bool) -> DataNeed:
    launch, sections = layout.job.launch, layout.has("data-sections")
    template = file_text(launch, dataset.text("prompt_file")) or "{}"
    total, prompt = layout.size_if_known(TOTAL_LENGTH), layout.size_if_known(PROMPT_LENGTH)
    own_limit = prompt is not None and total is not None and prompt < total
    # With data sections, a file may hold `messages` in place of the two columns.
    flexible = sections and dataset.text("dataset_name") == "ResponseDataset"
    answer = (dataset.text("output_key") or "output",) if dataset.text("dataset_name") == "ResponseDataset" else ()
    return DataNeed(
        dataset.path_key,
        (source.path,),
        split=source.split,
        hub_allowed=True,
        hub_config=source.hub_config,
        columns=() if flexible else (source.prompt_column, *answer),
        prompt_column=source.prompt_column if dataset.plain_prompts else None,
        prompt_format=template if takes_one_prompt(template) else "{}",
        system_prompt=file_text(launch, dataset.text("system_prompt_file")) if sections else None,
        minimum_rows=layout.size_if_known(layout.prompts_key) if alone and layout.has("separate-engine") else None,
        minimum_rows_key=layout.prompts_key,
        # A prompt over its own limit is masked out. One that reaches the whole length has nothing left to generate.
        overlong="dropped" if own_limit else "no-room",
        length_limit=prompt if own_limit else total,
        length_key=PROMPT_LENGTH if own_limit else TOTAL_LENGTH,
    )


def _checkpoints(layout: NemoRl) -> CheckpointNeed:
    folder = _text(layout, _FOLDER)
    return CheckpointNeed(
        saves=if_known(lambda: layout.config.flag(_SAVES)) if _SAVES in layout.config else None,
        save_key=_SAVES,
        start_saving={_SAVES: True},
        folder=folder,
        folder_key=_FOLDER,
        step_glob="step_*",
        kept=layout.size_if_known("checkpointing.keep_top_k"),
        resumes="automatically",
        start_afresh={_FOLDER: f"{folder.rstrip('/')}-new"} if folder else {},
        same_gpu_count=False,
        whole_with=("training_info.json",),  # It is written as tmp_step_N, and renamed once all of it is there.
    )
