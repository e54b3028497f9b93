"""Builds jobs from overrides, as a launch script would give them."""

import shlex
from pathlib import Path

from rltui.facts.models.names import shape_by_name
from rltui.hosts.local import LocalHost
from rltui.launchfile.opening import open_launch
from rltui.trainers.registry import detect_trainer
from rltui.trainers.trainer import Job, SourceSearch
from rltui.trainers.verl import VERL

ACTOR = "actor_rollout_ref.actor"
MODEL = "actor_rollout_ref.model"
REF = "actor_rollout_ref.ref"
ROLLOUT = "actor_rollout_ref.rollout"
BATCH = "data.train_batch_size"
MINI = f"{ACTOR}.ppo_mini_batch_size"
MICRO = f"{ACTOR}.ppo_micro_batch_size_per_gpu"
GLOBAL_MICRO = f"{ACTOR}.ppo_micro_batch_size"
LOG_PROB = f"{ROLLOUT}.log_prob_micro_batch_size_per_gpu"
DYNAMIC = f"{ACTOR}.use_dynamic_bsz"
N = f"{ROLLOUT}.n"
GPUS = "trainer.n_gpus_per_node"
TP = f"{ROLLOUT}.tensor_model_parallel_size"
MEGATRON = "verl.trainer.main_ppo --config-name=ppo_megatron_trainer"

GRPO = {
    "algorithm.adv_estimator": "grpo",
    f"{MODEL}.path": "Qwen/Qwen2.5-7B",
    f"{ROLLOUT}.name": "vllm",
    BATCH: 128,
    N: 4,
    MINI: 64,
    MICRO: 4,
    LOG_PROB: 8,
    f"{REF}.log_prob_micro_batch_size_per_gpu": 8,
}
SEARCH = {
    "algorithm.adv_estimator": "grpo",
    f"{MODEL}.path": "Qwen/Qwen2.5-3B",
    BATCH: 256,
    f"{ROLLOUT}.n_agent": 5,
    "data.max_prompt_length": 4096,
    "data.max_start_length": 1024,
    "max_turns": 2,
}
ABSENT = object()


def read_file(path):
    return Path(path).read_bytes() if Path(path).is_file() else None


def script(settings, program="verl.trainer.main_ppo"):
    words = (
        shlex.quote(f"{key}={'null' if value is None else value}")
        for key, value in settings.items()
        if value is not ABSENT
    )
    return " \\\n  ".join([f"python3 -m {program}", *words]) + "\n"


def opened(text, path="/nowhere/train.sh"):
    cwd = str(Path(path).parent)
    return open_launch(str(path), text.encode(), args=(), variables={}, environment={}, cwd=cwd, read=read_file)


def job_of(launch, version=None, folders=(), versions=None, environment=None):
    trainer = detect_trainer(launch) or VERL
    launch = trainer.attach_files(launch)
    release = trainer.find_release(launch, SourceSearch(LocalHost(), tuple(map(str, folders)), versions or {}, version))
    return configured(launch, release, versions, environment)


def configured(launch, release, versions=None, environment=None):
    config = VERL.configure(launch, release)
    paths = [model.path for model in VERL.needs(Job(launch, release, config)).models]
    models = {path: shape for path in paths if (shape := shape_by_name(path))}
    return Job(launch, release, config, models=models, versions=versions or {}, environment=environment or {})


def job(version, changes=(), base=GRPO, program="verl.trainer.main_ppo", **more):
    return job_of(opened(script({**base, **dict(changes)}, program)), version, **more)


def findings(planned):
    return [*VERL.check_keys(planned), *VERL.check(planned)]


def verdicts(planned):
    return {finding.id.removeprefix("verl-"): finding.severity for finding in findings(planned)}


def errors(planned):
    return [finding for finding in findings(planned) if finding.severity == "error"]


def fixed(planned, fix):
    launch = planned.launch
    for key in fix.unset:
        launch = VERL.unset(launch, planned.release, key)
    for key, value in fix.set.items():
        launch = VERL.edit(launch, planned.release, key, value)
    return configured(launch, planned.release)
