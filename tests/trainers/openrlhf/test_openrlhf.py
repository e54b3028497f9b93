from pathlib import Path

import pytest

from rltui.findings import InputError
from rltui.trainers.config import Unknown
from rltui.trainers.openrlhf.releases import RAY_SCRIPT, RELEASES
from rltui.trainers.openrlhf.traits import KEYS
from tests.trainers.marked_jobs import (
    assert_no_question_raises,
    assert_refused_and_mended,
    check_batch_cases,
    planned,
    recorded_verdicts,
)

RAY = "python3 -m openrlhf.cli.train_ppo_ray"
BASE = (
    "--pretrain Qwen/Qwen2.5-7B --remote_rm_url r.py --prompt_data d.jsonl --advantage_estimator rloo "
    "--rollout_batch_size 128 --n_samples_per_prompt 8 --train_batch_size 256 --vllm_num_engines 8"
)
TOGETHER = "--colocate_all_models --vllm_enable_sleep"


def flat(more="", version="0.8.5", **options):
    return planned(f"{RAY} {BASE} {more}", version, **options)


def test_the_reference_cases(shared):
    check_batch_cases(shared, "openrlhf")


def test_errors_agree_with_the_trainers_own_checks():
    for release, accepted, words in recorded_verdicts(Path(__file__).with_name("verdicts.json")):
        plan = planned(" ".join((RAY, *words)), release)
        assert plan.is_valid == (not plan.errors) == accepted, (release, words, plan.errors)


def test_the_example_draws_no_finding():
    plan = planned((Path(__file__).parents[3] / "examples/openrlhf/train.sh").read_text())
    assert plan.findings == {}
    assert (plan.needs.gpus_per_node, plan.batch.updates_per_step, plan.batch.grad_accumulation) == (8, 4, 8)


@pytest.mark.parametrize(
    ("version", "more", "name"),
    [
        ("0.5.9", "--rollout_batch_size 100", "prompts-by-gpus"),
        ("0.5.9", "--vllm_num_engines 16", "engines-divide"),
        ("0.5.9", "--advantage_estimator gae --critic_num_gpus_per_node 16", "critic-divides"),
        ("0.8.5", "--micro_train_batch_size 3", "update-by-gpus"),
        ("0.8.6", "--use_dynamic_batch --micro_train_batch_size 3", "update-by-gpus"),
        ("0.8.5", "--actor_num_gpus_per_node 6 --init_kl_coef 0", "update-by-gpus"),
        ("0.8.5", "--micro_rollout_batch_size 256", "too-few-rollout-batches"),
        ("0.8.5", "--n_samples_per_prompt 1 --train_batch_size 128", "group-of-one"),
        ("0.8.5", "--colocate_actor_ref --ref_num_gpus_per_node 4", "ref-alike"),
        ("0.8.5", f"{TOGETHER} --vllm_tensor_parallel_size 2", "engines-fill"),
        ("0.8.5", f"{TOGETHER} --advantage_estimator gae --critic_num_nodes 2", "critic-outside-pool"),
        ("0.8.5", "--vllm_num_engines 1 --vllm_tensor_parallel_size 8", "engine-heads"),
        ("0.8.5", "--vllm_num_engines 0", "no-engines"),
        ("0.8.5", "--ring_attn_size 3", "sharing-by-gpus"),
        ("0.8.5", "--ring_attn_size 2 --ring_head_stride 3", "ring-stride"),
        ("0.8.5", "--deepspeed_enable_sleep", "sleep-needs-zero3:zero_stage"),
        ("0.8.5", "--ds_tensor_parallel_size 2", "tp-needs-bf16:bf16"),
        ("0.8.5", f"{TOGETHER} --async_train", "async-no-sleep:vllm_enable_sleep"),
        ("0.8.7", "--overlong_buffer_len 2048", "overlong-buffer"),
    ],
)
def test_a_broken_rule_is_an_error_whose_fixes_work(version, more, name):
    assert_refused_and_mended(planned(f"{RAY} {BASE} {more}", version), name)


@pytest.mark.parametrize(
    ("version", "more", "name", "words"),
    [
        ("0.8.5", "--train_batch_size 384", "samples-by-update", "carry over"),
        ("0.8.6", "--train_batch_size 384 --use_dynamic_batch", "samples-by-update", "last 256 samples"),
        ("0.8.6", "--train_batch_size 2048 --use_dynamic_batch", "samples-by-update", "never trains"),
        ("0.8.5", "--micro_rollout_batch_size 48", "unequal-ranks", "144 samples and the last 16"),
        ("0.5.3", "--rollout_batch_size 100", "prompts-floored", "only 96"),
        ("0.9.8", "--max_new_tokens 2100", "response-over-length", "first 52 tokens"),
    ],
)
def test_a_silent_loss_is_a_warning(version, more, name, words):
    plan = flat(more, version)
    assert plan.errors == set()
    assert words in plan.findings[name].cause


def test_a_rule_of_only_some_possible_releases_is_a_warning_that_names_them():
    finding = flat("--rollout_batch_size 100 --train_batch_size 160", None).findings["prompts-by-gpus"]
    assert finding.severity == "warning"
    assert "0.5.5.post1 to 0.7.0.post1" in finding.cause
    assert flat("--micro_train_batch_size 3", None).errors == {"update-by-gpus"}


def test_the_tree_shows_where_the_split_breaks():
    tree = flat("--micro_train_batch_size 3").batch.tree
    assert [level.broken for level in tree] == [False, False, False, True]
    assert "3 → 2" in tree[-1].note


