import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rltui.facts.nearby import copy_example, example_names
from rltui.findings import has_error
from rltui.planning.fit.reduce_memory import same_experiment
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from tests.planning.launches import ACTOR, MICRO, MODEL, ROLLOUT, bench, finding

LONG = {MICRO: 16, "data.max_response_length": 8192}


def assert_valid_and_fits(workbench, fit):
    for option in fit.options:
        result = workbench.preview(option.fix)
        assert not has_error(result.findings), option
        assert result.memory.peak_gib == option.fix.peak_gib <= result.memory.capacity_gib
        assert result.memory.verdict == "fits" or "tight" in option.cost
        if option.fix.effect != "experiment" and not has_error(workbench.plan.findings):
            assert same_experiment(workbench.plan.batch, result.batch)


def test_what_leaves_training_alone_comes_before_the_largest_micro_batch_that_fits(tmp_path):
    workbench = bench(tmp_path, LONG)
    fit = workbench.fit()
    smaller = next(option.fix for option in fit.options if option.fix.effect != "none")
    assert (fit.options[0].fix.effect, list(smaller.set), smaller.effect) == ("none", [MICRO], "weighting")
    assert_valid_and_fits(workbench, fit)
    workbench.set(MICRO, smaller.set[MICRO] * 2)
    assert workbench.plan.memory.verdict != "fits"


def test_two_passes_that_share_a_phase_are_lowered_together(tmp_path):
    keys = [f"actor_rollout_ref.{role}.log_prob_micro_batch_size_per_gpu" for role in ("rollout", "ref")]
    workbench = bench(tmp_path, {**dict.fromkeys(keys, 256), f"{ACTOR}.use_kl_loss": True})
    fit = workbench.fit()
    assert (set(fit.options[0].fix.set), fit.options[0].fix.effect) == (set(keys), "none")
    assert_valid_and_fits(workbench, fit)


@pytest.mark.parametrize("count", [2, 6])
def test_a_script_for_eight_gpus_moves_to_fewer(tmp_path, count):
    workbench = bench(tmp_path, {MODEL: "Qwen/Qwen2.5-3B"}, gpus=f"{count}xH100")
    fit = workbench.fit()
    assert_valid_and_fits(workbench, fit)
    assert workbench.preview(fit.options[0].fix).batch.world_size == count
    assert not [found for found in workbench.preview(fit.options[0].fix).findings if found.category == "batch-split"]


