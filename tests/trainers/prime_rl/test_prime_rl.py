from pathlib import Path

import pytest

from rltui.agent.safeguards.checkpoints import latest_step
from rltui.bundled import bundled_folder
from rltui.trainers.prime_rl import PRIME_RL
from rltui.trainers.trainer import NotModelledError
from tests.diagnosis.reading import scan
from tests.trainers.marked_jobs import assert_refused_and_mended, planned, recorded_verdicts

EXAMPLE = (bundled_folder("examples") / "prime-rl/rl.toml").read_text()
MAIN = "0.8.1.dev67"
FORK = """
from .parts import Deployment as Pools
class Step(BaseConfig):
    batch_size: int = Field(24, ge=1)
    group_size: Annotated[int, Field(validation_alias=AliasChoices("group_size", "n"))] = 4
    noise: Literal["low", "high"] | None = None
class RLConfig(BaseConfig):
    orchestrator: Step
    deployment: Pools = Pools()
"""


def job(flags="", toml=EXAMPLE, version=MAIN, **files):
    script = f"uv run rl @ rl.toml --model.name Qwen/Qwen2.5-7B-Instruct {flags}\n"
    return planned({"train.sh": script, "rl.toml": toml, **files}, version)


@pytest.mark.parametrize(
    ("command", "is_own"),
    [
        ("uv run --no-sync rl @ a.toml", True),
        (".venv/bin/rl --trainer @ a.toml", True),
        ("python -m prime_rl.entrypoints.rl @ a.toml", True),
        ("python -m verl.trainer.main_ppo data.train_files=prime_rl/rl", False),
    ],
)
def test_it_claims_only_its_own_program(command, is_own):
    assert (planned(f"{command}\n").trainer is PRIME_RL) == is_own


def test_it_agrees_with_the_validators_of_every_release():
    plans = {}
    for release, verdict, settings in recorded_verdicts(Path(__file__).with_name("verdicts.json")):
        plans[release] = plan = job(
            " ".join(f"--{each.replace('=', ' ')}" for each in settings), "[inference]", release
        )
        assert bool(plan.errors) == (verdict is None), (release, settings, plan.errors)
        if verdict:
            found = [plan.batch.samples_per_step, plan.batch.data_parallel, plan.values["trainer.model.seq_len"]]
            assert found == verdict, (release, settings)
    assert len(plans) == 5


def test_flags_win_over_a_sections_file_which_wins_over_whole_files():
    files = {"b.toml": "max_steps = 5\norchestrator.batch_size = 8", "o.toml": "batch_size = 16\ngroup_size = 2"}
    plan = job("--orchestrator.group-size 4 --orchestrator @ o.toml @ b.toml --no-trainer.model.compile", **files)
    assert (plan.batch.prompts_per_step, plan.batch.samples_per_step, plan.needs.total_steps) == (4, 16, 5)
    assert plan.values["trainer.model.compile"] is None
    edited = plan.edited({"orchestrator.batch_size": 32, "orchestrator.group_size": 8, "trainer.model.cp": 2})
    changed = {Path(path).name: text for path, text in edited.launch.files.items() if text != plan.launch.files[path]}
    assert changed.pop("o.toml") == "batch_size = 32\ngroup_size = 2"
    assert changed.pop("b.toml") == files["b.toml"] + "\n\n[trainer.model]\ncp = 2\n"
    assert list(changed) == ["train.sh"]
    assert "--orchestrator.group-size 8 " in changed["train.sh"]


def test_a_file_is_planned_and_edited_without_a_script():
    plan = planned({"rl.toml": EXAMPLE}).edited({"orchestrator.batch_size": 64})
    assert (plan.trainer, plan.batch.prompts_per_step, plan.errors) == (PRIME_RL, 8, set())
    assert plan.launch.files == {"/project/rl.toml": EXAMPLE.replace("512", "64")}


def test_an_older_name_is_edited_where_it_stands():
    plan = job(toml="[orchestrator]\nrollouts_per_example = 8\n", version="0.7.0")
    assert plan.batch.prompts_per_step == 16
    text = plan.edited({"orchestrator.group_size": 4}).launch.files["/project/rl.toml"]
    assert text == "[orchestrator]\nrollouts_per_example = 4\n"


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ("--orchestrator.batch-size 100", "partial-group"),
        ("--orchestrator.token-batch-size 9000", "two-batch-sizes"),
        ("--deployment.num-train-gpus 6", "pools"),
        ("--deployment.num-train-nodes 2", "deployment"),
        ("--trainer.model.cp 3", "trainer-grid"),
        ("--deployment.num-infer-gpus 3 --inference.vllm.tensor-parallel-size 2", "engine-grid"),
        ("--trainer.model.seq-len 8192", "set-twice"),
        ("--trainer.model.lora --weight-broadcast.type nccl", "lora"),
        ("--trainer.model.fsdp-cpu-offload", "two-offloads"),
    ],
)
def test_each_refusal_is_mended_by_its_fixes(flags, name):
    assert_refused_and_mended(job(flags), f"prime-rl-{name}")


