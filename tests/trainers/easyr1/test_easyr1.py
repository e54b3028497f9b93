import json
import shutil
from pathlib import Path

import pytest

from rltui.agent.safeguards.checkpoints import latest_step
from rltui.bundled import bundled_folder
from rltui.memory.state import optimizer_state
from rltui.trainers.config import Unknown
from tests.trainers.marked_jobs import planned, recorded_verdicts

EXAMPLE = (bundled_folder("examples") / "easyr1/grpo.yaml").read_text()
MODEL = "worker.actor.model.model_path=Qwen/Qwen2.5-7B-Instruct"
MICRO_BATCH = "worker.actor.micro_batch_size_per_device_for_update"
MAIN = "0.3.3.dev0"
CHECKOUT = {
    "verl/__init__.py": '__version__ = "0.3.2"',
    "verl/trainer/main.py": "",
    "verl/protocol.py": "assert len(self) % chunks == 0",
    "verl/workers/fsdp_workers.py": "config.global_batch_size *= self.config.rollout.n",
    "verl/trainer/core_algos.py": "class AdvantageEstimator:\n    MINE = 'mine'",
    "verl/trainer/config.py": """
class Data:
    rollout_batch_size: int = 20
    noise: float = 0.5
class Algorithm:
    adv_estimator: str = "mine"
class Trainer:
    nnodes: int = 1
    n_gpus_per_node: int = 8
class Actor:
    global_batch_size: int = 4
class Worker:
    actor: Actor
class PPOConfig:
    worker: Worker
    data: Data
    algorithm: Algorithm
    trainer: Trainer
""",
}


def job(*words, version=MAIN, name="grpo.yaml", **files):
    command = " \\\n  ".join(["python3 -m verl.trainer.main", f"config={name}", MODEL, *words])
    return planned({"train.sh": f"{command}\n", name: EXAMPLE, **files}, version)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("python3 -m verl.trainer.main config=a.yaml", "easyr1"),
        ("python verl/trainer/main.py", "easyr1"),
        ("python -m verl.trainer.main_mine config=a.yaml worker.rollout.n=4", "easyr1"),
        ("python -m verl.trainer.main_ppo data.train_batch_size=8", "verl"),
        ("python -m verl.trainer.main actor_rollout_ref.rollout.n=4", "verl"),
    ],
)
def test_it_outbids_verl_only_for_its_own_launches(command, name):
    assert planned(command).trainer.name == name


def test_it_agrees_with_what_its_own_code_accepts():
    verdicts = list(recorded_verdicts(Path(__file__).with_name("verdicts.json")))
    for release, passes, words in verdicts:
        plan = planned(" ".join(["python -m verl.trainer.main", *(f'"{word}"' for word in words)]), release)
        errors = plan.errors - {"easyr1-unset"}
        assert bool(errors) == (passes is None), (release, words, errors)
        if passes and "easyr1-update-per-gpu" not in plan.findings:
            assert plan.batch.grad_accumulation == passes, (release, words)
    assert len(verdicts) / 5 < sum(passes is not None for _, passes, _ in verdicts) < len(verdicts) * 4 / 5


def test_arguments_win_over_the_file_and_the_file_over_the_defaults():
    plan = job("worker.rollout.n=4", "worker.actor.clip_ratio_high=1")
    assert (plan.findings, plan.values["data.seed"], plan.values["worker.actor.clip_ratio_high"]) == ({}, 1, 1.0)
    assert [level.text for level in plan.batch.tree] == [
        "256 prompts x 4 = 1,024 samples",
        "4 updates of 256",
        "8 GPUs x 32",
        "8 micro-batches of 4",
    ]


def test_an_edit_goes_where_the_value_wins_but_spares_the_stock_file():
    edited = job().edited({MICRO_BATCH: 2, "data.seed": 5}).launch
    assert edited.files["/project/grpo.yaml"] == EXAMPLE.replace("for_update: 4", "for_update: 2")
    assert "data.seed=5" in edited.files["/project/train.sh"]
    edited = job(name="examples/config.yaml").edited({MICRO_BATCH: 2}).launch
    assert edited.files["/project/examples/config.yaml"] == EXAMPLE
    assert f"{MICRO_BATCH}=2" in edited.files["/project/train.sh"]


def test_a_config_opened_alone_is_planned_and_edited():
    plan = planned({"grpo.yaml": EXAMPLE}).edited({"data.seed": 5})
    assert (plan.batch.samples_per_step, plan.values["data.seed"]) == (2048, 5)


def test_a_file_that_was_not_read_leaves_its_values_unknown_unless_it_is_the_stock_one():
    plan = planned("python -m verl.trainer.main config=mine.yaml worker.rollout.n=3")
    assert isinstance(plan.values["data.rollout_batch_size"], Unknown)
    assert (list(plan.findings), plan.batch.samples_per_step) == (["config-missing"], None)
    stock = planned("python -m verl.trainer.main config=examples/config.yaml worker.actor.global_batch_size=100")
    assert stock.batch.samples_per_step == 2560
    assert stock.findings["easyr1-whole-updates"].severity == "warning"


@pytest.mark.parametrize(
    ("word", "finding", "meant"),
    [
        ("data.max_promt_length=9", "unknown-key", "data.max_prompt_length"),
        ("+data.seed=9", "renamed-key", "data.seed"),
        ("trainer.total_episodes=9", "renamed-key", "trainer.total_epochs"),
        ("trainer.test_freq=9", "renamed-key", "trainer.val_freq"),
    ],
)
def test_a_wrong_key_is_renamed_by_its_fix(word, finding, meant):
    plan = job(word)
    assert plan.errors == {finding}
    assert plan.edited({}, unset=[word.partition("=")[0]]).findings == {}
    assert plan.findings[finding].keys[1] == meant
    assert job(word, version=None).findings.keys() <= {finding}


