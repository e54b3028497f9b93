"""The checks that are the same for every trainer, through a real verl launch."""

from dataclasses import replace

import pytest

from rltui.facts.gpu_models import hardware_named
from rltui.facts.machine import Disk, Machine
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.workload.hardware import GIB
from tests.planning.launches import MICRO, MODEL, bench, finding, write_environment, write_model, write_parquet

SMALL = {MODEL: "./model", "data.max_prompt_length": 16}


def problems(workbench):
    return {found.id: found.severity for found in workbench.plan.findings if found.severity != "info"}


@pytest.fixture
def here(tmp_path):
    """Plans for this machine, with a model and 300 short prompts in place."""
    write_model(tmp_path / "model")
    write_parquet(tmp_path / "train.parquet", [4] * 300)
    return lambda changes=(), **options: bench(tmp_path, {**SMALL, **dict(changes)}, gpus=None, **options)


def on_machine(workbench, **facts):
    workbench.facts = replace(workbench.facts, hardware=hardware_named("8xH100"), **facts)
    return workbench


def test_a_sound_launch_raises_no_alarm(tmp_path):
    workbench = bench(tmp_path)
    assert problems(workbench) == {}
    assert workbench.plan.memory.verdict == "fits"


def test_paths_are_checked_for_this_machine_only(tmp_path):
    changes = {MODEL: "/models/Qwen2.5-7B"}
    assert problems(bench(tmp_path, changes)) == {}
    local = problems(bench(tmp_path, changes, gpus=None))
    assert (local["data-missing"], local["model-missing"]) == ("error", "error")


def test_a_file_that_the_script_may_make_is_only_a_warning(tmp_path):
    assert problems(bench(tmp_path, before="python3 prepare.py", gpus=None))["data-missing"] == "warning"


def test_a_finding_points_at_the_line_of_its_key(tmp_path):
    found = finding(bench(tmp_path, {"trainer.save_freq": -1}), "no-checkpoint")
    assert "save_freq" in (tmp_path / "train.sh").read_text().splitlines()[found.line - 1]


@pytest.mark.parametrize(
    ("changes", "options", "identity", "severity"),
    [
        ({}, {"gpus": "4xH100"}, "too-few-gpus", "error"),
        ({}, {"before": "export CUDA_VISIBLE_DEVICES=4,5,6,7"}, "too-few-gpus", "error"),
        ({"trainer.save_freq": -1}, {}, "no-checkpoint", "warning"),
        ({"trainer.logger": "[wandb]"}, {}, "metrics-not-in-log", "warning"),
        ({"data.max_response_length": 32768}, {}, "beyond-model-context", "warning"),
        ({MICRO: 64, "data.max_response_length": 8192}, {"response_tokens": "8000"}, "out-of-memory", "error"),
    ],
)
def test_its_first_fix_clears_a_finding(tmp_path, changes, options, identity, severity):
    workbench = bench(tmp_path, changes, **options)
    assert finding(workbench, identity).severity == severity
    workbench.apply(finding(workbench, identity).fixes[0])
    assert finding(workbench, identity) is None


def test_running_out_of_memory_only_at_unknown_lengths_is_a_warning(tmp_path):
    workbench = bench(tmp_path, {MICRO: 16, "data.max_response_length": 8192})
    memory = workbench.plan.memory
    assert memory.low_gib < memory.capacity_gib < memory.high_gib
    assert "error" not in problems(workbench).values()
    assert any(found.category == "gpu-memory" for found in workbench.plan.findings)


def test_old_cards_have_neither_bfloat16_nor_flash_attention(tmp_path):
    assert {"flash-attention-needs-ampere", "bf16-needs-ampere"} <= set(problems(bench(tmp_path, gpus="8xV100")))


def test_sbatch_lines_give_the_hardware(tmp_path):
    workbench = bench(tmp_path, {"trainer.nnodes": 2}, "#SBATCH --gres=gpu:a100_40gb:4\n#SBATCH --nodes=1", gpus=None)
    assert round(workbench.plan.memory.capacity_gib) == 39
    assert {"too-few-gpus", "too-few-nodes"} <= set(problems(workbench))


def test_an_unknown_value_silences_its_checks_until_it_is_supplied(tmp_path):
    workbench = bench(tmp_path, {MICRO: "$MICRO"}, "MICRO=$(pick-one)")
    assert problems(workbench) == {}
    assert workbench.plan.memory.verdict == "unknown"
    workbench.supply(workbench.launch.unknowns[0], "5")
    assert "error" in problems(workbench).values()


def test_sound_data_raises_no_alarm_and_informs_the_estimate(here):
    workbench = on_machine(here())
    assert not [found for found in workbench.plan.findings if found.category in ("data", "sequence-length")]
    assert "tokenized" in workbench.plan.memory.lengths_basis


def test_a_missing_column_and_too_few_rows_are_errors(tmp_path, here):
    write_parquet(tmp_path / "train.parquet", [4] * 255, without=["reward_model"])
    found = problems(here())
    assert (found["data-column-missing"], found["data-too-few-rows"]) == ("error", "error")


