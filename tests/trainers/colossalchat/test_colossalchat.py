import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rltui.trainers.trainer import Job
from tests.trainers.trl.launches import MODEL, assert_case_holds, assert_fixes_cure, cases_of, errors, found, open_files

FIRST = "torchrun --nproc_per_node 2 train_prompts.py --strategy colossalai_zero2"
MODELS = f"--pretrain {MODEL} --rm_pretrain {MODEL} --conversation_template_config t.json --plugin zero2"
PPO = f"colossalai run --nproc_per_node 4 train_ppo.py {MODELS} --num_episodes 50"
GRPO = PPO.replace("train_ppo", "train_grpo")
RAY = f"python rl_example.py -m {MODEL} -b vllm -t 4 -i 4"


def open_command(folder, command, release="4f9953be3", files=None):
    trainer = f"colossalchat@{release}" if release else None
    return open_files(folder, {"train.sh": f"{command}\n", **(files or {})}, trainer=trainer)


def test_reference_cases(shared, tmp_path):
    cases = cases_of(shared, "colossalchat")
    assert cases
    for case in cases:
        assert_case_holds(tmp_path / case["id"], case)


@pytest.mark.parametrize(
    ("command", "release", "expected"),
    [
        (f"{FIRST} --train_batch_size 4 --experience_batch_size 16", "b0ce5a103", (2, 80, 80, 50, 4, 1)),
        (f"{FIRST} --train_batch_size 4 --experience_batch_size 16", "2a951955a", (2, 320, 320, 200, 4, 1)),
        (f"{FIRST} --num_collect_steps 3 --num_update_steps 2", "0.3.6", (2, 48, 48, 6, 8, 1)),
        (
            f"{PPO} --train_batch_size 4 --num_update_steps 3 --accumulation_steps 16",
            "0.4.0",
            (4, 128, 128, 1.5, 4, 16),
        ),
        (f"{PPO} --plugin 3d --tp 2", "4f9953be3", (2, 64, 64, 1.25, 16, 8)),
        (f"{GRPO} --experience_batch_size 1 --num_update_steps 1 --train_batch_size 2", "0.5.0", (4, 8, 64, 1, 2, 8)),
        (f"{RAY} -tp 2 -ibs 16 -tbs 8 -tMbs 2 -tmbs 4", "4f9953be3", (2, 64, 512, 4, 4, 16)),
    ],
)
def test_a_step_of_each_script(tmp_path, command, release, expected):
    plan = open_command(tmp_path, command, release).plan
    batch = plan.batch
    sizes = (batch.data_parallel, batch.prompts_per_step, batch.samples_per_step, batch.updates_per_step)
    assert (*sizes, batch.micro_batch_per_gpu, batch.grad_accumulation) == expected
    assert not errors(plan)
    assert all(len(level.text) <= 32 for level in batch.tree)


def test_the_tree_explains_episodes_and_timesteps(tmp_path):
    command = f"{FIRST} --num_episodes 6 --max_timesteps 5 --update_timesteps 3 --max_epochs 2"
    tree = open_command(tmp_path, command, None).plan.batch.tree
    texts = ["6 episodes x 5 timesteps", "10 steps of 3 timesteps", "2 GPUs x 24 samples", "2 epochs x 3 batches of 8"]
    assert [level.text for level in tree] == texts
    notes = " ".join(level.note for level in tree)
    assert all(key in notes for key in ("num_episodes", "max_timesteps", "update_timesteps", "max_epochs"))


@pytest.mark.parametrize(
    ("command", "release", "name"),
    [
        (f"{FIRST} --update_timesteps 101", "b0ce5a103", "never-updates"),
        (f"{FIRST} --ptx_batch_size 2", "b0ce5a103", "ptx-view"),
        (FIRST.replace("node 2", "node 1"), "b0ce5a103", "one-gpu"),
        (f"{PPO} --experience_batch_size 4", "0.4.0", "never-trains"),
        (f"{PPO} --num_episodes 1 --accumulation_steps 11", "0.4.0", "never-steps"),
        (f"{PPO} --plugin 3d --tp 3", "0.4.0", "model-parallel"),
        (f"{PPO} --plugin gemini --lora_config lora.json", "0.5.0", "gemini-lora"),
        (f"{PPO} --max_seq_len 2048", "0.5.0", "no-prompt-room"),
        (f"{GRPO} --inference_batch_size 12", "0.5.0", "uneven-groups"),
        (f"{GRPO} --num_generations 1", "0.5.0", "small-group"),
        (f"{PPO} --train_batchsize 4", "0.5.0", "unknown-key"),
        (f"{RAY} -ibs 24", "4f9953be3", "uneven-updates"),
        (f"{RAY} -tMbs 5", "4f9953be3", "uneven-mini"),
        (f"{RAY} -imbs 7", "4f9953be3", "uneven-generation"),
        (f"{RAY} -tMbs 1 -tmbs 9", "4f9953be3", "large-micro-batch"),
    ],
)
def test_each_failure_has_working_fixes(tmp_path, command, release, name):
    bench = open_command(tmp_path, command, release)
    assert [error.id for error in errors(bench.plan)] == [name]
    assert_fixes_cure(bench, found(bench, name))


