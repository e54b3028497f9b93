import pytest

from rltui.findings import InputError
from rltui.trainers.registry import detect_trainer
from rltui.trainers.verl import SEARCH_R1, VERL
from tests.trainers.verl.jobs import (
    ABSENT,
    ACTOR,
    BATCH,
    GRPO,
    MICRO,
    MINI,
    MODEL,
    ROLLOUT,
    SEARCH,
    configured,
    findings,
    fixed,
    job,
    job_of,
    opened,
    script,
    verdicts,
)

OWN_YAML = """\
defaults:
  - ppo_trainer
  - _self_
data:
  train_batch_size: 128  # prompts
actor_rollout_ref:
  actor:
    ppo_mini_batch_size: 64
    ppo_micro_batch_size_per_gpu: 5
  rollout: {name: vllm, n: 4, log_prob_micro_batch_size_per_gpu: 8}
algorithm: {adv_estimator: grpo}
"""


@pytest.mark.parametrize(
    ("text", "trainer"),
    [
        (script(GRPO), VERL),
        (script(SEARCH), SEARCH_R1),
        (script(GRPO, "my_project.train"), VERL),
        ("python /opt/verl/verl/trainer/main_ppo.py data.train_batch_size=8\n", VERL),
        ("/opt/sim/python.sh -m verl.experimental.vla.main_ppo actor_rollout_ref.rollout.n=8\n", None),
        ("torchrun -m verl.trainer.fsdp_sft_trainer data.train_batch_size=8\n", None),
    ],
)
def test_the_trainer_is_recognized(text, trainer):
    assert detect_trainer(opened(text)) is trainer


@pytest.mark.parametrize(
    ("release", "written", "meant", "kind"),
    [
        ("0.4.1", f"{ACTOR}.entropy_coef", f"{ACTOR}.entropy_coeff", "unknown-key"),
        ("0.4.1", f"{MODEL}.ppo_epochs", f"{ACTOR}.ppo_epochs", "unknown-key"),
        ("0.6.1", "trainer.val_generations_to_log_to_wandb", "trainer.log_val_generations", "renamed-key"),
        ("0.9.0", "critic.model.fsdp_config.fsdp_size", "critic.fsdp.fsdp_size", "renamed-key"),
        ("0.7.1", "critic.fsdp.fsdp_size", "critic.model.fsdp_config.fsdp_size", "renamed-key"),
        ("0.4.1", f"+{ACTOR}.entropy_coef", f"{ACTOR}.entropy_coeff", "unknown-key"),
    ],
)
def test_a_wrong_key_gets_the_right_name_and_a_fix(release, written, meant, kind):
    planned = job(release, {written: 2})
    (finding,) = findings(planned)
    assert (finding.id, finding.severity) == (kind, "warning" if written.startswith("+") else "error")
    mended = fixed(planned, finding.fixes[0])
    assert mended.config.values[meant] == 2
    assert findings(mended) == []


def test_a_removed_key_names_the_releases_that_had_it():
    (finding,) = findings(job("0.4.1", {f"{ACTOR}.fsdp_config.grad_offload": True}))
    assert finding.id == "removed-key"
    assert "0.1 to 0.2.0.post2" in finding.cause


def test_a_key_of_no_release_may_be_a_forks_unless_the_release_is_named():
    assert verdicts(job(None, {"trainer.zebra": 1})) == {"unknown-key": "warning"}
    planned = job("0.4.1", {"trainer.zebra": 1})
    (finding,) = findings(planned)
    assert finding.severity == "error"
    assert "+trainer.zebra=1" in fixed(planned, finding.fixes[-1]).launch.files[planned.launch.path]


def test_plus_on_an_existing_key_is_mended():
    planned = job("0.4.1", {"+trainer.val_before_train": False})
    (finding,) = findings(planned)
    assert findings(fixed(planned, finding.fixes[0])) == []
    assert findings(job("0.2", {"+trainer.val_before_train": False})) == []


def test_megatrons_keys_under_fsdps_config_are_one_finding():
    planned = job("0.9.0", {f"{ACTOR}.megatron.param_offload": True, f"{ACTOR}.megatron.grad_offload": True})
    (finding,) = findings(planned)
    assert findings(fixed(planned, finding.fixes[0])) == []


def test_an_added_key_needs_a_field_once_its_section_is_a_dataclass():
    assert verdicts(job("0.5.0", {f"+{ACTOR}.bonus": 1})) == {}
    assert verdicts(job("0.6.1", {f"+{ACTOR}.bonus": 1})) == {"unknown-key": "error"}
    assert job(None, {f"+{ACTOR}.bonus": 1}).release.version == "0.9.1"
    assert verdicts(job("0.6.1", {f"+{ACTOR}.fsdp_config.bonus": 1})) == {"unknown-key": "error"}
    assert verdicts(job("0.9.0", {f"+{ROLLOUT}.limit_images": 1, f"+{ROLLOUT}.engine_kwargs.vllm.bonus": 1})) == {}


