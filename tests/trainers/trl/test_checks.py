import json
from dataclasses import replace

import pytest

from rltui.trainers.trainer import Job
from tests.trainers.trl.launches import ACCELERATE, MODEL, assert_fixes_cure, errors, found, open_recipe, zero

X_R1 = "accelerate launch --config_file accelerate.yaml src/x_r1/grpo.py --config recipe.yaml"


@pytest.mark.parametrize(
    ("release", "settings", "name"),
    [
        ("0.15.2", {"use_vllm": True}, "no-spare-gpu"),
        ("0.15.2", {"use_vllm": True, "vllm_device": "cuda:9", "processes": 4}, "no-spare-gpu"),
        ("0.14.0", {"use_vllm": True, "processes": 1, "gpus": "1xH100"}, "no-spare-gpu"),
        ("1.9.0", {"use_vllm": True, "vllm_tensor_parallel_size": 3}, "vllm-tensor-parallel"),
        ("1.9.0", {"use_vllm": True, "vllm_tensor_parallel_size": 8}, "vllm-tensor-parallel"),
        ("0.18.2", {"use_vllm": True, "vllm_mode": "colocate", "max_prompt_length": None}, "engine-length"),
        ("1.9.0", {"bf16": True, "fp16": True}, "refused-fp16"),
        ("1.9.0", {"sync_ref_model": True}, "refused-sync_ref_model"),
        ("1.20.0", {"use_vllm": True, "top_p": 0.9}, "refused-top_k"),
        ("0.23.1", {"use_liger_loss": True, "delta": 4.0}, "refused-delta"),
        ("1.9.0", {"use_vllm": True, "vllm_mode": "COLOCATE"}, "bad-vllm_mode"),
        ("1.9.0", {"eval_strategy": False}, "bad-eval_strategy"),
        ("1.9.0", {"reward_funcs": ["a", "b"], "reward_weights": [1.0]}, "reward-weights"),
        ("1.9.0", {"max_steps": "1e3"}, "key-type"),
    ],
)
def test_what_trl_refuses_is_an_error_with_working_fixes(tmp_path, release, settings, name):
    bench = open_recipe(tmp_path, f"trl@{release}", **settings)
    assert [error.id for error in errors(bench.plan)] == [name]
    assert_fixes_cure(bench, found(bench, name))


@pytest.mark.parametrize(
    ("release", "settings"),
    [
        ("0.15.2", {"use_vllm": True, "processes": 1, "gpus": "1xH100"}),
        ("0.27.2", {"sync_ref_model": True}),
        ("1.9.0", {"use_vllm": True, "top_p": 0.9, "learning_rate": "1e-6"}),
    ],
)
def test_the_same_settings_pass_in_releases_that_allow_them(tmp_path, release, settings):
    assert not errors(open_recipe(tmp_path, f"trl@{release}", **settings).plan)


def test_the_engine_may_not_exceed_the_models_context(tmp_path):
    bench = open_recipe(tmp_path, "trl@1.9.0", use_vllm=True, vllm_max_model_length=4096)
    plan = bench.plan
    model = replace(plan.model, max_positions=2048)
    (finding,) = plan.trainer.check(Job(plan.launch, plan.release, plan.config, models={MODEL: model}))
    assert (finding.id, finding.fixes[0].set) == ("engine-length", {"vllm_max_model_length": 2048})


def test_a_local_server_needs_a_gpu_of_its_own(tmp_path):
    assert found(open_recipe(tmp_path, "trl@0.19.1", use_vllm=True), "no-server-gpu").severity == "warning"
    assert not found(open_recipe(tmp_path, "trl@0.19.1", use_vllm=True, vllm_server_host="node2"), "no-server-gpu")


def test_x_r1_needs_zero3_for_vllm(tmp_path):
    bench = open_recipe(tmp_path, None, command=X_R1, files={"accelerate.yaml": zero(2, 4)}, use_vllm=True)
    assert_fixes_cure(bench, found(bench, "vllm-needs-zero3"))


def padding_finding(bench, transformers):
    plan = bench.plan
    job = Job(
        plan.launch, plan.release, plan.config, models={MODEL: plan.model}, versions={"transformers": transformers}
    )
    return next((finding for finding in plan.trainer.check(job) if finding.id == "padding-side"), None)


@pytest.mark.parametrize(
    ("version", "fails"), [("4.48.3", False), ("4.49.0", True), ("4.52.4", True), ("4.53.0", False)]
)
def test_x_r1s_padding_side_failure_is_predicted(tmp_path, version, fails):
    settings = {"attn_implementation": "flash_attention_2", "gradient_checkpointing": True}
    bench = open_recipe(tmp_path, None, command=X_R1, files={"accelerate.yaml": zero(3, 3)}, **settings)
    assert found(bench, "key-overridden").keys == ("gradient_checkpointing",)
    finding = padding_finding(bench, version)
    assert bool(finding) == fails
    if fails:
        assert (finding.severity, finding.category) == ("error", "dependency")
        bench.apply(finding.fixes[0])
        assert not padding_finding(bench, version)


