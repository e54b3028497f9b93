import pprint
from pathlib import Path

import pytest

from rltui.agent.safeguards.checkpoints import latest_step
from rltui.trainers.trainer import NotModelledError
from tests.diagnosis.reading import prefixed, scan
from tests.trainers.marked_jobs import assert_refused_and_mended, planned, recorded_verdicts

NEW, OLD = "uv run -m skyrl.train.entrypoints.main_base", "uv run -m skyrl_train.entrypoints.main_base"
PLACE, ENGINE = "trainer.placement", "generator.inference_engine"
MICRO = "trainer.micro_train_batch_size_per_gpu"
FOUR_GPUS = (
    f"{PLACE}.policy_num_gpus_per_node=4 {PLACE}.ref_num_gpus_per_node=4 {ENGINE}.num_engines=4 trainer.logger=console"
)
APART = f"{PLACE}.colocate_all=false"
BATCH_RULES = {"skyrl-mini-batch", "skyrl-micro-batch", "skyrl-rank-share", "skyrl-too-few-prompts", "parallel-grid"}
CHECKOUT = {
    "skyrl/__init__.py": '__version__ = "0.3.0"',
    "skyrl/train/entrypoints/main_base.py": "",
    "skyrl/train/utils/utils.py": "assert cfg.trainer.train_batch_size % cfg.trainer.policy_mini_batch_size == 0",
    "skyrl/train/config/config.py": """
class Trainer:
    train_batch_size: int = 30
    policy_mini_batch_size: int = 10
    ckpt_path: str = field(default_factory=lambda: os.path.expanduser("~/mine"))
class SkyRLTrainConfig:
    trainer: Trainer = field(default_factory=Trainer)
""",
    "recipe/config.py": """
class Mine(TrainerConfig):
    noise: float = 0.5
    policy_mini_batch_size: int = 15
Config = make_config(trainer_cls=Mine)
""",
    "recipe/main.py": """
from skyrl.train.utils import validate_cfg
from recipe.config import Config
validate_cfg(Config.from_cli_overrides(sys.argv[1:]))
""",
}


def job(words="", version="0.5.0", **options):
    return planned(f"{NEW} {FOUR_GPUS} {words}\n", version, **options)


@pytest.fixture
def checkout(tmp_path):
    for name, text in CHECKOUT.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_it_agrees_with_its_own_check_of_batch_sizes():
    verdicts = list(recorded_verdicts(Path(__file__).with_name("verdicts.json")))
    for release, passes, words in verdicts:
        plan = planned(" ".join([OLD if release.startswith("train") else NEW, *words]), release)
        errors = {each.id for each in plan.check if each.severity == "error"}
        assert bool(errors & BATCH_RULES) != passes, (release, words, errors)
    assert len(verdicts) / 5 < sum(passes for _, passes, _ in verdicts) < len(verdicts) * 4 / 5


def test_the_mini_batch_counts_prompts():
    batch = job(f"trainer.train_batch_size=48 trainer.policy_mini_batch_size=24 {MICRO}=3").batch
    assert (batch.samples_per_step, batch.updates_per_step, batch.grad_accumulation) == (240, 2, 10)


def test_the_program_and_the_keys_tell_the_release():
    assert planned(f"{NEW} {FOUR_GPUS}").release.version == "0.5.0"
    assert planned(f"{OLD} generator.num_inference_engines=1").release.version == "train-0.4.0"
    assert planned(f"{OLD} trainer.reward.model.path=null").release.version == "train-0.1.0"


def test_a_projects_own_program_is_told_by_keys_from_all_over_the_config():
    plan = planned(f"python -m mine.main {FOUR_GPUS} data.train_data=[a.parquet] environment.env_class=a")
    assert plan.trainer.name == "skyrl"
    for command in ("python -m mine.main trainer.policy.lr=1", f"python -m skyrl.train.main_sft {FOUR_GPUS}"):
        assert not plan.trainer.recognizes(plan.launch.with_text(plan.launch.path, command))


def test_the_first_dataclass_releases_take_either_spelling_but_not_both():
    old = planned(f"{NEW} generator.num_inference_engines=2", "0.2.0")
    assert old.errors == {"skyrl-colocated-engines"}
    assert old.findings["skyrl-colocated-engines"].fixes[0].set == {"generator.num_inference_engines": 1}
    assert job("generator.backend=vllm", "0.2.0").errors == {"renamed-key"}


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("trainer.policy_mini_batch_size=100", "skyrl-mini-batch"),
        (f"{MICRO}=3", "skyrl-micro-batch"),
        (f"{ENGINE}.tensor_parallel_size=2", "skyrl-colocated-engines"),
        (f"{PLACE}.ref_num_nodes=2", "skyrl-colocated-roles"),
        (f"{APART} {PLACE}.ref_num_nodes=2", "skyrl-colocated-roles"),
        (f"{ENGINE}.expert_parallel_size=2", "skyrl-engine-experts"),
        ("generator.max_input_length=4096", "skyrl-input-length"),
        ("trainer.algorithm.use_kl_in_reward=true", "skyrl-one-kl"),
        ("trainer.algorithm.advantage_estimator=gae", "skyrl-gae-critic"),
        ("trainer.algorithm.loss_reduction=seq_mean_token_sum_norm", "skyrl-stated-length"),
        ("trainer.strategy=megatron trainer.policy.sequence_parallel_size=2", "skyrl-megatron"),
        ("trainer.max_ckpts_to_keep=0", "skyrl-keeps-checkpoints"),
    ],
)
def test_what_it_refuses_is_found_and_mended(words, name):
    assert_refused_and_mended(job(words), name)


