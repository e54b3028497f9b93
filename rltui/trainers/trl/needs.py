"""What a TRL job needs from the machine."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import lru_cache

from rltui.trainers.checks import if_known
from rltui.trainers.kit.layers.python_call import span
from rltui.trainers.kit.processes import on_cpu, visible_gpus
from rltui.trainers.kit.schemas.dataclasses import literal
from rltui.trainers.trl.layout import Trl
from rltui.trainers.trl.script import PythonScript, read_script
from rltui.trainers.trl.steps import Episodes
from rltui.workload.needs import CheckpointNeed, DataNeed, Insertion, ModelNeed, Needs
from rltui.workload.roles import Lengths


def needs(layout: Trl) -> Needs:
    config, count, cpu = layout.config, if_known(lambda: layout.processes), on_cpu(layout.job)
    models = ((key, config.values.get(key)) for key in (layout.actor_key, layout.reward_key))
    steps, name = config.values.get("max_steps"), config.values.get("run_name")
    silent = config.values.get("logging_strategy") == "no"
    revision = config.values.get("model_revision")
    revisions = {layout.actor_key: revision} if isinstance(revision, str) else {}
    return Needs(
        models=tuple(ModelNeed(key, path, revisions.get(key)) for key, path in models if isinstance(path, str)),
        data=if_known(lambda: tuple(_data(layout))) or (),
        lengths=if_known(lambda: _lengths(layout)),
        length_keys=(layout.response_key, *filter(layout.uses, ["max_prompt_length"])),
        gpus_per_node=0 if cpu else if_known(lambda: _gpus_per_node(layout)),
        nodes=count.nodes if count else None,
        gpu_keys=count.keys if count else (),
        bf16=not cpu and (config.values.get("bf16") is True or config.values.get("mixed_precision") == "bf16"),
        flash_attention=if_known(lambda: layout.attention) == "flash_attention_2",
        engine="vllm" if if_known(lambda: layout.placement) not in (None, "none") else None,
        packages=tuple(_packages(layout)),
        checkpoints=if_known(lambda: _checkpoints(layout)),
        log_to_console={"logging_strategy": "steps"} if silent else {},
        total_steps=steps if isinstance(steps, int) and steps > 0 else None,
        experiment=name if isinstance(name, str) else None,
        outputs={"output_dir": folder} if isinstance(folder := config.values.get("output_dir"), str) else {},
    )


def _gpus_per_node(layout: Trl) -> int:
    """A spare GPU that is missing is left out, since its own rule says so better."""
    training = layout.processes.per_node
    engine = if_known(lambda: layout.engine_gpu if layout.placement == "spare" else None)
    visible = if_known(lambda: visible_gpus(layout.job))
    return training if engine is None or (visible is not None and engine >= visible) else max(training, engine + 1)


def _lengths(layout: Trl) -> Lengths:
    prompt, response = layout.prompt_cap or 0, layout.response
    return Lengths(prompt, response, prompt + response)


def _packages(layout: Trl) -> Iterator[str]:
    yield "trl"
    wanted = {
        "deepspeed": lambda: layout.sharding.deepspeed,
        "peft": lambda: layout.uses_lora,
        "liger-kernel": lambda: layout.fuses_loss,
    }
    yield from (package for package, used in wanted.items() if if_known(used))


def _data(layout: Trl) -> Iterator[DataNeed]:
    config, release = layout.config, layout.release
    column = config.get("dataset_prompt_column") or ("problem" if release.title == "X-R1" else None)
    if config.get("datasets") or not (layout.script.dataset or column):
        return
    as_is = layout.script.dataset == "as-is"
    prompt_column = "prompt" if as_is else str(column) if column else None
    subset, streams = config.get("dataset_config"), config.flag("dataset_streaming")
    rows = if_known(lambda: _prompts_at_once(layout))
    yield DataNeed(
        "dataset_name",
        (config.text("dataset_name"),),
        split=config.text("dataset_train_split", "train"),
        hub_allowed=True,
        hub_config=subset if isinstance(subset, str) else None,
        columns=("prompt",) if as_is else (),
        prompt_column=prompt_column,
        system_prompt=None if as_is else _system_prompt(layout),
        minimum_rows=rows if as_is and not streams else None,
        minimum_rows_key="per_device_train_batch_size",
        overlong="cut" if layout.prompt_cap else "kept",
        length_limit=layout.prompt_cap,
        length_key="max_prompt_length" if layout.prompt_cap else None,
    )


def _prompts_at_once(layout: Trl) -> int | None:
    """The samplers drop a last batch that isn't full, so a smaller dataset gives no batch at all."""
    if isinstance(layout, Episodes):
        return layout.prompts
    return layout.samples // layout.group if layout.has("accumulation_counts") else None


def _system_prompt(layout: Trl) -> str | None:
    script = layout.command.script
    text = literal(script.file.constants.get("SYSTEM_PROMPT")) if script else None
    return next((text for text in (text, layout.config.get("system_prompt")) if isinstance(text, str)), None)


def _checkpoints(layout: Trl) -> CheckpointNeed:
    config = layout.config
    folder, kept = config.values.get("output_dir"), config.values.get("save_total_limit")
    restorable = not layout.has("episodes") and not config.flag("save_only_model")
    resumes = layout.script.resumes if restorable else "never"
    plan, command = if_known(lambda: layout.sharding), layout.command
    own_script = command.script_path if restorable else None
    code = (
        _asking_to_resume(own_script, layout.job.launch.files[own_script])
        if own_script and resumes == "never"
        else None
    )
    # A script that finds the last checkpoint by itself may still take one that it is given.
    also_told = own_script is not None and ".resume_from_checkpoint" in layout.job.launch.files[own_script]
    can_be_told = resumes == "when-told" or code is not None or (resumes == "automatically" and also_told)
    return CheckpointNeed(
        saves=config.text("save_strategy") != "no",
        save_key="save_strategy",
        start_saving={"save_strategy": "steps"},
        folder=folder if isinstance(folder, str) else None,
        folder_key="output_dir",
        step_glob="checkpoint-*",
        kept=kept if isinstance(kept, int) else None,
        resumes=resumes,
        resume_with={"resume_from_checkpoint": "{checkpoint}"} if can_be_told else {},
        same_gpu_count=plan is None or plan.sharding != "ddp",
        whole_with=("trainer_state.json",),  # Trainer._save_checkpoint writes it after the weights and the optimizer.
        resume_code=code,
    )


@lru_cache(maxsize=8)
def _asking_to_resume(path: str, text: str) -> Insertion | None:
    """Makes the one bare `trainer.train()` pass the setting on, which changes nothing while that isn't set."""
    script = read_script(text)
    if script is None or (trainer := _trainer_name(script)) is None:
        return None
    calls = [call for call in script.file.calls if ast.unparse(call) == f"{trainer}.train()"]
    if len(calls) != 1:
        return None
    end = span(text, calls[0])[1] - 1
    return Insertion(path, end, f"resume_from_checkpoint={trainer}.args.resume_from_checkpoint")


def _trainer_name(script: PythonScript) -> str | None:
    """The variable that holds the trainer, since `model.train()` is something else."""
    for node in ast.walk(script.file.module):
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Call):
            made_by = ast.unparse(node.value.func)
            if made_by == script.trainer_class or (script.trainer_class is None and "trainer" in made_by.lower()):
                return ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
    return None