def test_what_only_early_releases_fail_on_is_a_warning_when_inferred(tmp_path):
    finding = found(open_command(tmp_path, f"{FIRST} --max_epochs 1 --ptx_batch_size 2", None), "ptx-view")
    assert finding.severity == "warning"
    assert "b0ce5a103 to 739cfe336" in finding.cause


def test_dropped_samples_are_a_warning_in_the_tree(tmp_path):
    bench = open_command(tmp_path, f"{PPO} --train_batch_size 5")
    assert found(bench, "samples-dropped").severity == "warning"
    assert any("Valid:" in level.note for level in bench.plan.batch.tree)


@pytest.mark.parametrize(
    ("options", "world"), [("--hostfile hosts", 12), ("--hostfile hosts --num_nodes 2", 8), ("--hostfile gone", None)]
)
def test_a_hostfile_gives_the_nodes(tmp_path, options, world):
    bench = open_command(tmp_path, PPO.replace("run", f"run {options}"), files={"hosts": "a\nb\n\nc\n"})
    assert bench.plan.batch.world_size == world


def test_an_edited_copy_of_the_script_is_the_authority_on_flags(tmp_path):
    flags = {
        "num_episodes": 1,
        "max_timesteps": 4,
        "update_timesteps": 2,
        "max_epochs": 1,
        "train_batch_size": 2,
        "max_len": 9,
    }
    script = "".join(f"parser.add_argument('--{key}', type=int, default={value})\n" for key, value in flags.items())
    command = "torchrun --nproc_per_node 2 mine.py --max_timesteps 8 --max_len 5"
    plan = open_command(tmp_path, command, None, {"mine.py": script}).plan
    assert (plan.release.source, errors(plan), plan.batch.samples_per_step) == ("checkout", [], 8)


def test_the_frozen_models_wait_on_the_host_except_under_gemini(tmp_path):
    def roles(plugin):
        plan = open_command(tmp_path, f"{PPO} --plugin {plugin}").plan
        workload = plan.trainer.workload(Job(plan.launch, plan.release, plan.config, models={MODEL: plan.model}))
        return {role.kind: (role.sharding, role.offload_weights) for role in workload.roles}

    assert roles("zero2") == {
        **dict.fromkeys(("actor", "critic"), ("zero2", "never")),
        **dict.fromkeys(("reference", "reward"), ("ddp", "idle")),
    }
    assert set(roles("gemini").values()) == {("zero3", "never")}


def test_a_fit_keeps_the_samples_and_updates(tmp_path):
    bench = open_command(tmp_path, f"{PPO} --train_batch_size 32 --accumulation_steps 1")
    assert bench.plan.memory.verdict == "oom"
    after = bench.preview(bench.fit().options[0].fix)
    assert (after.memory.verdict, after.batch.samples_per_step, after.batch.updates_per_step) == ("fits", 128, 5)


FLAGS = (
    "--train_batch_size",
    "--num_episodes",
    "--max_seq_len",
    "--tp",
    "--inference_batch_size",
    "-tp",
    "-tMbs",
    "-i",
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(
    st.sampled_from([FIRST, PPO, GRPO, RAY]),
    st.dictionaries(
        st.sampled_from(FLAGS), st.sampled_from(["0", "-1", "3", "x", "", "$(date)", "1000000000000"]), max_size=3
    ),
)
def test_no_value_crashes_a_plan_or_a_fit(tmp_path, command, flags):
    bench = open_command(tmp_path, " ".join([command, *(f"{flag} {value}" for flag, value in flags.items())]), None)
    assert bench.plan.trainer.name == "colossalchat"
    assert bench.fit().summary
