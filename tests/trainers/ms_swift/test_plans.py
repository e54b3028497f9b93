import json

import pytest

from tests.trainers.ms_swift.launches import COLOCATED, GRPO, MODEL, opened, problems
from tests.trainers.trl.launches import assert_fixes_cure, found, open_files

FLAGS = GRPO.removeprefix("rlhf ")
MEGATRON = f"NPROC_PER_NODE=8 megatron {GRPO} {COLOCATED}"
RECIPE = f"rlhf_type: grpo\nmodel: {MODEL}\nreward_funcs: accuracy\nper_device_train_batch_size: 2 # kept\n"
OWN_SCRIPT = "from swift.pipelines import rlhf_main\n"


@pytest.mark.parametrize(
    ("start", "samples"),
    [
        (f"swift rollout --model {MODEL} &\nNPROC_PER_NODE=8 swift {GRPO}", 8),
        (f"export NPROC_PER_NODE=8 NNODES=2\npython -m swift.cli.main {GRPO}", 16),
        (f"torchrun --nproc_per_node 8 swift/cli/rlhf.py {FLAGS}", 8),
        (f"torchrun --nproc_per_node 8 own.py {FLAGS}", 8),
        (f"NPROC_PER_NODE=$(cat count) swift {GRPO}", None),
    ],
)
def test_each_way_to_start_it_is_recognized_and_counts_its_processes(tmp_path, start, samples):
    plan = opened(tmp_path, start=start, version=None, files={"own.py": OWN_SCRIPT + "rlhf_main()\n"}).plan
    assert (plan.trainer.name, plan.batch.samples_per_step) == ("ms-swift", samples)


@pytest.mark.parametrize(
    "start",
    [
        f"swift sft --model {MODEL} --per_device_train_batch_size 3",
        f"swift rlhf --model {MODEL} --per_device_train_batch_size 3",
        "megatron rlhf --use_ray true --rlhf_type grpo",
        "python own.py --epochs 3",
    ],
)
def test_a_launch_that_is_not_plain_grpo_is_named_and_gets_no_numbers(tmp_path, start):
    bench = opened(tmp_path, start=start, version=None, files={"own.py": OWN_SCRIPT + "rlhf_main(arguments)\n"})
    plan = bench.plan
    assert (plan.trainer.name, plan.batch.tree, plan.memory.verdict) == ("ms-swift", (), "unknown")
    assert found(bench, "not-planned")
    assert not problems(bench)


def test_apples_swift_is_not_claimed(tmp_path):
    assert opened(tmp_path, start="swift build -c release", version=None).plan.trainer is None


@pytest.mark.parametrize(
    ("arguments", "start", "finding"),
    [
        ("--num_generations 6", None, "uneven-groups"),
        ("--generation_batch_size 16 --steps_per_generation 4", None, "generation-sized-twice"),
        ("--num_generations 16 --gradient_accumulation_steps 2 --val_dataset org/held", None, "uneven-eval-groups"),
        ("--use_vllm true --vllm_gpu_memory_utilization 0.4", None, "needs-vllm-mode"),
        ("--padding_free true", None, "unpadded-needs-flash"),
        ("--train_type full", None, "renamed-key"),
        ("--truncation_strategy lef", None, "flag-choice"),
        (f"{COLOCATED} --vllm_tensor_parallel_size 8", None, "vllm-heads-split"),
        (f"{COLOCATED} --num_generations 4", f"NPROC_PER_NODE=4 swift {GRPO}", "spare-gpus"),
        ("--global_batch_size 32", MEGATRON, "uneven-prompts"),
        ("--global_batch_size 64 --num_iterations 2", MEGATRON, "megatron-iterates-once"),
    ],
)
def test_what_it_refuses_is_an_error_that_each_fix_cures(tmp_path, arguments, start, finding):
    bench = opened(tmp_path, arguments, **({"start": start} if start else {}))
    assert problems(bench)[finding] == "error"
    assert_fixes_cure(bench, found(bench, finding))


def test_sequence_parallelism_multiplies_the_passes_and_keeps_the_samples(tmp_path):
    split = opened(tmp_path, "--sequence_parallel_size 4 --gradient_accumulation_steps 2").plan.batch
    assert (split.samples_per_step, split.data_parallel, split.grad_accumulation) == (16, 2, 8)


def test_early_releases_accumulate_to_sixteen_samples_unless_told(tmp_path):
    assert opened(tmp_path, version="3.6.4").plan.batch.samples_per_step == 16