def test_overlong_prompts_are_counted_and_each_fix_clears_the_error(tmp_path, here):
    write_parquet(tmp_path / "train.parquet", [14] * 300 + [15] * 3)
    workbench = here()
    found = finding(workbench, "prompts-too-long")
    assert (found.severity, found.title) == ("error", "3 of 303 prompts are too long")
    assert len(found.fixes) == 2
    for fix in found.fixes:
        assert "prompts-too-long" not in [other.id for other in workbench.preview(fix).findings]


def test_dropped_prompts_do_not_count_toward_a_batch(tmp_path, here):
    write_parquet(tmp_path / "train.parquet", [4] * 200 + [99] * 100)
    assert "200 usable rows" in finding(here({"data.filter_overlong_prompts": True}), "data-too-few-rows").title


@pytest.mark.parametrize(("tensordict", "flagged"), [("0.5.0", True), ("0.6.2", False)])
def test_versions_come_from_the_environment_that_the_script_activates(tmp_path, here, tensordict, flagged):
    write_environment(tmp_path / "env", torch="2.6.0+cu124", tensordict=tensordict)
    assert ("tensordict-too-old" in problems(here(before="source env/bin/activate"))) == flagged


def test_another_machines_versions_are_checked_only_with_python(tmp_path):
    python = write_environment(tmp_path / "env", torch="2.6.0", tensordict="0.5.0")
    assert problems(bench(tmp_path, before="source env/bin/activate")) == {}
    assert problems(bench(tmp_path, python=str(python))) == {"tensordict-too-old": "error"}


def test_a_checkpoint_already_in_the_folder_would_be_resumed(tmp_path, here):
    (tmp_path / "out/global_step_40").mkdir(parents=True)
    (tmp_path / "out/latest_checkpointed_iteration.txt").write_text("40")
    workbench = here({"trainer.default_local_dir": "out"})
    found = finding(workbench, "resumes-silently")
    assert "step 40" in found.title
    workbench.apply(found.fixes[0])
    assert finding(workbench, "resumes-silently") is None


def test_checkpoints_need_a_disk_that_is_large_enough_and_shared(here):
    workbench = here({MODEL: "Qwen/Qwen2.5-7B", "trainer.default_local_dir": "/data/out", "trainer.nnodes": 2})
    about_disks = {"checkpoints-fill-disk", "checkpoints-node-local"}
    assert about_disks <= set(problems(on_machine(workbench, disks={"/data/out": Disk(GIB * 100, GIB * 900, "ext4")})))
    assert not about_disks & set(problems(on_machine(workbench, disks={"/data/out": Disk(2**42, 2**43, "lustre")})))


def test_a_cramped_machine_gets_a_warning_for_each_limit(here, monkeypatch):
    monkeypatch.setenv("RAY_TMPDIR", "/ray")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    workbench = here({MODEL: "Qwen/Qwen2.5-7B", "actor_rollout_ref.actor.fsdp_config.optimizer_offload": True})
    limits = {"host-memory", "shared-memory-small", "open-file-limit", "ray-temp-full", "ray-already-running"}
    cramped = Machine(16 * GIB, 64 * 2**20, 1024, ray_head_pid=4242)
    assert limits <= set(problems(on_machine(workbench, machine=cramped, disks={"/ray": Disk(GIB, 100 * GIB)})))
    roomy = Machine(2048 * GIB, 512 * GIB, 2**20)
    assert not limits & set(problems(on_machine(workbench, machine=roomy, disks={"/ray": Disk(GIB, 2 * GIB)})))


@pytest.mark.parametrize("trainer", ["verl@0.4.1", None])
def test_running_out_of_memory_is_an_error_exactly_when_the_low_end_is_over(tmp_path, trainer):
    workbench, seen = (
        bench(tmp_path, {"data.max_response_length": 8192}, trainer=trainer, response_tokens="8000"),
        set(),
    )
    for micro in (1, 2, 4, 8, 16, 32, 64):
        workbench.set(MICRO, micro)
        memory = workbench.plan.memory
        seen.add(is_over := memory.low_gib > memory.capacity_gib)
        assert (problems(workbench).get("out-of-memory") == "error") == is_over
    assert seen == {True, False}


def test_a_slip_in_a_new_key_is_named_though_few_keys_suggest_an_old_release():
    command = "python3 -m verl.trainer.main_ppo data.filter_overlong_promts=True"
    workbench = Workbench(PlanRequest("<stdin>", command, gpus="8xH100"))
    assert "data.filter_overlong_prompts" in finding(workbench, "unknown-key").keys


def test_a_launch_that_lacks_its_micro_batch_is_not_taken_for_the_one_release_with_a_default():
    command = "python3 -m verl.trainer.main_ppo data.train_batch_size=1024"
    plan = Workbench(PlanRequest("<stdin>", command, gpus="8xH100")).plan
    assert plan.release.version != "0.1"
    assert any(MICRO in found.keys and found.severity == "error" for found in plan.findings)
