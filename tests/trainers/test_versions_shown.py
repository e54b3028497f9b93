"""The version shown is the one that is there, and one without a table of its own gets no false error."""

import pytest

from rltui.trainers.kit.versioning import own_table, tables_around
from tests.trainers.trl.launches import errors, open_recipe
from tests.trainers.verl import jobs
from tests.trainers.verl.test_checkouts import checkout

RELEASES = ("0.2", "0.3.0.post1", "0.9.0", "0.9.1")
NEW_IN_0_9_1 = f"{jobs.ACTOR}.fsdp_config.use_no_sync_for_gradient_accumulation"


@pytest.mark.parametrize(
    ("version", "own", "around"),
    [
        ("0.2.0", "0.2", ["0.2"]),
        ("v0.3.0", "0.3.0.post1", ["0.3.0.post1"]),
        ("0.9.0+ab1", "0.9.0", ["0.9.0"]),
        ("0.4.2", None, ["0.3.0.post1", "0.9.0"]),
        ("0.9.0.dev", None, ["0.3.0.post1", "0.9.0"]),
        ("0.9.1rc1", None, ["0.9.0", "0.9.1"]),
        ("0.9.2", None, ["0.9.1"]),
    ],
)
def test_a_version_has_its_own_table_or_those_around_it(version, own, around):
    assert (own_table(version, RELEASES), tables_around(version, RELEASES)) == (own, around)


@pytest.mark.parametrize("version", ["0.9.1", "0.9.1.dev0", "0.9.2", "0.12.0"])
def test_verl_is_shown_as_asked_for_or_installed_and_takes_the_keys_of_the_table_after_it(version):
    for planned in jobs.job(version, {NEW_IN_0_9_1: True}), jobs.job(None, versions={"verl": version}):
        assert (planned.release.version, planned.release.label) == (version, f"verl {version}")
        assert not jobs.errors(planned)


def test_the_release_before_still_refuses_a_new_key():
    assert jobs.verdicts(jobs.job("0.9.0", {NEW_IN_0_9_1: True})) == {"unknown-key": "error"}


def test_a_rule_that_came_between_two_tables_is_a_warning_there():
    changes = {f"{jobs.ROLLOUT}.name": jobs.ABSENT}
    assert jobs.verdicts(jobs.job("0.6.0", changes)) == {"engine-unset": "error"}
    assert jobs.verdicts(jobs.job("0.5.1", changes)) == {"engine-unset": "warning"}


def test_an_installed_verl_is_shown_as_pip_recorded_it(tmp_path):
    site = tmp_path / "site-packages"
    checkout(site)
    (site / "verl-0.9.7.post1.dist-info").mkdir()
    release = jobs.job(None, folders=[site]).release
    assert (release.version, release.source) == ("0.9.7.post1", "installed")


def test_a_checkout_that_states_no_version_is_shown_with_none(tmp_path):
    checkout(tmp_path)
    (tmp_path / "verl/version/version").unlink()
    assert jobs.job(None, folders=[tmp_path], versions={"verl": "0.5.0"}).release.version is None


@pytest.mark.parametrize(("version", "refused"), [("1.21.0", True), ("1.19.0", False), ("1.21.1", False)])
def test_trl_refuses_a_key_only_where_its_own_table_lacks_it(tmp_path, version, refused):
    plan = open_recipe(tmp_path, f"trl@{version}", command="trl grpo --config recipe.yaml --brand_new_bonus 1").plan
    assert (plan.release.version, bool(errors(plan))) == (version, refused)
    assert f"TRL {version} has no key brand_new_bonus" in [finding.title for finding in plan.findings]


def test_a_batch_that_fails_on_both_sides_fails_between_them(tmp_path):
    plan = open_recipe(tmp_path, "trl@1.19.0", num_generations=7).plan
    assert [error.id for error in errors(plan)] == ["uneven-groups"]