@pytest.mark.parametrize(("named", "version", "micro"), [("a.yaml", "4.5.2", 4), ("--config a.yaml", "4.0.4", 2)])
def test_a_leading_file_loses_to_the_flags_and_a_config_flag_wins(tmp_path, named, version, micro):
    start = f"NPROC_PER_NODE=8 swift rlhf {named} --per_device_train_batch_size 4"
    bench = opened(tmp_path, start=start, version=version, files={"a.yaml": RECIPE})
    assert (bench.plan.batch.micro_batch_per_gpu, problems(bench)) == (micro, {})
    bench.set("per_device_train_batch_size", 8)
    expected = RECIPE if micro == 4 else RECIPE.replace("2 #", "8 #")
    assert (bench.plan.launch.files[str(tmp_path / "a.yaml")], bench.plan.batch.micro_batch_per_gpu) == (expected, 8)


def test_a_file_alone_takes_its_processes_from_its_own_env(tmp_path):
    bench = open_files(tmp_path, {"a.yaml": RECIPE + "ENV:\n  NPROC_PER_NODE: '8'\n"}, entry="a.yaml")
    assert (bench.plan.trainer.name, bench.plan.batch.samples_per_step) == ("ms-swift", 16)


def test_a_dataset_is_missing_only_if_it_names_a_file_that_is_not_there(tmp_path):
    datasets = "--dataset 'rows.jsonl#500' 'org/set:a/b#20' hf::org/set registered 'gone.jsonl#5'"
    bench = opened(tmp_path, datasets, files={"rows.jsonl": '{"query": "1+1"}\n'}, gpus=None)
    assert found(bench, "data-missing").cause == f"Nothing is at {tmp_path}/gone.jsonl."


def test_a_model_is_found_in_modelscopes_cache(tmp_path):
    shape = {"model_type": "llama", "num_hidden_layers": 3, "hidden_size": 256, "intermediate_size": 512}
    shape |= {"num_attention_heads": 8, "vocab_size": 1000}
    files = {"cache/models/lab/tiny-0___1B/config.json": json.dumps(shape)}
    start = f"MODELSCOPE_CACHE=cache swift {GRPO.replace(MODEL, 'lab/tiny-0.1B')}"
    plan = opened(tmp_path, start=start, files=files).plan
    assert (plan.model.layers, plan.needs.models[0].on_modelscope) == (3, True)


def test_presets_and_offloading_lower_the_peak(tmp_path):
    choices = ("", "--deepspeed zero3", "--deepspeed zero3 --sleep_level 1 --offload_optimizer true")
    start = f"NPROC_PER_NODE=8 swift {GRPO} {COLOCATED} --tuner_type full"
    plain, sharded, asleep = (opened(tmp_path, each, start=start).plan.memory.peak_gib for each in choices)
    assert plain > sharded > asleep


@pytest.mark.parametrize(("version", "is_refused"), [("3.8.3", True), ("4.5.2", False)])
def test_expandable_segments_are_no_problem_where_it_pauses_them(tmp_path, version, is_refused):
    start = f"PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True NPROC_PER_NODE=8 swift {GRPO}"
    bench = opened(tmp_path, f"{COLOCATED} --sleep_level 1", start=start, version=version)
    assert ("expandable-segments-with-sleep" in problems(bench)) == is_refused


def test_a_runs_own_folder_is_pinned_by_turning_versions_off(tmp_path):
    bench = opened(tmp_path, "--output_dir out")
    bench.set(bench.plan.needs.checkpoints.folder_key, "out/v0-20260101-120000")
    assert bench.plan.needs.checkpoints.folder == "out/v0-20260101-120000"
    assert bench.plan.config.values["add_version"] is False


def test_a_checkouts_own_fields_and_version_are_read(tmp_path):
    fields = "rlhf_type: str = 'dpo'\n    model: str = None\n    own_option: int = 3"
    files = {
        "swift/arguments/rlhf_args.py": f"class RLHFArguments:\n    {fields}\n",
        "swift/version.py": "__version__ = '3.2.0'\n",
    }
    bench = opened(tmp_path, start="swift rlhf --rlhf_type grpo --own_option 4", version=None, files=files)
    assert (bench.plan.release.version, bench.plan.config.values["own_option"], problems(bench)) == ("3.2.0", 4, {})
    assert not bench.plan.batch.tree, "its source has none of the known batch arithmetic"


def test_a_fit_to_fewer_gpus_hides_the_rest_though_the_release_is_only_inferred(tmp_path):
    start = f"CUDA_VISIBLE_DEVICES=0,1,2,3,4,5,6,7 NPROC_PER_NODE=8 swift {GRPO} {COLOCATED} --train_type full"
    bench = opened(tmp_path, start=start, version=None, gpus="4xH100")
    assert bench.fit().options[0].fix.set["CUDA_VISIBLE_DEVICES"] == "0,1,2,3"
