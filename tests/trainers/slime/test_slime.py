"""Launches of slime and miles, from the flags to the split, the pools and the memory."""

import shutil
from pathlib import Path

import pytest

from rltui.bundled import bundled_folder
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.trainers.trainer import NotModelledError
from tests.trainers.marked_jobs import planned, recorded_verdicts

SHAPE = (
    "--num-layers 24 --hidden-size 2048 --ffn-hidden-size 6144 --num-attention-heads 16 --vocab-size 100000 --swiglu "
    "--group-query-attention --num-query-groups 4"
)
EXPERTS = "--num-experts 64 --moe-ffn-hidden-size 512 --moe-router-topk 4"
STEP = "--num-rollout 9 --rollout-batch-size 32 --n-samples-per-prompt 8 --rollout-max-response-len 2048"
USUAL = "--colocate --global-batch-size 128"


def script(flags, entry="train.py"):
    return f"ray job submit -- python3 {entry} --hf-checkpoint /models/ours {SHAPE} {STEP} {flags}\n"


def plan_of(flags, version="0.3.1", entry="train.py"):
    return planned(script(flags, entry), version)


def test_each_recorded_verdict_of_the_trainers_own_code_is_matched():
    accepted = 0
    for name, verdict, words in recorded_verdicts(Path(__file__).with_name("verdicts.json")):
        package, version = name.split("@")
        plan = planned({"train.sh": f"python train.py {' '.join(words)}", "train.py": f"import {package}"}, version)
        assert (plan.trainer.name, not plan.errors) == (package, verdict is not None), (name, words)
        if verdict:
            accepted += 1
            gpus, updates = verdict
            needs = plan.needs
            assert needs.gpus_per_node == -(-gpus // needs.nodes), (name, words)
            assert updates in (None, plan.batch.updates_per_step), (name, words)
    assert accepted > 80


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"train.py": "from miles.utils.arguments import parse_args"}, "miles"),
        ({"train.py": "import ray\nfrom slime.utils.arguments import parse_args"}, "slime"),
        ({}, "slime"),
    ],
)
def test_the_programs_imports_tell_the_trainer(files, name):
    assert planned({"train.sh": script(USUAL), **files}).trainer.name == name


def test_a_program_that_imports_neither_is_not_claimed(tmp_path):
    (tmp_path / "train.sh").write_text(script(USUAL))
    (tmp_path / "train.py").write_text("import another_trainer\n")
    assert Workbench(PlanRequest(str(tmp_path / "train.sh"), workdir=str(tmp_path))).plan.trainer is None


def test_an_update_counts_samples_and_ranks_are_what_parallelism_leaves():
    batch = plan_of(f"{USUAL} --tensor-model-parallel-size 2 --context-parallel-size 2 --micro-batch-size 4").batch
    assert (batch.samples_per_step, batch.updates_per_step, batch.data_parallel, batch.grad_accumulation) == (
        256,
        2,
        2,
        16,
    )


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ("--colocate --global-batch-size 512", "update-over-samples"),
        ("--colocate --global-batch-size 4 --use-dynamic-batch-size --max-tokens-per-gpu 99", "update-by-gpus"),
        ("--colocate --num-steps-per-rollout 3", "update-by-gpus"),
        (f"{USUAL} --num-steps-per-rollout 1", "update-disagrees"),
        (f"{USUAL} --use-dynamic-batch-size", "budget-unset"),
        (f"{USUAL} --over-sampling-batch-size 16", "oversampling-below-batch"),
        ("--global-batch-size 128", "engines-without-gpus"),
        (f"{USUAL} --rollout-num-gpus-per-engine 16", "engines-by-gpus"),
        (f"{USUAL} --sglang-dp-size 2", "dp-needs-attention"),
        (f"{USUAL} --tensor-model-parallel-size 16", "parallel-grid"),
        (f"{USUAL} --pipeline-model-parallel-size 2 --num-layers 25", "layers-split"),
        (f"{USUAL} {EXPERTS} --expert-model-parallel-size 16", "expert-grid"),
        (f"{USUAL} {EXPERTS} --tensor-model-parallel-size 2", "experts-need-sequence-parallel"),
        (f"{USUAL} --decoder-last-pipeline-num-layers 4", "ends-need-stages"),
        (f"{USUAL} --ref-load ref --kl-coef 0.1 --kl-loss-coef 0.1", "one-kl"),
        (f"{USUAL} --use-tis --use-rollout-logprobs", "one-correction"),
        (f"{USUAL} --rollout-max-prompt-len 4096 --rollout-max-context-len 4096", "prompt-within-context"),
    ],
)
def test_a_refusal_is_found_and_each_fix_mends_it(flags, name):
    plan = plan_of(flags)
    assert plan.errors == {name}
    assert plan.findings[name].fixes
    for fix in plan.findings[name].fixes:
        assert plan.fixed(fix).errors == set(), fix.text


def test_async_training_is_given_gpus_of_its_own():
    plan = plan_of(USUAL, entry="train_async.py")
    mended = plan.fixed(plan.findings["async-colocated"].fixes[0])
    assert (mended.errors, mended.batch.world_size, mended.needs.gpus_per_node) == (set(), 4, 8)


@pytest.mark.parametrize(("version", "severity"), [("0.2.1", "error"), ("0.2.2", "warning"), (None, "warning")])
def test_left_over_samples_stop_only_early_releases(version, severity):
    assert plan_of("--colocate --global-batch-size 96", version).findings["samples-by-update"].severity == severity


