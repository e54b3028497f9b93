"""What a TRL job needs from the machine."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import lru_cache

from rltui.trainers.checks import if_known
from rltui.trainers.kit.schemas.dataclasses import literal
from rltui.trainers.trainer import Job
from rltui.trainers.trl.command import Command
from rltui.trainers.trl.episodes import episode_split
from rltui.trainers.trl.groups import groups_of
from rltui.trainers.trl.habits import calls_in
from rltui.trainers.trl.models import actor_key, attention, fuses_loss, prompt_cap, response_key, reward_key, uses_lora
from rltui.trainers.trl.processes import on_cpu, processes, visible_gpus
from rltui.trainers.trl.release import release_of
from rltui.trainers.trl.script import Script, read_script, span
from rltui.trainers.trl.sharding import layout_of
from rltui.trainers.trl.vllm import engine_gpu, placement
from rltui.workload.needs import CheckpointNeed, DataNeed, Insertion, ModelNeed, Needs
from rltui.workload.roles import Lengths


def needs(job: Job) -> Needs:
    config, count, cpu = job.config, if_known(lambda: processes(job)), on_cpu(job)
    models = ((key, config.values.get(key)) for key in (actor_key(job), reward_key(job)))
    steps, name = config.values.get("max_steps"), config.values.get("run_name")
    silent = config.values.get("logging_strategy") == "no"
    revision = config.values.get("model_revision")
    revisions = {actor_key(job): revision} if isinstance(revision, str) else {}
    return Needs(
        models=tuple(ModelNeed(key, path, revisions.get(key)) for key, path in models if isinstance(path, str)),
        data=if_known(lambda: tuple(_data(job))) or (),
        lengths=if_known(lambda: _lengths(job)),
        length_keys=(response_key(job), *filter(release_of(job).uses, ["max_prompt_length"])),
        gpus_per_node=0 if cpu else if_known(lambda: _gpus_per_node(job)),
        nodes=count.nodes if count else None,
        gpu_keys=count.keys if count else (),
        bf16=not cpu and (config.values.get("bf16") is True or config.values.get("mixed_precision") == "bf16"),
        flash_attention=if_known(lambda: attention(job)) == "flash_attention_2",
        engine="vllm" if if_known(lambda: placement(job)) not in (None, "none") else None,
        packages=tuple(_packages(job)),
        checkpoints=if_known(lambda: _checkpoints(job)),
        log_to_console={"logging_strategy": "steps"} if silent else {},
        total_steps=steps if isinstance(steps, int) and steps > 0 else None,
        experiment=name if isinstance(name, str) else None,
        outputs={"output_dir": folder} if isinstance(folder := config.values.get("output_dir"), str) else {},
    )


def _gpus_per_node(job: Job) -> int:
    """A spare GPU that is missing is left out, since its own rule says so better."""
    training = processes(job).per_node
    engine = if_known(lambda: engine_gpu(job) if placement(job) == "spare" else None)
    visible = if_known(lambda: visible_gpus(job))
    return training if engine is None or (visible is not None and engine >= visible) else max(training, engine + 1)


def _lengths(job: Job) -> Lengths:
    prompt, response = prompt_cap(job) or 0, job.config.size(response_key(job))
    return Lengths(prompt, response, prompt + response)


def _packages(job: Job) -> Iterator[str]:
    yield "trl"
    wanted = {
        "deepspeed": lambda: layout_of(job).deepspeed,
        "peft": lambda: uses_lora(job),
        "liger-kernel": lambda: fuses_loss(job),
    }
    yield from (package for package, used in wanted.items() if if_known(used))


def _data(job: Job) -> Iterator[DataNeed]:
    config, release = job.config, release_of(job)
    column = config.get("dataset_prompt_column") or ("problem" if release.title == "X-R1" else None)
    if config.get("datasets") or not (release.habits.dataset or column):
        return
    as_is = release.habits.dataset == "as-is"
    prompt_column = "prompt" if as_is else str(column) if column else None
    subset, streams = config.get("dataset_config"), config.flag("dataset_streaming")
    rows = if_known(lambda: _prompts_at_once(job))
    yield DataNeed(
        "dataset_name",
        (config.text("dataset_name"),),
        split=config.text("dataset_train_split", "train"),
        hub_allowed=True,
        hub_config=subset if isinstance(subset, str) else None,
        columns=("prompt",) if as_is else (),
        prompt_column=prompt_column,
        system_prompt=None if as_is else _system_prompt(job),
        minimum_rows=rows if as_is and not streams else None,
        minimum_rows_key="per_device_train_batch_size",
        overlong="cut" if prompt_cap(job) else "kept",
        length_limit=prompt_cap(job),
        length_key="max_prompt_length" if prompt_cap(job) else None,
    )


def _prompts_at_once(job: Job) -> int | None:
    """The samplers drop a last batch that isn't full, so a smaller dataset gives no batch at all."""
    release = release_of(job)
    if release.has("episodes"):
        return episode_split(job).prompts_per_step
    split = groups_of(job)
    return split.samples // split.group if release.has("accumulation_counts") else None


def _system_prompt(job: Job) -> str | None:
    script = Command(job.launch).script
    text = literal(script.constants.get("SYSTEM_PROMPT")) if script else None
    return next((text for text in (text, job.config.get("system_prompt")) if isinstance(text, str)), None)


def _checkpoints(job: Job) -> CheckpointNeed:
    config, release = job.config, release_of(job)
    folder, kept = config.values.get("output_dir"), config.values.get("save_total_limit")
    restorable = not release.has("episodes") and not config.flag("save_only_model")
    resumes = release.habits.resumes if restorable else "never"
    layout, command = if_known(lambda: layout_of(job)), Command(job.launch)
    own_script = command.script_path if restorable else None
    code = _asking_to_resume(own_script, job.launch.files[own_script]) if own_script and resumes == "never" else None
    # A script that finds the last checkpoint by itself may still take one that it is given.
    also_told = own_script is not None and ".resume_from_checkpoint" in job.launch.files[own_script]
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
        same_gpu_count=layout is None or layout.sharding != "ddp",
        whole_with=("trainer_state.json",),  # Trainer._save_checkpoint writes it after the weights and the optimizer.
        resume_code=code,
    )


@lru_cache(maxsize=8)
def _asking_to_resume(path: str, text: str) -> Insertion | None:
    """Makes the one bare `trainer.train()` pass the setting on, which changes nothing while that isn't set."""
    script = read_script(text)
    if script is None or (trainer := _trainer_name(script)) is None:
        return None
    calls = [call for call in calls_in(script.module) if ast.unparse(call) == f"{trainer}.train()"]
    if len(calls) != 1:
        return None
    end = span(text, calls[0])[1] - 1
    return Insertion(path, end, f"resume_from_checkpoint={trainer}.args.resume_from_checkpoint")


def _trainer_name(script: Script) -> str | None:
    """The variable that holds the trainer, since `model.train()` is something else."""
    for node in ast.walk(script.module):
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Call):
            made_by = ast.unparse(node.value.func)
            if made_by == script.trainer_class or (script.trainer_class is None and "trainer" in made_by.lower()):
                return ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
    return None