def test_text_for_a_switch_is_noticed():
    (finding,) = findings(job("0.4.1", {f"{MODEL}.use_remove_padding": "Flase"}))
    assert finding.fixes[0].set == {f"{MODEL}.use_remove_padding": False}


@pytest.mark.parametrize(
    ("key", "release"),
    [
        (f"{ACTOR}.fsdp_config.grad_offload", "0.2.0.post2"),
        ("trainer.val_generations_to_log_to_wandb", "0.3.0.post1"),
        ("trainer.use_legacy_worker_impl", "0.7.1"),
        ("trainer.use_v1", "0.9.1"),
    ],
)
def test_the_release_is_inferred_from_the_keys(key, release):
    assert job(None, {key: 0}).release.version == release


def test_the_installed_version_chooses_among_the_releases_that_fit():
    assert job(None, versions={"verl": "0.5.0"}).release.version == "0.5.0"


def test_a_rule_of_only_some_candidates_is_a_warning_that_names_them():
    (finding,) = findings(job(None, {f"{ROLLOUT}.name": ABSENT}))
    assert finding.severity == "warning"
    assert "fails on verl 0.6.0 to 0.9.1" in finding.cause
    assert "error" in verdicts(job(None, {f"{ROLLOUT}.tensor_model_parallel_size": 3})).values()


def test_a_version_that_is_no_release_is_refused():
    with pytest.raises(InputError, match="no release"):
        job("newest")


def test_keys_that_follow_another_still_do_in_a_trial():
    config = job("0.9.0").config.with_values({MINI: 32})
    assert config.integer("critic.ppo_mini_batch_size") == 32


def test_a_yaml_opens_directly_and_keeps_its_comments():
    planned = job_of(opened(OWN_YAML, "/nowhere/own.yaml"), "0.6.1")
    (finding,) = findings(planned)
    mended = fixed(planned, finding.fixes[0])
    assert mended.launch.files["/nowhere/own.yaml"] == OWN_YAML.replace("gpu: 5", "gpu: 4")
    assert planned.config.origins[MICRO].line == 9


def test_a_yaml_without_defaults_lies_over_verls():
    planned = job_of(opened(OWN_YAML.split("_self_\n")[1], "/nowhere/own.yaml"), "0.6.1")
    assert verdicts(planned) == {"micro-batch-split": "error"}


def test_an_edit_goes_to_the_override_then_the_users_file_then_a_new_override(tmp_path):
    (tmp_path / "own.yaml").write_text(OWN_YAML)
    command = f"python -m verl.trainer.main_ppo --config-path={tmp_path} --config-name=own {BATCH}=256\n"
    planned = job_of(opened(command, tmp_path / "train.sh"), "0.6.1")
    launch = planned.launch
    for key, value in ((BATCH, 512), (MICRO, 4), ("trainer.nnodes", 2)):
        launch = VERL.edit(launch, planned.release, key, value)
    assert launch.files[str(tmp_path / "own.yaml")] == OWN_YAML.replace("gpu: 5", "gpu: 4")
    assert {f"{BATCH}=512", "trainer.nnodes=2"} <= set(launch.argv)
    assert findings(configured(launch, planned.release)) == []


def test_a_missing_config_leaves_no_certain_error():
    planned = job("0.6.1", {MICRO: 5, "own.key": 1}, program="verl.trainer.main_ppo --config-name=mine")
    assert verdicts(planned) == {"config-missing": "warning", "micro-batch-split": "warning"}


def test_a_config_that_is_no_yaml_is_an_error(tmp_path):
    (tmp_path / "own.yaml").write_text("data: [1,\n")
    planned = job_of(opened(f"python -m verl.trainer.main_ppo -cp {tmp_path} -cn own\n"), "0.6.1")
    assert verdicts(planned) == {"config-unreadable": "error"}


def test_a_config_that_includes_itself_ends(tmp_path):
    (tmp_path / "own.yaml").write_text("defaults: [own, own]\n")
    planned = job_of(opened(f"python -m verl.trainer.main_ppo -cp {tmp_path} -cn own\n"), "0.6.1")
    assert verdicts(planned) == {"config-missing": "warning"}


def test_a_run_is_named_only_by_a_name_that_the_user_gave():
    assert VERL.needs(job("0.9.0")).experiment is None
    assert VERL.needs(job("0.9.0", {"trainer.experiment_name": "mine"})).experiment == "mine"
