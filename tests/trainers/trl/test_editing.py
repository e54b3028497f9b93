import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rltui.findings import InputError
from tests.trainers.trl.launches import ACCELERATE, open_recipe, zero


def changed_files(bench, folder):
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    bench.save()
    return {path.name for path in folder.iterdir() if path.read_bytes() != before[path.name]}


@pytest.mark.parametrize(
    ("key", "value", "file"),
    [
        ("num_generations", 4, "train.sh"),
        ("per_device_train_batch_size", 2, "recipe.yaml"),
        ("beta", 0.1, "recipe.yaml"),
        ("num_processes", 4, "train.sh"),
        ("num_machines", 2, "accelerate.yaml"),
        ("offload_optimizer_device", "cpu", "accelerate.yaml"),
        ("deepspeed.zero_optimization.stage", 3, "ds.json"),
    ],
)
def test_an_edit_goes_where_the_value_wins(tmp_path, key, value, file):
    command = ACCELERATE.replace("launch", "launch --num_processes=8") + " --num_generations 8"
    files = {"accelerate.yaml": zero(2, 2), "ds.json": json.dumps({"zero_optimization": {"stage": 2}})}
    recipe = {"num_generations": 16, "per_device_train_batch_size": 4, "deepspeed": "ds.json"}
    bench = open_recipe(tmp_path, "trl@1.9.0", command=command, files=files, **recipe)
    bench.set(key, value)
    assert changed_files(bench, tmp_path) == {file}
    bench.reload()
    assert bench.plan.config.values[key] == value


def test_an_old_name_that_still_works_is_edited_under_that_name(tmp_path):
    bench = open_recipe(tmp_path, "trl@0.26.2", torch_dtype="float16")
    assert bench.plan.config.values["dtype"] == "float16"
    bench.set("dtype", "bfloat16")
    assert 'torch_dtype: "bfloat16"' in bench.diff()


def test_what_x_r1_forces_cannot_be_edited(tmp_path):
    bench = open_recipe(tmp_path, "x-r1", command=ACCELERATE.replace("trl/scripts", "src/x_r1"))
    with pytest.raises(InputError, match="sets gradient_checkpointing itself"):
        bench.set("gradient_checkpointing", True)


def test_unsetting_removes_both_the_flag_and_the_recipes_value(tmp_path):
    bench = open_recipe(tmp_path, "trl@1.9.0", command=f"{ACCELERATE} --num_generations 4", num_generations=16)
    bench.unset("num_generations")
    assert bench.plan.config.values["num_generations"] == 8


def test_null_beats_the_recipe_although_no_flag_can_say_it(tmp_path):
    command = f"{ACCELERATE} --generation_batch_size 64"
    bench = open_recipe(tmp_path, "trl@1.9.0", command=command, generation_batch_size=128)
    bench.set("generation_batch_size", None)
    assert bench.plan.config.values["generation_batch_size"] is None


@pytest.mark.parametrize(
    ("launcher", "key"),
    [("accelerate launch --config_file accelerate.yaml", "num_processes"), ("deepspeed", "num_gpus")],
)
def test_a_launchers_key_in_the_recipe_is_neither_counted_nor_edited(tmp_path, launcher, key):
    files = {"recipe.yaml": f"output_dir: out\n{key}: 2\n"}
    bench = open_recipe(
        tmp_path, "trl@1.9.0", command=f"{launcher} trl/scripts/grpo.py --config recipe.yaml", files=files
    )
    assert bench.plan.batch.world_size == 8
    bench.set(key, 4)
    assert bench.plan.batch.world_size == 4
    assert "recipe.yaml" not in changed_files(bench, tmp_path)


def test_accelerates_saved_default_is_overridden_and_not_edited(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    files = {"hf/accelerate/default_config.yaml": zero(2, processes=5)}
    bench = open_recipe(
        tmp_path, "trl@1.9.0", command=ACCELERATE.replace(" --config_file accelerate.yaml", ""), files=files
    )
    bench.set("num_processes", 4)
    assert "launch --num_processes 4" in bench.diff()


def test_deepspeeds_config_is_edited_inside_the_recipe_and_a_new_file_is_read(tmp_path):
    files = {"ds.json": json.dumps({"zero_optimization": {"stage": 1}})}
    bench = open_recipe(tmp_path, "trl@1.9.0", files=files, deepspeed={"zero_optimization": {"stage": 2}})
    key = "deepspeed.zero_optimization.stage"
    bench.set(key, 3)
    assert bench.plan.config.values[key] == 3
    bench.set("deepspeed", "ds.json")
    assert bench.plan.config.values[key] == 1


@pytest.mark.parametrize(
    ("key", "reason"),
    [("num_processes", "`trl grpo` ignores"), ("deepspeed.train_batch_size", "names no readable file")],
)
def test_an_edit_that_nothing_would_read_is_refused(tmp_path, key, reason):
    bench = open_recipe(tmp_path, "trl@0.19.1", command="trl grpo --config recipe.yaml")
    with pytest.raises(InputError, match=reason):
        bench.set(key, 4)


KEYS = st.sampled_from(
    "per_device_train_batch_size gradient_accumulation_steps num_generations generation_batch_size use_vllm vllm_mode "  # noqa: SIM905
    "steps_per_generation vllm_device vllm_tensor_parallel_size max_completion_length max_prompt_length deepspeed beta "
    "eval_strategy per_device_eval_batch_size num_processes reward_weights model_init_kwargs use_peft lora_r fsdp "
    "lora_target_modules num_mini_batches rloo_k model_name_or_path dataset_name vllm_gpu_memory_utilization".split()
)
VALUES = st.sampled_from(
    [None, True, False, 0, -1, 1, 3, 10**12, 0.5, "", "auto", "colocate", [], [1], {}, {"a": None}]
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(
    st.sampled_from(["grpo@0.14.0", "grpo@0.15.2", "grpo@0.18.0", "grpo@1.9.0", "rloo@0.21.0", "ppo@1.9.0"]),
    st.dictionaries(KEYS, VALUES, max_size=5),
)
def test_no_value_crashes_a_plan_or_a_fit(tmp_path, target, recipe):
    algorithm, release = target.split("@")
    command = ACCELERATE.replace("trl/scripts/grpo", algorithm)
    bench = open_recipe(tmp_path, f"trl@{release}", command=command, **recipe)
    assert bench.plan.trainer.name == "trl"
    assert bench.fit().summary
