import pytest

from tests.trainers.trl.launches import (
    as_yaml,
    assert_case_holds,
    assert_fixes_cure,
    cases_of,
    errors,
    found,
    open_files,
    open_recipe,
    zero,
)

PPO = "accelerate launch --config_file accelerate.yaml ppo.py --config recipe.yaml"


def test_reference_cases(shared, tmp_path):
    cases = cases_of(shared, "trl", "x-r1")
    assert cases
    for case in cases:
        assert_case_holds(tmp_path / case["id"], case)


@pytest.mark.parametrize(
    ("release", "settings", "expected"),
    [
        ("0.14.0", {}, (32, 128, 1, 8)),
        ("0.16.1", {"num_iterations": 3}, (8, 32, 3, 2)),
        ("0.19.1", {"steps_per_generation": 2}, (4, 16, 0.5, 2)),
        ("1.9.0", {"generation_batch_size": 96, "num_iterations": 2}, (24, 96, 6, 2)),
    ],
)
def test_a_step_in_each_era(tmp_path, release, settings, expected):
    sizes = {"per_device_train_batch_size": 2, "gradient_accumulation_steps": 4, "num_generations": 4}
    batch = open_recipe(tmp_path, f"trl@{release}", processes=4, **sizes, **settings).plan.batch
    assert (
        batch.prompts_per_step,
        batch.samples_per_step,
        batch.updates_per_step,
        batch.micro_batch_per_gpu,
    ) == expected
    assert all(len(level.text) <= 32 and not level.broken for level in batch.tree)


def test_the_first_fix_keeps_the_global_batch_where_one_can(tmp_path):
    sizes = {"per_device_train_batch_size": 1, "gradient_accumulation_steps": 8, "num_generations": 12}
    bench = open_recipe(tmp_path, "trl@0.16.1", processes=3, **sizes)
    finding = found(bench, "uneven-groups")
    assert finding.fixes[0].set == {"per_device_train_batch_size": 4, "gradient_accumulation_steps": 2}
    assert finding.fixes[0].effect == "weighting"
    assert finding.sources == ("TRL 0.15.0 to 0.16.1: trl/trainer/grpo_trainer.py, __init__",)
    assert bench.plan.batch.tree[0].broken
    assert_fixes_cure(bench, finding)


@pytest.mark.parametrize(("batch", "severity"), [(40, "warning"), (8, "error")])
def test_a_generation_batch_that_0_18_floors(tmp_path, batch, severity):
    bench = open_recipe(tmp_path, "trl@0.18.2", processes=4, per_device_train_batch_size=4, generation_batch_size=batch)
    assert found(bench, "uneven-generation-batch").severity == severity


def test_an_evaluation_batch_that_0_21_does_not_check_is_a_warning(tmp_path):
    bench = open_recipe(tmp_path, "trl@0.21.0", processes=3, eval_strategy="steps", per_device_eval_batch_size=2)
    assert found(bench, "uneven-eval-groups").severity == "warning"


def test_ppo_updates_after_each_accumulation(tmp_path):
    sizes = {"per_device_train_batch_size": 2, "gradient_accumulation_steps": 4, "num_mini_batches": 2}
    early = open_recipe(tmp_path, "trl@0.16.1", command=PPO, **sizes).plan.batch
    late = open_recipe(tmp_path, "trl@0.21.0", command=PPO, **sizes).plan.batch
    assert (early.samples_per_step, early.updates_per_step) == (128, 8)
    assert (late.samples_per_step, late.updates_per_step) == (64, 4)


def test_ppo_is_gone_from_the_newest_releases(tmp_path):
    assert found(open_recipe(tmp_path, "trl@1.20.0", command=PPO), "trainer-removed").severity == "error"


def test_releases_that_disagree_give_a_warning_that_names_them(tmp_path):
    sizes = {"per_device_train_batch_size": 1, "gradient_accumulation_steps": 8, "num_generations": 8}
    bench = open_recipe(tmp_path, None, processes=7, **sizes)
    assert not errors(bench.plan)
    assert "It fails on TRL 0.15.0 to 0.16.1;" in found(bench, "uneven-groups").cause


