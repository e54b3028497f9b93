"""Rules about a library hold for each trainer that drives it."""

from dataclasses import replace

import pytest

from rltui.trainers.trainer import Job
from tests.trainers.trl.launches import MODEL, found, open_files

SWIFT = f"rlhf --rlhf_type grpo --model {MODEL} --dataset org/prompts --reward_funcs accuracy"
VERL = f"python -m verl.trainer.main_ppo algorithm.adv_estimator=grpo actor_rollout_ref.model.path={MODEL}"
OPTIMIZER = "+actor_rollout_ref.actor.optim.override_optimizer_config"
LONG_ENGINES = {
    "verl@0.9.0": f"{VERL} actor_rollout_ref.rollout.name=sglang actor_rollout_ref.rollout.max_model_len=4096",
    "ms-swift@4.5.2": f"NPROC_PER_NODE=8 swift {SWIFT} --use_vllm true --vllm_mode colocate --vllm_max_model_len 4096",
}
OFFLOADING = {
    "verl@0.7.1": f"{VERL} --config-name=ppo_megatron_trainer actor_rollout_ref.rollout.name=vllm "
    "actor_rollout_ref.actor.use_dynamic_bsz=True "
    f"{OPTIMIZER}.optimizer_cpu_offload=True {OPTIMIZER}.optimizer_offload_fraction=",
    "ms-swift@4.5.2": f"NPROC_PER_NODE=8 megatron {SWIFT} --use_vllm true --vllm_mode colocate "
    "--optimizer_cpu_offload true --optimizer_offload_fraction ",
}


@pytest.mark.parametrize("trainer", LONG_ENGINES)
@pytest.mark.parametrize(
    ("source", "severity"), [("config.json", "error"), ("the hub", "error"), ("bundled, by name", "warning")]
)
def test_a_context_is_surely_too_short_only_by_the_models_own_file(tmp_path, trainer, source, severity):
    plan = open_files(tmp_path, {"train.sh": LONG_ENGINES[trainer]}, trainer=trainer).plan
    model = replace(plan.model, max_positions=2048, source=source)
    findings = plan.trainer.check(Job(plan.launch, plan.release, plan.config, models={MODEL: model}))
    (finding,) = (each for each in findings if "engine-length" in each.id)
    assert (finding.severity, *finding.fixes[0].set.values()) == (severity, 2048)


@pytest.mark.parametrize("trainer", OFFLOADING)
@pytest.mark.parametrize("fraction", ["1", "0.5"])
def test_an_optimizer_partly_on_the_host_gets_no_estimate(tmp_path, trainer, fraction):
    bench = open_files(tmp_path, {"train.sh": OFFLOADING[trainer] + fraction}, trainer=trainer)
    assert (bench.plan.memory.verdict == "unknown") == (fraction == "0.5")


def test_a_risk_is_laid_to_the_phase_that_would_run_out(tmp_path):
    script = (
        "python -m skyrl_train.entrypoints.main_base data.train_data=[/data/gsm8k/train.parquet] "
        f"trainer.policy.model.path={MODEL} trainer.micro_train_batch_size_per_gpu=64"
    )
    bench = open_files(tmp_path, {"train.sh": script}, gpus="4xH100")
    risk = found(bench, "memory-at-risk")
    assert risk.title.startswith("The rollout")
    assert "the update would run out" in risk.cause
    assert "trainer.micro_train_batch_size_per_gpu" in risk.keys
