"""Forks, as the few lines of source that their traits are read from."""

import pytest
import yaml

from rltui.trainers.trainer import NotModelledError
from rltui.trainers.verl import VERL
from tests.trainers.verl.jobs import GRPO, MICRO, job, job_of, opened, script, verdicts

CONFIG = {
    "data": {"train_batch_size": 8, "max_prompt_length": 64, "max_response_length": 64, "curriculum": "easy"},
    "actor_rollout_ref": {
        "model": {"path": "none"},
        "actor": {"strategy": "fsdp", "ppo_mini_batch_size": 8, "ppo_micro_batch_size_per_gpu": None},
        "ref": {"log_prob_micro_batch_size_per_gpu": None},
        "rollout": {"name": "vllm", "n": 1, "log_prob_micro_batch_size_per_gpu": None},
    },
    "algorithm": {"adv_estimator": "grpo"},
    "trainer": {"n_gpus_per_node": 8, "nnodes": 1},
}
WORKER = """
class ActorRolloutRefWorker(Worker):
    def __init__(self):
        self.config.actor.ppo_mini_batch_size *= self.config.rollout.n
        self.config.actor.ppo_mini_batch_size //= ranks
"""
CHECK = """
        if self.config.actor.ppo_micro_batch_size_per_gpu is not None:
            # Reformatted, as forks do.
            assert (
                self.config.actor.ppo_mini_batch_size % size == 0
            )
"""


def checkout(root, worker=WORKER, trainer="", program=""):
    files = {
        "trainer/config/ppo_trainer.yaml": yaml.safe_dump(CONFIG),
        "trainer/ppo/ray_trainer.py": trainer,
        "trainer/main_ppo.py": program,
        "workers/fsdp_workers.py": worker,
        "version/version": "0.9.0",
    }
    for name, text in files.items():
        (root / "verl" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "verl" / name).write_text(text)
    return [root]


def test_a_forks_own_keys_and_defaults_just_work(tmp_path):
    planned = job(None, {"data.curriculum": "hard"}, folders=checkout(tmp_path))
    assert (planned.release.source, planned.release.unfamiliar) == ("checkout", None)
    assert verdicts(planned) == {}
    assert verdicts(job(None, {"data.curiculum": "hard"}, folders=[tmp_path])) == {"unknown-key": "error"}


@pytest.mark.parametrize(("worker", "severity"), [(WORKER, "warning"), (WORKER + CHECK, "error")])
def test_the_source_says_which_rules_apply_whatever_the_version_file_says(tmp_path, worker, severity):
    planned = job(None, {MICRO: 5}, folders=checkout(tmp_path, worker))
    assert verdicts(planned) == {"micro-batch-split": severity}
    assert planned.release.version == "0.9.0"


def test_a_named_release_beats_the_checkout(tmp_path):
    assert job("0.4.1", folders=checkout(tmp_path)).config.values["data.max_prompt_length"] == 512


@pytest.mark.parametrize(
    "source",
    [
        {"worker": "class FSDPWorker(Worker): ..."},
        {"worker": WORKER + "class JudgeWorker(Worker): ...", "program": "ray.remote(JudgeWorker)"},
        {"trainer": "batch.repeat(repeat_times=self.config.data.copies)"},
    ],
)
def test_a_fork_with_its_own_roles_or_arithmetic_is_unfamiliar(tmp_path, source):
    planned = job(None, folders=checkout(tmp_path, **source))
    assert planned.release.unfamiliar
    assert VERL.batch(planned).samples_per_step is None
    with pytest.raises(NotModelledError):
        VERL.workload(planned)


def test_a_recipes_config_is_found_through_its_hydra_decorator(tmp_path):
    (tmp_path / "mine/settings").mkdir(parents=True)
    (tmp_path / "mine/settings/own.yaml").write_text("defaults: [ppo_trainer, _self_]\nbonus: 2\n")
    (tmp_path / "mine/main_ppo.py").write_text(
        '@hydra.main(config_path="settings", config_name="own")\ndef main(): ...'
    )
    planned = job_of(opened(script({**GRPO, "bonus": 3}, "mine.main_ppo")), folders=checkout(tmp_path))
    assert verdicts(planned) == {}


@pytest.mark.parametrize(
    ("changes", "program"),
    [({}, "verl.experimental.fully_async_policy.fully_async_main"), ({"data.n_samples": 4}, "verl.trainer.main_ppo")],
)
def test_another_training_loop_is_unfamiliar_even_without_its_source(changes, program):
    assert job(None, changes, program=program).release.unfamiliar