@pytest.mark.parametrize(
    ("words", "finding"),
    [
        ("trainer.n_gpus_per_node=6", "easyr1-prompts-per-gpu"),
        ("worker.actor.fsdp.enable_cpu_offload=true", "easyr1-offload-accumulates"),
        ("worker.rollout.tensor_parallel_size=8", "easyr1-engine-heads"),
        ("worker.actor.ulysses_size=8", "easyr1-ulysses-heads"),
        ("worker.actor.ulysses_size=2 worker.actor.padding_free=false", "easyr1-ulysses-unused"),
        ("data.max_response_length=8192", "easyr1-batched-tokens"),
        ("worker.rollout.n=1", "easyr1-one-response"),
        ("algorithm.adv_estimator=grppo", "easyr1-unknown-choice"),
        ("trainer.logger=[console,wanb]", "easyr1-unknown-choice"),
        ("data.val_files=rows.parquet@test", "easyr1-file-split"),
        ("trainer.load_checkpoint_path=run/global_step_5/actor", "easyr1-load-path"),
    ],
)
def test_each_fix_cures_its_finding(words, finding):
    plan = job(words)
    assert finding in plan.findings
    assert plan.findings[finding].fixes
    for fix in plan.findings[finding].fixes:
        assert finding not in plan.fixed(fix).findings, fix.text


def test_a_model_that_its_release_does_not_pack_is_refused():
    plan = job("worker.actor.model.model_path=Qwen/Qwen3-4B", version="0.3.0")
    assert "easyr1-model-not-packed" in plan.errors
    assert not job("worker.actor.model.model_path=Qwen/Qwen3-4B").errors


def test_only_gae_checks_and_loads_a_critic():
    uneven = "worker.critic.global_batch_size=100"
    assert not job(uneven).findings
    assert job(uneven, "algorithm.adv_estimator=gae").errors >= {"easyr1-whole-updates", "easyr1-unset"}
    plan = job("algorithm.adv_estimator=gae", MODEL.replace("actor", "critic"))
    assert [role.kind for role in plan.workload.roles] == ["actor", "critic", "reference"]


def test_a_forks_keys_defaults_and_choices_come_from_its_source(tmp_path):
    for path, text in CHECKOUT.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    plan = planned("python -m verl.trainer.main data.noise=1 data.seed=2", checkout=tmp_path)
    assert (plan.release.version, plan.release.source, plan.release.unfamiliar) == ("0.3.2", "checkout", None)
    assert plan.findings["unknown-key"].keys == ("data.seed",)
    assert plan.findings["easyr1-prompts-per-gpu"].title == "20 prompts don't divide among 8 GPUs"
    assert "easyr1-unknown-choice" not in plan.findings
    shutil.copy(tmp_path / "verl/trainer/main.py", tmp_path / "verl/protocol.py")
    assert planned("python -m verl.trainer.main", checkout=tmp_path).release.unfamiliar


def test_the_release_is_inferred_from_its_keys():
    assert planned("python -m verl.trainer.main trainer.total_episodes=2").release.version == "0.3.0"


def test_dynamic_batching_gives_each_gpu_a_budget_of_the_longest_samples():
    assert job("worker.actor.ulysses_size=2").workload.roles[0].train.token_budget == 4 * 3072 // 2
    assert job("worker.actor.dynamic_batching=false").workload.roles[0].train.sequences == 4


def test_lora_needs_no_reference_and_adamw_bf16_keeps_six_bytes():
    (actor,) = job(
        "worker.actor.model.lora.rank=8", "worker.actor.model.lora.target_modules=q_proj,v_proj"
    ).workload.roles
    assert (actor.lora.targets, actor.weight_dtype) == (("q_proj", "v_proj"), "bf16")
    plain, small = (job(f"worker.actor.optim.strategy={name}").workload.roles[0] for name in ("adamw", "adamw_bf16"))
    assert optimizer_state(small)[0].gib / optimizer_state(plain)[0].gib == pytest.approx(6 / 8)


def test_the_data_is_read_with_its_split_and_its_template():
    plan = job("data.format_prompt=think.jinja", **{"think.jinja": "{{ content | trim }} Answer in \\boxed{}.\n"})
    train, validation = plan.needs.data
    assert (train.paths, validation.split, train.columns) == (("hiyouga/math12k",), "test", ("problem", "answer"))
    assert train.prompt_format.format("1+1?") == "1+1? Answer in \\boxed{}."
    assert "easyr1-format-missing" in job("data.format_prompt=think.jinja").findings


def test_it_resumes_from_the_step_that_its_tracker_names(tmp_path):
    need = job().needs.checkpoints
    assert (need.folder, need.resumes) == ("checkpoints/easy_r1/demo", "automatically")
    for step in (5, 10, 15):
        (tmp_path / f"global_step_{step}/actor").mkdir(parents=True)
    tracker = {"best_global_step": 5, "last_global_step": 10, "last_actor_path": f"{tmp_path}/global_step_10/actor"}
    (tmp_path / need.complete_marker).write_text(json.dumps(tracker, indent=2))
    assert latest_step(str(tmp_path), need.step_glob, need.complete_marker, need.whole_with) == 10
    assert job(version="0.3.1").needs.checkpoints.resume_with == {"trainer.load_checkpoint_path": "{checkpoint}"}
    assert job("trainer.save_model_only=true").needs.checkpoints.resumes == "never"