def test_every_flat_flag_that_survived_has_its_dotted_name():
    old, new = (RELEASES.flags_of(version, RAY_SCRIPT).by_key.keys() for version in ("0.10.1.post2", "0.10.2"))
    dotted = dict(KEYS.spellings.values())
    assert dotted.keys() <= old
    assert set(dotted.values()) <= new
    assert old - new - dotted.keys() == {"perf", "actor_init_on_gpu", "ptx_coef"}


@pytest.mark.parametrize(
    ("version", "flag", "meant"),
    [
        ("0.8.5", "--train.micro_batch_size 2", {"micro_train_batch_size": 2}),
        ("0.8.5", "--micro_trian_batch_size 2", {"micro_train_batch_size": 2}),
        ("0.8.5", "--micro-train-batch-size 2", {"micro_train_batch_size": 2}),
        ("0.9.3", "--flash_attn", {"attn_implementation": "flash_attention_2"}),
        ("0.9.8", "--generate_max_len 512", {"max_new_tokens": 512}),
    ],
)
def test_a_wrong_flag_gets_its_right_name(version, flag, meant):
    plan = flat(flag, version)
    (name,) = plan.errors
    mended = plan.fixed(plan.findings[name].fixes[0])
    assert mended.errors == set()
    assert meant.items() <= mended.values.items()


def test_a_flag_that_no_release_has_may_be_a_forks():
    assert flat("--my_bonus 2", None).findings["unknown-key"].severity == "warning"
    assert flat("--my_bonus 2").errors == {"unknown-key"}
    assert planned(f"{RAY}_box {BASE}").release.unfamiliar


def test_a_checkout_gives_flags_and_rules_whatever_its_version_file_says(tmp_path):
    sizes = {"rollout_batch_size": 100, "n_samples_per_prompt": 8, "train_batch_size": 160, "my_bonus": 1}
    sizes |= {"micro_train_batch_size": 4, "actor_num_nodes": 1, "actor_num_gpus_per_node": 8}
    entry = "".join(f"parser.add_argument('--{name}', type=int, default={size})\n" for name, size in sizes.items())
    files = {
        "version.txt": "0.11.0",
        "openrlhf/cli/train_ppo_ray.py": entry + "assert args.rollout_batch_size % actor_world_size == 0",
        "openrlhf/trainer/ray/ppo_actor.py": "load(args.rollout_batch_size // strategy.world_size, drop_last=True)",
    }
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    plan = planned(f"{RAY} --my_bonus 2", checkout=tmp_path)
    assert (plan.release.source, plan.values["my_bonus"], plan.errors) == ("checkout", 2, {"prompts-by-gpus"})
    assert "DeepSpeed" in plan.release.unfamiliar


@pytest.mark.parametrize(
    ("more", "gpus", "pools"),
    [
        ("", 40, ["train", "reference", "critic", "reward", "rollout"]),
        ("--colocate_actor_ref --colocate_critic_reward", 24, ["train", "train", "critic", "critic", "rollout"]),
        ("--colocate_all_models", 8, ["train"] * 5),
        ("--colocate_all_models --async_train", 16, ["train"] * 4 + ["rollout"]),
    ],
)
def test_each_role_gets_its_pool(more, gpus, pools):
    models = "--pretrain Qwen/Qwen2.5-7B --reward_pretrain Qwen/Qwen2.5-3B --prompt_data d --vllm_num_engines 8"
    plan = planned(f"ray job submit -- {RAY} {models} {more}", "0.8.5")
    assert plan.needs.gpus_per_node * plan.needs.nodes == gpus
    assert [each.pool for each in (*plan.workload.roles, plan.workload.engine)] == pools
    assert ("more-nodes" in plan.findings) == (gpus > 8)
    smaller = plan.edited(plan.trainer.resize(plan.job, 8, 1))
    assert smaller.needs.nodes == 1
    assert smaller.errors == set()


def test_frozen_models_are_sharded_and_offloaded_only_at_stage_3():
    reference = [flat(f"--ref_reward_offload --zero_stage {stage}").workload.roles[1] for stage in (2, 3)]
    assert [(role.sharding, role.offload_weights) for role in reference] == [("ddp", "never"), ("zero3", "always")]


def test_the_old_script_puts_every_model_on_the_launchers_gpus():
    command = (
        "deepspeed {} --module openrlhf.cli.train_ppo --pretrain Qwen/Qwen2.5-7B --remote_rm_url u --prompt_data d"
    )
    plan = planned(command.format(""), "0.5.9", gpus="4xH100")
    assert (plan.batch.world_size, plan.workload.engine.kind) == (4, "transformers")
    assert {role.pool for role in plan.workload.roles} == {"train"}
    assert plan.edited(plan.trainer.resize(plan.job, 2, 1)).batch.world_size == 2
    assert planned(command.format("--include localhost:0,1,2"), "0.5.9").errors == {"update-by-gpus"}
    with pytest.raises(InputError, match="has no train_ppo"):
        planned(command.format(""), "0.8.5")


@pytest.mark.parametrize("value", [0, -1, "x", Unknown("$(n)"), 10**30])
def test_no_value_makes_a_question_raise(value):
    assert_no_question_raises(flat(TOGETHER, "0.9.3"), value)


def test_deepspeeds_options_reach_the_trained_roles():
    actor = flat("--zero_stage 3 --zpg 4 --overlap_comm", "0.8.5").workload.roles[0]
    assert (actor.secondary_shards, actor.overlaps_reduction, actor.gradient_dtype) == (4, True, None)
    assert flat("--zpg 0").workload.roles[0].secondary_shards == 1
    assert flat("", "0.5.0").workload.roles[0].gradient_dtype == "fp32"


def test_only_an_engine_that_sleeps_is_done_starting_before_the_models_load():
    awake, sleeping = (flat(more).workload.engine for more in ("--colocate_all_models", TOGETHER))
    assert (awake.starts_first, sleeping.starts_first) == (False, True)