def test_pools_that_outgrow_a_node_are_told_unless_the_script_adds_one():
    text = script("--global-batch-size 128 --rollout-num-gpus 8")
    assert "16 GPUs" in planned(text).findings["pools-span-nodes"].title
    assert not planned(f"ssh second 'ray start --address=first:6379'\n{text}").findings


def test_flags_of_megatron_and_sglang_are_never_called_unknown():
    others = "--seed 1 --eval-iters 3 --a-flag-of-tomorrow --sglang-ep-size 8 --sglang-cuda-graph-bs 1 2 --no-save-rng"
    assert [plan_of(f"{USUAL} {others}", version).findings for version in ("0.1.0", "0.3.1")] == [{}, {}]


@pytest.mark.parametrize("written", ["--rollout_temperature", "--rollout-temprature"])
def test_a_slip_that_would_be_ignored_is_renamed(written):
    plan = plan_of(f"{USUAL} {written} 0.5")
    finding = plan.findings["misspelt-key"]
    assert finding.severity == "warning"
    assert plan.fixed(finding.fixes[0]).values["rollout_temperature"] == 0.5


def test_words_that_only_running_gives_leave_unset_sizes_unknown():
    plan = planned('read -ra MORE <<< "$(python3 flags.py)"\n' + script("--use-dynamic-batch-size ${MORE[@]}"))
    assert (plan.errors, plan.batch.data_parallel, plan.batch.updates_per_step) == (set(), None, None)


def test_what_a_yaml_file_overrides_is_unknown():
    files = {"train.sh": script(f"{USUAL} --custom-config-path more.yaml"), "more.yaml": "global_batch_size: 64\n"}
    batch = planned(files).batch
    assert (batch.samples_per_step, batch.updates_per_step) == (256, None)


def test_a_checkout_gives_its_own_flags_rules_and_version(tmp_path):
    (tmp_path / "slime/utils").mkdir(parents=True)
    (tmp_path / "setup.py").write_text('setup(name="slime", version="0.4.0")')
    (tmp_path / "slime/utils/arguments.py").write_text(
        'parser.add_argument("--rollout-batch-size", type=int)\n'
        'parser.add_argument("--n-samples-per-prompt", type=int)\n'
        'parser.add_argument("--actor-num-nodes", type=int, default=1)\n'
        'parser.add_argument("--actor-num-gpus-per-node", type=int, default=4)\n'
        'parser.add_argument("--rollout-temperature", type=float, default=0)\n'
        'reset_arg(parser, "--micro-batch-size", type=int, default=2)\n'
        "if args.rollout_temperature <= 0:\n    raise ValueError\n"
    )
    plan = planned(script(USUAL), checkout=tmp_path)
    assert (plan.release.version, plan.batch.world_size, plan.batch.micro_batch_per_gpu) == ("0.4.0", 4, 2)
    assert plan.errors == {"positive-temperature"}


def test_experts_are_divided_by_their_own_grid():
    grid = "--tensor-model-parallel-size 4 --expert-model-parallel-size 8 --expert-tensor-parallel-size 1"
    (actor,) = plan_of(f"{USUAL} {EXPERTS} {grid} --moe-layer-freq '[0]*3+[1]*21' --use-kl-loss").workload.roles
    assert (actor.tensor_parallel * actor.expert_parallel, actor.model.experts.dense_layers) == (8, 3)


@pytest.mark.parametrize(
    "flags", ["--optimizer muon", "--hf-checkpoint /models/ours-FP8", "--num-experts 256 --hidden-size 7168"]
)
def test_memory_that_can_not_be_described_is_not_guessed(flags):
    with pytest.raises(NotModelledError):
        _ = plan_of(f"{USUAL} {flags}").workload


@pytest.fixture
def example(tmp_path):
    return shutil.copytree(bundled_folder("examples") / "slime", tmp_path / "job")


def bench_on(folder, model):
    bench = Workbench(PlanRequest(str(folder / "train.sh"), gpus="8xH100", workdir=str(folder)))
    bench.set("hf_checkpoint", model)
    bench.gather()
    return bench


def test_the_flags_alone_give_the_memory_of_the_model_that_they_describe(example):
    named, spelt = (bench_on(example, model).plan.memory for model in ("Qwen/Qwen3-4B", "/models/ours"))
    assert spelt.verdict == "fits"
    assert [phase.gib for phase in spelt.phases] == pytest.approx([phase.gib for phase in named.phases])


def test_flags_that_disagree_with_config_json_are_an_error(example):
    (example / "model").mkdir()
    (example / "model/config.json").write_text(
        '{"model_type": "qwen3", "num_hidden_layers": 28, "hidden_size": 2560, "num_attention_heads": 32,'
        ' "intermediate_size": 9728, "vocab_size": 151936}'
    )
    (finding,) = (each for each in bench_on(example, "./model").plan.findings if each.severity == "error")
    assert (finding.id, finding.keys[0], Path(finding.file).name) == ("shape-disagrees", "num_layers", "qwen3-4b.sh")


def test_it_resumes_by_itself_only_from_the_folder_that_it_saves_to():
    assert plan_of(f"{USUAL} --save out/ --load out").needs.checkpoints.resumes == "automatically"
    need = plan_of(f"{USUAL} --save out --load start").needs.checkpoints
    assert (need.resumes, need.resume_with) == ("when-told", {"load": "out"})