def test_when_nothing_fits_it_says_how_many_gpus_would(tmp_path):
    changes, older = {MODEL: "Qwen/Qwen2.5-72B"}, "verl@0.3.0"
    changes["actor_rollout_ref.ref.log_prob_micro_batch_size_per_gpu"] = 2
    fit = bench(tmp_path, changes, trainer=older).fit()
    assert not fit.options
    assert f"{fit.gpus_needed} GPUs" in fit.summary
    assert bench(tmp_path, {**changes, "trainer.nnodes": fit.gpus_needed // 8}, trainer=older).fit().options


def test_spare_room_is_offered_as_a_larger_micro_batch(tmp_path):
    workbench = bench(tmp_path, {MICRO: 1})
    fit = workbench.fit()
    assert not fit.needed
    assert fit.options[0].fix.set[MICRO] > 1
    assert_valid_and_fits(workbench, fit)


def test_a_broken_split_is_mended_even_when_memory_is_unknown(tmp_path):
    workbench = bench(tmp_path, {MICRO: 5, MODEL: "/checkpoints/best"})
    fit = workbench.fit()
    assert "unknown" in fit.summary
    assert not has_error(workbench.preview(fit.options[0].fix).findings)


@settings(max_examples=25)
@given(
    model=st.sampled_from(["Qwen/Qwen2.5-1.5B", "Qwen/Qwen2.5-7B", "Qwen/Qwen3-14B", "meta-llama/Llama-3.1-8B"]),
    gpus=st.sampled_from(["8xH100", "8xA100-40GB", "4xH200", "6xH100", "2x24GB"]),
    release=st.sampled_from(["0.3.0", "0.4.1", "0.6.0", "0.9.0"]),
    micro=st.sampled_from([1, 3, 8, 32]),
    response=st.sampled_from([512, 4096, 16384]),
    share=st.sampled_from([0.2, 0.5, 0.95]),
)
def test_every_result_is_valid_and_fits(tmp_path_factory, model, gpus, release, micro, response, share):
    changes = {MODEL: model, MICRO: micro, "data.max_response_length": response}
    changes |= {
        f"{ROLLOUT}.gpu_memory_utilization": share,
        "actor_rollout_ref.ref.log_prob_micro_batch_size_per_gpu": 2,
    }
    workbench = bench(tmp_path_factory.mktemp("fit"), changes, gpus=gpus, trainer=f"verl@{release}")
    fit = workbench.fit()
    assert fit.options or not fit.needed or fit.gpus_needed, fit.summary
    assert_valid_and_fits(workbench, fit)


@pytest.mark.parametrize("name", [name for name in example_names() if "cpu" not in name])
@pytest.mark.parametrize("gpus", ["8xH100", "4xH200", "8xA100-40GB"])
def test_every_trainers_example_fits_or_is_moved(tmp_path, name, gpus):
    script = copy_example(name, tmp_path)
    workbench = Workbench(PlanRequest(str(script), gpus=gpus, workdir=str(script.parent)))
    workbench.gather()
    fit = workbench.fit()
    if gpus == "8xH100":
        assert not fit.needed
        assert not [found.title for found in workbench.plan.findings if found.severity != "info"]
    assert fit.options or not fit.needed or fit.gpus_needed, fit.summary
    assert_valid_and_fits(workbench, fit)


def test_a_move_to_six_gpus_keeps_the_number_of_updates(tmp_path):
    workbench = bench(tmp_path, {f"{ROLLOUT}.n": 5, MICRO: 1, MODEL: "Qwen/Qwen2.5-3B"}, gpus="6xH100")
    moved = workbench.preview(workbench.fit().options[0].fix).batch
    assert (moved.world_size, moved.updates_per_step) == (6, 4)
    assert abs(moved.prompts_per_step - 256) <= 16


@pytest.mark.parametrize(("gpus", "size"), [("3xH200", 2), ("8xH100", 8)])
def test_a_fit_splits_the_models_heads(tmp_path, gpus, size):
    workbench = bench(tmp_path, {f"{ROLLOUT}.tensor_model_parallel_size": size}, gpus=gpus)
    fit = workbench.fit()
    assert fit.needed
    assert fit.options
    assert_valid_and_fits(workbench, fit)


def test_a_phase_that_no_setting_lowers_does_not_hide_a_fit(tmp_path):
    """This release gives its engines 90% of their GPUs, and has no flag for it."""
    roles = " ".join(f"--{role}_num_gpus_per_node 4" for role in ("actor", "ref"))
    (tmp_path / "train.sh").write_text(
        "python3 -m openrlhf.cli.train_ppo_ray --pretrain Qwen/Qwen2.5-7B --remote_rm_url r --prompt_data d --bf16 "
        f"{roles} --colocate_actor_ref --vllm_num_engines 2 --advantage_estimator rloo --n_samples_per_prompt 4 "
        "--micro_train_batch_size 1 --micro_rollout_batch_size 1 --generate_max_len 64000 --zero_stage 3 --adam_offload"
    )
    workbench = Workbench(PlanRequest(str(tmp_path / "train.sh"), gpus="6xA40", trainer="openrlhf@0.5.5"))
    workbench.gather()
    fit = workbench.fit()
    assert fit.options
    assert_valid_and_fits(workbench, fit)


def test_an_engine_too_large_for_its_share_is_split_before_the_share_is_raised(tmp_path):
    script = copy_example("openrlhf", tmp_path)
    script.write_text(script.read_text().replace("$GPUS", "8"))
    workbench = Workbench(PlanRequest(str(script), gpus="8x24GB"))
    workbench.gather(only_quick=True)
    fit = workbench.fit()
    assert fit.options[0].fix.set["vllm.tensor_parallel_size"] > 1
    assert_valid_and_fits(workbench, fit)


def test_a_change_that_only_a_further_value_needed_is_taken_back(tmp_path):
    share = f"{ROLLOUT}.gpu_memory_utilization"
    assert list(
        bench(tmp_path, {share: 0.05, f"{ROLLOUT}.tensor_model_parallel_size": 1}).fit().options[0].fix.set
    ) == [share]


@pytest.mark.parametrize("name", ["trl", "colossalchat"])
def test_moving_to_fewer_gpus_keeps_the_batch_or_says_that_it_changes_the_experiment(tmp_path, name):
    script = copy_example(name, tmp_path)
    workbench = Workbench(PlanRequest(str(script), gpus="4xH200", workdir=str(script.parent)))
    workbench.gather()
    fix = workbench.fit().options[0].fix
    keeps = workbench.preview(fix).batch.samples_per_step == workbench.plan.batch.samples_per_step
    assert keeps == (fix.effect != "experiment")
    assert finding(workbench, "too-few-gpus").fixes[-1].effect == ("none" if keeps else "experiment")
    assert keeps or name != "trl", "accumulation can make up for the GPUs"