def test_keys_narrow_the_release_until_the_error_is_certain(tmp_path):
    bench = open_recipe(tmp_path, None, processes=7, per_device_train_batch_size=1, vllm_mode="server")
    assert found(bench, "uneven-groups").severity == "error"


@pytest.mark.parametrize(
    ("command", "world"),
    [
        ("accelerate launch", 8),
        ("accelerate launch --num_processes=16 --num_machines 2", 16),
        ("accelerate launch --config_file accelerate.yaml --num-processes 2", 2),
        ("accelerate launch --config_file single.yaml --num_processes 4", 1),
        ("accelerate launch --gpu_ids 0,1,2", 3),
        ("CUDA_VISIBLE_DEVICES=0,1 accelerate launch", 2),
        ("torchrun --nproc-per-node 4 --nnodes 3", 12),
        ("python -m torch.distributed.run --nproc_per_node gpu", 8),
        ("deepspeed", 8),
        ("deepspeed --num_gpus 2", 2),
        ("deepspeed --include localhost:4,5,6", 3),
        ("python", 1),
    ],
)
def test_each_launcher_gives_the_world_size(tmp_path, command, world):
    files = {"single.yaml": "distributed_type: 'NO'\n"}
    bench = open_recipe(
        tmp_path, "trl@1.9.0", command=f"{command} trl/scripts/grpo.py --config recipe.yaml", files=files
    )
    assert bench.plan.batch.world_size == world


def test_accelerates_saved_default_applies_when_no_file_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    files = {"hf/accelerate/default_config.yaml": zero(2, processes=5)}
    bench = open_recipe(tmp_path, "trl@1.9.0", command="trl grpo --config recipe.yaml", files=files)
    assert bench.plan.batch.world_size == 5


@pytest.mark.parametrize(
    ("release", "world", "severity"), [("0.19.1", 8, "error"), ("0.25.1", 8, "warning"), ("1.9.0", 2, None)]
)
def test_the_trl_command_long_dropped_num_processes(tmp_path, release, world, severity):
    bench = open_recipe(tmp_path, f"trl@{release}", command="trl grpo --config recipe.yaml --num_processes 2")
    assert bench.plan.batch.world_size == world
    assert getattr(found(bench, "launcher-option-dropped"), "severity", None) == severity


def test_the_trl_command_takes_a_preset_from_the_recipe(tmp_path):
    bench = open_recipe(tmp_path, "trl@1.9.0", command="trl grpo --config recipe.yaml", accelerate_config="zero3")
    assert (bench.plan.config.values["zero_stage"], bench.plan.findings) == (3, ())


def test_a_lone_recipe_is_not_failed_on_an_assumed_gpu_count(tmp_path):
    recipe = as_yaml(
        {"model_name_or_path": "m/x", "use_vllm": True, "per_device_train_batch_size": 4, "num_generations": 12}
    )
    bench = open_files(tmp_path, {"X_R1_small.yaml": recipe}, entry="X_R1_small.yaml")
    assert bench.plan.trainer.name == "x-r1"
    assert found(bench, "uneven-groups").severity == "warning"
    assert bench.plan.memory.verdict == "unknown"
    assert found(bench, "processes-assumed").title == "Assuming 7 training GPUs"


def test_an_unknown_value_silences_only_the_checks_that_need_it(tmp_path):
    command = "torchrun --nproc_per_node $(nproc) trl/scripts/grpo.py --config recipe.yaml"
    plan = open_recipe(tmp_path, "trl@1.9.0", command=command, num_generations=7).plan
    assert (errors(plan), plan.batch.world_size, plan.batch.micro_batch_per_gpu) == ([], None, 8)


def test_a_missing_recipe_leaves_its_values_unknown(tmp_path):
    bench = open_recipe(tmp_path, "trl@1.9.0", command="trl grpo --config elsewhere.yaml --num_generations 7")
    assert found(bench, "config-missing")
    assert (errors(bench.plan), bench.plan.batch.samples_per_step) == ([], None)