def test_a_key_beside_the_models_path_loses_its_default():
    assert job("trainer.policy.model.lora.rank=8").errors == {"skyrl-unnamed-model"}
    assert not job("trainer.policy.model.lora.rank=8 trainer.policy.model.path=org/model").errors


def test_the_fully_async_trainer_has_rules_of_its_own():
    plan = planned(f"python -m mine.main_fully_async {FOUR_GPUS} data.train_data=[a] environment.env_class=a", "0.5.0")
    assert plan.errors == {"skyrl-async-apart", "skyrl-async-switch", "skyrl-async-step"}


def test_prompts_that_a_step_drops_are_not_counted():
    plan = job("trainer.train_batch_size=6 trainer.policy_mini_batch_size=6")
    assert plan.batch.prompts_per_step == 4
    assert plan.findings["skyrl-prompts-dropped"].severity == "warning"


def test_keys_of_the_other_style_are_respelt():
    plan = job("generator.gpu_memory_utilization=0.5 +trainer.seed=1")
    assert plan.errors == {"renamed-key", "skyrl-plus"}
    plan = plan.fixed(plan.findings["renamed-key"].fixes[0]).fixed(plan.findings["skyrl-plus"].fixes[0])
    assert (plan.errors, plan.values[f"{ENGINE}.gpu_memory_utilization"], plan.values["trainer.seed"]) == (
        set(),
        0.5,
        1,
    )
    assert planned(f"{OLD} {ENGINE}.enforce_eager=true", "train-0.3.0").errors == {"renamed-key"}
    assert job("trainer.use_sample_packing=false").workload.roles[0].train.padding == "longest"
    assert job("trainer.train_batch_size=many").errors == {"wrong-type"}


@pytest.mark.parametrize("program", [NEW, OLD])
def test_an_edit_changes_only_its_value(program):
    script = f"B=64 # prompts\n{program} \\\n  trainer.train_batch_size=$B \\\n  trainer.seed=1\n"
    launch = planned(script).edited({"trainer.train_batch_size": 128}).launch
    assert launch.files[launch.path] == script.replace("64", "128")


def test_separate_pools_add_up_and_keep_their_shares():
    plan = job(APART)
    assert (plan.needs.gpus_per_node, plan.needs.nodes, plan.workload.engine.pool) == (8, 1, "rollout")
    smaller = plan.edited(plan.trainer.resize(plan.job, 4, 1))
    assert (smaller.needs.gpus_per_node, smaller.batch.world_size, smaller.errors) == (4, 2, set())
    wider = job(f"{APART} {PLACE}.colocate_policy_ref=false")
    assert wider.needs.nodes == 2
    assert "12 GPUs" in wider.findings["skyrl-separate-pools"].title


def test_memory_is_unknown_for_what_is_not_modelled():
    with pytest.raises(NotModelledError, match="deepspeed"):
        _ = planned(f"{OLD} trainer.strategy=deepspeed", "train-0.3.0").workload


def test_a_checkout_gives_its_own_defaults_and_only_the_rules_that_it_has(checkout):
    plan = planned(f"{NEW} trainer.policy_mini_batch_size=7", checkout=checkout)
    assert (plan.release.version, plan.release.source) == ("0.3.0", "checkout")
    assert (plan.values["trainer.ckpt_path"], plan.errors) == ("~/mine", {"skyrl-mini-batch"})


def test_a_recipes_own_fields_are_keys_with_its_defaults(checkout):
    words = f"{FOUR_GPUS} data.train_data=[a] environment.env_class=a trainer.noise=1"
    plan = planned(f"python -m recipe.main --variant short {words}", checkout=checkout)
    assert plan.values["trainer.policy_mini_batch_size"] == 15
    named = {each.keys[0] for each in plan.check_keys}
    assert not {"trainer.noise", "short"} & named
    assert not plan.errors


def test_a_checkpoint_without_its_trainer_state_is_not_resumed(tmp_path):
    need = job().needs.checkpoints
    for step in (10, 20):
        (tmp_path / f"global_step_{step}/policy").mkdir(parents=True)
    (tmp_path / "global_step_10/trainer_state.pt").write_text("x")
    (tmp_path / need.complete_marker).write_text("10")
    assert latest_step(str(tmp_path), need.step_glob, need.complete_marker, need.whole_with) == 10


@pytest.mark.parametrize("prefix", ["", "\x1b[36m(skyrl_entrypoint pid=41)\x1b[0m "])
def test_the_dict_under_each_step_is_its_metrics_wherever_the_bar_stands(prefix):
    def logged(place, text):
        return f"\x1b[32m2026-03-01 10:00:00.000\x1b[0m | INFO     | \x1b[36mskyrl.train.{place}\x1b[0m - {text}\n"

    def step(number, metrics):
        return logged("utils.tracking:log:189", f"Step {number}: \n{pprint.pformat(metrics, width=40)}")

    log = logged("utils.trainer_utils:build_dataloader:9", "Total steps: 7") + step(0, {"eval/all/avg_score": "0.0500"})
    for number in (1, 2, 3):
        log += f"Training Batches Processed:  14%|#   | {number}/7 [00:31<03:06, 31.0s/it]\n"
        metrics = {"generate/max_num_tokens": 900, "reward/avg_raw_reward": f"0.{number}000", "timing/step": "31.0000"}
        log += step(number, metrics)
    snapshot = scan(prefixed(prefix, log))
    assert (snapshot.trainer, snapshot.steps, snapshot.total_steps) == ("skyrl", 3, 7)
    assert tuple(map(list, snapshot.metrics.series("reward"))) == ([1, 2, 3], [0.1, 0.2, 0.3])
    assert tuple(map(list, snapshot.metrics.series("validation"))) == ([0], [0.05])
    assert list(snapshot.metrics.series("step_time").values) == [31, 31, 31]