def test_mistakes_in_writing_are_named():
    plan = job("--trainer.optim.lr fast --inference.vllm.anything 1", EXAMPLE.replace("group_size", "grop_size"))
    assert plan.errors == {"unknown-key", "wrong-type"}
    assert plan.fixed(plan.findings["unknown-key"].fixes[0]).batch.prompts_per_step == 64
    assert job(toml="seq_len = ").errors == {"config-unparsable"}


def test_no_number_is_shown_that_the_settings_do_not_support():
    assert job("@ absent.toml").batch.samples_per_step is None
    mixed = job(toml=f"{EXAMPLE}[[orchestrator.train.source]]\ngroup_size = 2\n").batch
    assert (mixed.prompts_per_step, mixed.samples_per_step) == (None, 512)
    with pytest.raises(NotModelledError, match="muon"):
        assert job("--trainer.optim.type muon").workload


def test_the_pools_are_summed_and_kept_apart():
    plan = job("--deployment.num-infer-gpus 2")
    assert plan.needs.gpus_per_node == 6
    assert plan.workload.engine.pool != plan.workload.roles[0].pool
    assert job("--no-inference").needs.gpus_per_node == 4
    assert job("--slurm").needs.gpus_per_node is None


@pytest.mark.parametrize(
    ("version", "flags", "folder"),
    [("0.8.0", "", "outputs/checkpoints"), (MAIN, "--run.name a", "outputs/a/checkpoints")],
)
def test_it_resumes_when_told_to(version, flags, folder, tmp_path):
    plan = job(flags, "[ckpt]\n", version)
    need = plan.needs.checkpoints
    assert (need.saves, need.folder, need.resumes) == (True, folder, "when-told")
    resumed = plan.edited(need.resume_with)
    assert (resumed.errors, resumed.needs.checkpoints.resumes) == (set(), "automatically")
    assert resumed.edited(need.start_afresh).needs.checkpoints.resumes == "when-told"
    for step in (1, 2):
        (tmp_path / f"step_{step}/trainer").mkdir(parents=True)
    (tmp_path / "step_1/trainer/.metadata").write_text("x")
    assert latest_step(str(tmp_path), need.step_glob, None, need.whole_with) == 1


def test_a_forks_keys_and_defaults_come_from_its_source(tmp_path):
    (configs := tmp_path / "src/prime_rl/configs").mkdir(parents=True)
    (configs / "rl.py").write_text(FORK)
    (configs / "parts.py").write_text("class Deployment:\n    type: str = 'single_node'\n    num_train_gpus: int = 3\n")
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "prime-rl"\nversion = "0.9.3"\n')
    plan = planned("uv run rl --orchestrator.n 6 --orchestrator.noise low\n", checkout=tmp_path)
    assert (plan.release.version, plan.errors) == ("0.9.3", set())
    assert (plan.batch.prompts_per_step, plan.batch.world_size) == (4, 3)
    assert plan.edited({"orchestrator.noise": "loud"}).errors == {"wrong-type"}


def test_the_steps_of_both_processes_are_read():
    stamp = "\x1b[2m12:00:01\x1b[0m \x1b[32m\x1b[1mSUCCESS\x1b[0m \x1b[32m\x1b[22m"
    log = "12:00:00    INFO Starting RL run\n12:00:00    INFO Starting orchestrator loop (max_steps=9)\n"
    for step in (1, 2):
        log += f"{stamp}Step {step} |   1m 5s | Reward 0.{step}000 | Max Off-Policy 1 | Truncation 25.0%\x1b[0m\n"
        log += f"{stamp}Step {step} | Time: 65.00s | Loss: 0.0100 | Entropy: 0.5000 | Peak Mem.: 9.5 GiB\x1b[0m\n"
    snapshot = scan(log)
    assert (snapshot.trainer, snapshot.steps, snapshot.total_steps) == ("prime-rl", 2, 9)
    assert list(snapshot.metrics.series("reward").values) == [0.1, 0.2]
    assert [snapshot.metrics.summary(name).last for name in ("clipped", "entropy", "step_time")] == [0.25, 0.5, 65]