def test_trl_has_the_same_failure_only_with_the_cache_on(tmp_path):
    script = (
        "from trl import GRPOConfig, GRPOTrainer, ModelConfig, ScriptArguments, TrlParser\n"
        "data, args, model = TrlParser((ScriptArguments, GRPOConfig, ModelConfig)).parse_args_and_config()\n"
        "args.model_init_kwargs = dict(attn_implementation=model.attn_implementation, use_cache=True)\n"
        "GRPOTrainer(model.model_name_or_path, args=args).train()\n"
    )
    command = ACCELERATE.replace("trl/scripts/grpo.py", "own.py")
    launch = {"command": command, "files": {"own.py": script}, "attn_implementation": "flash_attention_2"}
    assert padding_finding(open_recipe(tmp_path, "trl@0.17.0", **launch), "4.51.3").severity == "error"
    assert not padding_finding(open_recipe(tmp_path, "trl@0.17.0", gradient_checkpointing=True, **launch), "4.51.3")


def test_deepspeeds_json_must_agree_and_follows_a_fix(tmp_path):
    pinned = {"zero_optimization": {"stage": 2}, "gradient_accumulation_steps": 2, "train_batch_size": "auto"}
    files = {"ds.json": json.dumps(pinned, indent=2)}
    bench = open_recipe(tmp_path, "trl@1.9.0", files=files, deepspeed="ds.json", gradient_accumulation_steps=4)
    assert_fixes_cure(bench, found(bench, "deepspeed-mismatch-gradient_accumulation_steps"))
    sizes = {"per_device_train_batch_size": 1, "gradient_accumulation_steps": 2, "num_generations": 3}
    bench = open_recipe(tmp_path, "trl@1.9.0", files=files, deepspeed="ds.json", **sizes)
    assert_fixes_cure(bench, found(bench, "uneven-groups"))
    assert found(bench, "uneven-groups").fixes[1].text == "gradient_accumulation_steps 2 → 3, DeepSpeed's copy → auto"


def test_accelerate_refuses_settings_beside_a_deepspeed_file(tmp_path):
    files = {
        "ds.json": '{"zero_optimization": {"stage": 3}}',
        "accelerate.yaml": zero(3, deepspeed_config_file="ds.json"),
    }
    bench = open_recipe(tmp_path, "trl@1.9.0", files=files)
    assert_fixes_cure(bench, found(bench, "deepspeed-set-twice"))


@pytest.mark.parametrize(
    ("release", "key", "name", "severity", "meant"),
    [
        ("0.19.1", "num_generation", "unknown-key", "error", "num_generations"),
        ("0.17.0", "num_generation", "unknown-key", "warning", "num_generations"),
        ("1.9.0", "num_generation", "unknown-key", "warning", "num_generations"),
        ("1.9.0", "vllm_max_model_len", "renamed-key", "warning", "vllm_max_model_length"),
        ("0.19.1", "num_generations_eval", "unknown-key", "error", None),
        ("1.9.0", "max_prompt_length", "removed-key", "warning", None),
    ],
)
def test_a_recipe_key_is_an_error_only_where_the_parser_refuses_it(tmp_path, release, key, name, severity, meant):
    bench = open_recipe(tmp_path, f"trl@{release}", **{key: 4096 if "len" in key else 4})
    finding = found(bench, name)
    assert (finding.severity, finding.line) == (severity, 4)
    assert meant is None or finding.keys == (key, meant)
    assert_fixes_cure(bench, finding)


def test_removing_a_launchers_key_from_the_recipe_leaves_the_launchers_own(tmp_path):
    bench = open_recipe(
        tmp_path, "trl@0.19.1", command=ACCELERATE.replace("launch", "launch --num_processes 4"), num_processes=2
    )
    bench.apply(found(bench, "unknown-key").fixes[-1])
    assert (errors(bench.plan), bench.plan.batch.world_size) == ([], 4)


def test_an_unseen_scripts_own_keys_are_left_alone(tmp_path):
    command = ACCELERATE.replace("trl/scripts", "src/open_r1")
    own = {"system_prompt": "Think.", "hub_model_revision": "v1", "cosine_max_len": 9}
    assert open_recipe(tmp_path, "trl@0.19.1", command=command, **own).plan.findings == ()


def test_a_broken_recipe_is_one_error(tmp_path):
    bench = open_recipe(tmp_path, "trl@1.9.0", files={"recipe.yaml": "a: [1\nb: 2\n"})
    assert [error.id for error in errors(bench.plan)] == ["config-unparsable"]


def test_a_list_is_not_renamed_to_a_key_that_takes_one_value(tmp_path):
    finding = found(open_recipe(tmp_path, "x-r1", command=X_R1, dataset_configs=["train"]), "unknown-key")
    assert [fix.text for fix in finding.fixes] == ["Remove dataset_configs"]
