"""AReaL launches, planned as a user's would be. verdicts.json is what AReaL 2.0.0's own code said."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from rltui.bundled import bundled_folder
from rltui.facts.situation import job_of
from rltui.findings import has_error
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.trainers.areal import AREAL
from rltui.trainers.areal.allocation import AllocationError, parse_role
from rltui.trainers.areal.releases import RELEASES, fields_of
from rltui.trainers.trainer import NotModelledError
from tests.diagnosis.reading import scan

VERDICTS = json.loads(Path(__file__).with_name("verdicts.json").read_text())
SCRIPT = """from areal import PPOTrainer
from areal.api.cli_args import GRPOConfig, load_expr_config
config, _ = load_expr_config(args, GRPOConfig)
"""
COMMAND = "python train.py --config grpo.yaml trial_name=a scheduler.type=local"


@pytest.fixture
def folder(tmp_path):
    shutil.copy(bundled_folder("examples") / "areal" / "grpo.yaml", tmp_path)
    (tmp_path / "train.py").write_text(SCRIPT)
    return tmp_path


def opened(folder, more="", command=COMMAND, trainer="areal@2.0.0", gpus="8xH100"):
    (folder / "go.sh").write_text(f"{command} {more}\n")
    return Workbench(PlanRequest(str(folder / "go.sh"), gpus=gpus, workdir=str(folder), trainer=trainer))


def job_in(bench, **changes):
    job = job_of(bench.plan.launch, bench.plan.release, bench.plan.config, bench.facts)
    return replace(job, config=job.config.with_values(changes)) if changes else job


def faults(bench):
    return {finding.id: finding for finding in bench.plan.findings if finding.severity != "info"}


def with_one_string(folder, mode):
    config = folder / "grpo.yaml"
    lines = [line for line in config.read_text().splitlines(True) if "  backend:" not in line]
    config.write_text("".join(lines) + f"allocation_mode: {mode}\n")


def test_placement_strings_are_read_as_areal_reads_them():
    for text, sizes in VERDICTS["strings"].items():
        try:
            found = parse_role(text)
            assert [found.data, found.tensor, found.pipeline, found.context, found.experts] == sizes, text
        except AllocationError:
            assert sizes is None, text


def test_a_batch_is_faulted_exactly_when_areal_can_not_divide_it(folder):
    job = job_in(opened(folder))
    for case, works in VERDICTS["batches"].items():
        prompts, group, ranks, updates, stages = map(int, case.split())
        changes = {
            "train_dataset.batch_size": prompts,
            "gconfig.n_samples": group,
            "actor.backend": f"megatron:d{ranks}p{stages}",
            "actor.ppo_n_minibatches": updates,
        }
        problems = AREAL.definition.review(replace(job, config=job.config.with_values(changes))).problems
        assert (not problems) == works, case


def test_an_override_is_an_error_exactly_when_areal_can_not_load_it(folder):
    errors = {
        each: has_error(opened(folder, f'"{each.replace("$", chr(92) + "$")}"').plan.findings)
        for each in VERDICTS["overrides"]
    }
    assert [each for each, loads in VERDICTS["overrides"].items() if errors[each] == loads] == []


def test_the_pools_add_up_against_the_gpus_and_the_fix_keeps_their_shares(folder):
    bench = opened(folder, gpus="4xH100")
    bench.apply(faults(bench)["too-few-gpus"].fixes[-1])
    assert [bench.plan.config.values[f"{role}.backend"] for role in ("rollout", "actor")] == ["sglang:d2", "fsdp:d2"]
    assert not has_error(bench.plan.findings)


@pytest.mark.parametrize(
    ("kl", "strategy", "gpus"), [(0, "separation", 8), (1, "separation", 12), (1, "colocation", 8)]
)
def test_a_reference_takes_gpus_only_if_it_is_loaded_and_kept_apart(folder, kl, strategy, gpus):
    ref = f"+ref.backend=fsdp:d4 +ref.scheduling_strategy.type={strategy} +ref.scheduling_strategy.target=actor"
    assert opened(folder, f"actor.kl_ctl={kl} {ref}").plan.needs.gpus_per_node == gpus


def test_each_bundled_release_has_its_defaults():
    for name in RELEASES.names:
        assert fields_of(name)["actor.ppo_n_minibatches"].default == 4, name
    assert fields_of("2.0.0")["actor._version"].default == "v1"


def test_pools_beyond_one_node_span_several_under_ray(folder):
    bench = opened(folder, "rollout.backend=sglang:d3t4", COMMAND.replace("local", "ray"))
    assert (bench.plan.needs.gpus_per_node, bench.plan.needs.nodes) == (8, 2)
    assert "rollout 12 + actor 4" in faults(bench)["areal-pools-exceed-cluster"].cause


def test_one_allocation_string_under_the_launcher_means_an_earlier_release(folder):
    with_one_string(folder, "sglang:d2t2+d2p2")
    bench = opened(
        folder, command="python -m areal.launcher.local train.py --config grpo.yaml trial_name=a", trainer=None
    )
    plan = bench.plan
    assert (plan.trainer, plan.release.version) == (AREAL, "1.0.2")
    assert (plan.batch.world_size, plan.batch.data_parallel, plan.needs.gpus_per_node) == (4, 2, 8)
    assert not faults(bench)


def test_one_allocation_string_is_moved_to_the_roles_for_a_later_release(folder):
    with_one_string(folder, "vllm:d4+d4")
    bench = opened(folder)
    bench.apply(faults(bench)["areal-allocation-mode"].fixes[0])
    assert bench.plan.config.values["rollout.backend"] == "vllm:d4"
    assert not faults(bench)


@pytest.mark.parametrize(
    ("more", "fault"),
    [
        ("train_dataset.batch_size=30", "areal-prompts-per-rank"),
        ("actor.backend=d4", "areal-allocation"),
        ("rollout.backend=fsdp:d4", "areal-allocation"),
        ("actor.backend=fsdp:d1t4", "areal-heads-split"),
        ("actor.mb_spec.max_tokens_per_mb=1024", "areal-budget-under-sequence"),
        ("scheduler.type=null", "areal-scheduler"),
        ("+actor.offload=true", "areal-offload"),
        (
            "+rollout.scheduling_strategy.type=colocation +rollout.scheduling_strategy.target=actor",
            "areal-colocated-sync",
        ),
        ("actor.backend=megatron:d4 +actor.use_lora=true", "areal-megatron-lora"),
        ("rollout.backend=vllm:d4 +rollout.return_routed_experts=true", "areal-routed-experts"),
        ("actor.kl_ctl=0.1", "areal-no-reference"),
        ("gconfig.top_p=0.9", "key-needs-plus"),
        ("+gconfig.temprature=0.9", "unknown-key"),
    ],
)
def test_a_fault_is_found_and_its_first_fix_cures_it(folder, more, fault):
    bench = opened(folder, more)
    bench.gather(only_quick=True)
    bench.apply(faults(bench)[fault].fixes[0])
    assert fault not in faults(bench)


def test_an_edit_changes_only_the_value_in_the_config(folder):
    before, bench = (folder / "grpo.yaml").read_text(), opened(folder)
    bench.set("gconfig.n_samples", 16)
    bench.save()
    assert (folder / "grpo.yaml").read_text() == before.replace("n_samples: 8", "n_samples: 16")
    assert bench.plan.config.values["actor.reward_norm.group_size"] == 16


def test_a_parent_in_another_folder_is_read(folder):
    (folder / "mine").mkdir()
    (folder / "mine/big.yaml").write_text("defaults:\n  - ../grpo@_global_\n  - _self_\ngconfig: {n_samples: 2}\n")
    bench = opened(folder, command=COMMAND.replace("grpo.yaml", "mine/big.yaml"), trainer=None)
    assert bench.plan.batch.samples_per_step == 256
    assert not faults(bench)


def test_no_default_stands_in_for_a_config_that_is_missing(folder):
    bench = opened(folder, command=COMMAND.replace("grpo.yaml", "gone.yaml"))
    assert (bench.plan.batch.samples_per_step, bench.plan.batch.updates_per_step) == (None, None)
    assert set(faults(bench)) == {"config-missing"}


def test_keys_that_the_script_declares_are_its_own(folder):
    own = "class Mine(GRPOConfig):\n    max_turns: int = 2\nconfig, _ = load_expr_config(args, Mine)\n"
    (folder / "train.py").write_text(SCRIPT.rpartition("config, _")[0] + own)
    assert not faults(opened(folder, "+max_turns=3"))
    assert faults(opened(folder, "+other=3"))["unknown-key"].severity == "error"


def test_a_checkout_gives_its_own_version_keys_and_defaults(folder):
    (folder / "areal/api").mkdir(parents=True)
    (folder / "pyproject.toml").write_text('[project]\nname = "areal"\nversion = "2.3.1"\n')
    source = "class Actor:\n    ppo_n_minibatches: int = 7\nclass PPOConfig:\n    actor: Actor = Actor()\n"
    (folder / "areal/api/cli_args.py").write_text(f"{source}def load[T](config: T): ...\n")
    (folder / "grpo.yaml").write_text("trial_name: a\n")
    plan = opened(folder, trainer=None).plan
    assert (plan.release.version, plan.release.source, plan.batch.updates_per_step) == ("2.3.1", "checkout", 7)


def test_supervised_training_is_not_claimed(folder):
    launch = opened(folder).plan.launch
    files = {str(folder / "train.py"): "from areal import SFTTrainer\n", str(folder / "grpo.yaml"): "actor: {}\n"}
    assert AREAL.recognizes(launch)
    assert not AREAL.recognizes(replace(launch, files=files))


def test_the_engine_has_a_pool_of_its_own_and_weights_follow_the_release(folder):
    for release, dtype in (("2.0.0", "fp32"), ("1.0.4", "bf16")):
        bench = opened(folder, trainer=f"areal@{release}")
        bench.gather(only_quick=True)
        workload = AREAL.workload(job_in(bench))
        assert (workload.roles[0].weight_dtype, workload.roles[0].pool, workload.engine.pool) == (
            dtype,
            "train",
            "rollout",
        )
    with pytest.raises(NotModelledError, match="archon"):
        AREAL.workload(job_in(bench, **{"actor.backend": "archon:d4"}))


def test_a_trial_that_will_resume_says_so(folder):
    saved = folder / "runs/checkpoints/me/gsm8k/a/recover_info"
    saved.mkdir(parents=True)
    (saved / "step_info.json").write_text('{"epoch": 1, "epoch_step": 3, "global_step": 61, "steps_per_epoch": 58}')
    bench = opened(folder, command=f"export LOGNAME=me\n{COMMAND}", gpus=None)
    bench.gather(only_quick=True)
    resuming = faults(bench)["resumes-silently"]
    assert "61" in resuming.title + resuming.cause


def test_the_table_after_each_step_gives_its_metrics():
    head = "(AReaL) 20260301-09:00:00.120 StatsLogger INFO: "
    log = "".join(
        f"{head}Epoch 1/2 Step {step}/5 Train step {step}/10 done.\n{head}Stats (1/1):\n{head}\n╒═══╤═══╕\n"
        f"│ ppo_actor/task_reward/avg │  {step / 4:.4e} │ timeperf/rollout    │ 3.0000e+01 │\n├───┼───┤\n"
        "│ ppo_actor/update/entropy/avg │ -1.0000e-01 │                     │            │\n╘═══╧═══╛\n"
        for step in (1, 2, 3)
    )
    snapshot = scan(log)
    steps, rewards = snapshot.metrics.series("reward")
    assert (snapshot.trainer, list(steps), list(rewards)) == ("areal", [1, 2, 3], [0.25, 0.5, 0.75])
    assert (snapshot.steps, snapshot.total_steps, snapshot.breakdown) == (3, 10, {"rollout": 30})
    assert list(snapshot.metrics.series("entropy").values) == [-0.1] * 3
