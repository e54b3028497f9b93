"""Launches as public projects write them: a trainer in a subfolder, keys of their own, arguments to be given."""

import pytest

from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from tests.planning.launches import MICRO, MODEL, ROLLOUT, bench, finding, write_model
from tests.trainers.verl.test_checkouts import checkout

FORKED = "python3 -m verl.trainer.main_ppo data.curriculum=hard data.pace=2"


def planned(path, text, **request):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    workbench = Workbench(PlanRequest(str(path), **{"gpus": "8xH100", "workdir": str(path.parent), **request}))
    workbench.gather()
    return workbench


def keep_verl(project, inside):
    checkout(project / inside)
    (project / ".git").mkdir()
    if inside != "src":
        (project / inside / "setup.py").touch()


@pytest.mark.parametrize("inside", ["verl", "src", "third_party/verl"])
def test_a_trainer_kept_in_a_subfolder_gives_the_keys(tmp_path, inside):
    keep_verl(tmp_path, inside)
    workbench = planned(tmp_path / "scripts/math/train.sh", FORKED)
    assert workbench.plan.release.root == str(tmp_path / inside)
    assert any(str(tmp_path / inside) in assumed for assumed in workbench.plan.assumptions)
    refused = finding(workbench, "unknown-key")
    assert (refused.keys, refused.severity) == (("data.pace",), "warning")


def test_a_neighbouring_projects_trainer_is_not_taken(tmp_path):
    keep_verl(tmp_path, "verl")
    (tmp_path / "mine/.git").mkdir(parents=True)
    assert planned(tmp_path / "mine/train.sh", FORKED).plan.release.source == "inferred"


def test_a_clone_in_the_home_folder_is_not_taken(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    keep_verl(tmp_path, "verl")
    assert planned(tmp_path / "train.sh", FORKED).plan.release.source == "inferred"


def test_a_forks_many_keys_are_one_warning_and_a_typo_keeps_its_own(tmp_path):
    own = {f"game.{name}": 1 for name in ("board", "rounds", "opponent", "seed")}
    findings = bench(tmp_path, {**own, "trainer.total_epocs": 2}, trainer=None).plan.findings
    assert [found.keys for found in findings if found.id.endswith("-key")] == [
        ("trainer.total_epocs", "trainer.total_epochs"),
        tuple(own),
    ]


def test_an_unfamiliar_forks_split_is_not_called_uneven(tmp_path):
    uneven = {"data.train_batch_size": 96}
    assert finding(bench(tmp_path, uneven), "verl-short-last-update")
    script = (tmp_path / "train.sh").read_text().replace("-m verl.trainer.main_ppo", "self_play.py")
    workbench = planned(tmp_path / "train.sh", script, trainer="verl@0.4.1")
    assert finding(workbench, "unfamiliar-fork")
    assert not finding(workbench, "verl-short-last-update")


def test_a_rollout_that_overflows_is_certain_only_on_a_known_release(tmp_path):
    crowded = {MODEL: "Qwen/Qwen2.5-14B", f"{ROLLOUT}.gpu_memory_utilization": 0.95, MICRO: 1}
    inferred = bench(tmp_path, crowded, trainer=None)
    named = bench(tmp_path, crowded, trainer=f"verl@{inferred.plan.release.version}")
    assert [finding(each, "out-of-memory").severity for each in (inferred, named)] == ["warning", "error"]


def test_a_model_far_too_large_is_an_error_on_any_release(tmp_path):
    workbench = bench(tmp_path, {MODEL: "Qwen/Qwen2.5-72B"}, trainer=None, gpus="8x24GB")
    assert finding(workbench, "out-of-memory").severity == "error"


def test_missing_arguments_are_one_finding_that_says_how_to_give_them(tmp_path):
    workbench = bench(tmp_path, {MODEL: "$2", "trainer.n_gpus_per_node": "${10}", "data.train_files": "$4"})
    (missing,) = (found for found in workbench.plan.findings if found.id == "shell-unset-variable")
    assert missing.title == "The script needs argument 2 and 2 more"
    assert set(missing.keys) == {MODEL, "trainer.n_gpus_per_node", "data.train_files"}
    assert workbench.plan.memory.reason.endswith("give the script's arguments after --")


def test_an_openrlhf_script_of_ones_own_needs_no_reward_model(tmp_path):
    flags = "--pretrain Qwen/Qwen2.5-7B --prompt_data d.json --reward_num_nodes 0 --reward_num_gpus_per_node 0"
    stock = planned(tmp_path / "a.sh", f"python3 -m openrlhf.cli.train_ppo_ray {flags}", trainer="openrlhf@0.5.9")
    own = planned(tmp_path / "a.sh", f"python3 openrlhf/cli/train_ppo_ray_rule.py {flags}", trainer="openrlhf@0.5.9")
    assert finding(stock, "no-reward").severity == "error"
    assert not finding(own, "no-reward")
    assert own.plan.memory.peak_gib


@pytest.mark.parametrize(("text", "why"), [('{\n"vocab_size": 8,\n', "line 3"), ("", "It is empty")])
def test_a_broken_config_json_is_not_called_missing(tmp_path, text, why):
    config = write_model(tmp_path / "Qwen2.5-7B") / "config.json"
    config.write_text(text)
    workbench = bench(tmp_path, {MODEL: "./Qwen2.5-7B"}, gpus=None)
    broken = finding(workbench, "model-config-unreadable")
    assert broken.severity == "error"
    assert why in broken.cause
    assert workbench.plan.memory.reason == f"{config} can't be read"


def test_a_config_json_without_sizes_is_no_fault(tmp_path):
    (write_model(tmp_path / "model") / "config.json").write_text('{"model_type": "novel"}')
    workbench = bench(tmp_path, {MODEL: "./model"}, gpus=None)
    assert not finding(workbench, "model-config-unreadable")
    assert "doesn't give a transformer's sizes" in workbench.plan.memory.reason


@pytest.mark.parametrize(("trainer", "severity"), [("verl@0.9.1", "error"), ("veRL==99.0", "warning")])
def test_a_release_later_than_any_known_may_have_new_keys(tmp_path, trainer, severity):
    workbench = bench(tmp_path, {"trainer.brand_new": 1}, trainer=trainer)
    assert finding(workbench, "unknown-key").severity == severity
    assert any("has no table" in assumed for assumed in workbench.plan.assumptions) == (severity == "warning")


def test_a_key_that_adds_a_word_to_one_already_set_is_no_typo_of_it(tmp_path):
    workbench = bench(tmp_path, {f"{ROLLOUT}.temperature": 1, f"{ROLLOUT}.val_temperature": 0.6}, trainer=None)
    assert finding(workbench, "unknown-key").keys == (f"{ROLLOUT}.val_temperature",)
