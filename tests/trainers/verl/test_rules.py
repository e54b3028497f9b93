from dataclasses import astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltui.trainers.verl import VERL
from tests.trainers.verl.jobs import (
    ABSENT,
    ACTOR,
    BATCH,
    DYNAMIC,
    GLOBAL_MICRO,
    GPUS,
    LOG_PROB,
    MEGATRON,
    MICRO,
    MINI,
    REF,
    ROLLOUT,
    SEARCH,
    TP,
    N,
    errors,
    findings,
    fixed,
    job,
    verdicts,
)

RELEASES = ["0.2", "0.3.0.post1", "0.4.1", "0.5.0", "0.6.1", "0.7.1", "0.8.0", "0.9.0"]
PPO = {"algorithm.adv_estimator": "gae", "critic.model.path": "Qwen/Qwen2.5-7B"}
LONG = {"data.max_prompt_length": 2048, "data.max_response_length": 8192}
SEQUENCE_PARALLEL = f"{ACTOR}.ulysses_sequence_parallel_size"


@pytest.mark.parametrize("release", RELEASES)
def test_an_ordinary_launch_draws_no_finding(release):
    planned = job(release)
    assert findings(planned) == []
    assert astuple(VERL.batch(planned))[:7] == (8, 8, 128, 512, 2, 4, 8)


@pytest.mark.parametrize(
    ("release", "changes", "expected"),
    [
        ("0.4.1", {BATCH: 130}, {"prompts-split": "error", "short-last-update": "warning"}),
        ("0.5.0", {BATCH: 130}, {"short-last-update": "warning"}),
        ("0.6.1", {BATCH: 129}, {"samples-split": "error"}),
        ("0.6.1", {BATCH: 129, DYNAMIC: True}, {"samples-split": "error"}),
        ("0.8.0", {BATCH: 160}, {"updates-split": "error"}),
        ("0.9.0", {BATCH: 160}, {"step-padded": "warning"}),
        ("0.9.0", {BATCH: 160, "trainer.use_v1": False}, {"updates-split": "error"}),
        ("0.9.0", {"data.gen_batch_size": 48}, {"gen-batch-split": "error"}),
        ("0.2", {MINI: 256}, {"short-last-update": "warning"}),
        ("0.3.0.post1", {MINI: 256}, {"mini-batch-too-large": "error"}),
        ("0.4.1", {MINI: 1, MICRO: 1}, {"mini-batch-split": "error"}),
        ("0.7.1", {MINI: 65}, {"mini-batch-floored": "warning"}),
        ("0.8.0", {MINI: 65}, {"mini-batch-split": "error"}),
        ("0.3.0.post1", {MICRO: 5}, {"micro-batch-split": "warning"}),
        ("0.4.1", {MICRO: 5}, {"micro-batch-split": "error"}),
        ("0.4.1", {MICRO: 5, DYNAMIC: True}, {"micro-batch-split": "error"}),
        ("0.9.0", {MICRO: 5, DYNAMIC: True}, {}),
        ("0.4.1", {MICRO: ABSENT}, {"micro-batch-unset": "error"}),
        ("0.4.1", {GLOBAL_MICRO: 32}, {"micro-batch-twice": "error"}),
        ("0.4.1", {GLOBAL_MICRO: 4, MICRO: ABSENT}, {"global-micro-batch-split": "error"}),
        ("0.8.0", {GLOBAL_MICRO: 32, MICRO: ABSENT}, {"global-micro-batch": "error"}),
        ("0.3.0.post1", {f"{REF}.log_prob_micro_batch_size_per_gpu": ABSENT}, {"micro-batch-unset": "error"}),
        ("0.4.1", {f"{REF}.log_prob_micro_batch_size_per_gpu": ABSENT}, {}),
        ("0.7.1", {LOG_PROB: 24}, {}),
        ("0.8.0", {LOG_PROB: 24}, {"log-prob-split": "error"}),
        ("0.7.1", {f"{ROLLOUT}.agent.num_workers": 6}, {"agent-workers-split": "error"}),
        ("0.9.0", {f"{ROLLOUT}.agent.num_workers": 6}, {}),
        ("0.4.1", {**PPO, "critic.ppo_micro_batch_size_per_gpu": 5}, {"micro-batch-split": "error"}),
        ("0.9.0", {**PPO, "critic.ppo_micro_batch_size_per_gpu": 5}, {}),
        (
            "0.4.1",
            {"algorithm.adv_estimator": "gae"},
            {"critic-placeholder": "warning", "micro-batch-unset": "error"},
        ),
        ("0.4.1", {TP: 3}, {"parallel-grid": "error", "heads-split": "error"}),
        ("0.4.1", {TP: 8}, {"heads-split": "error"}),
        ("0.4.1", {SEQUENCE_PARALLEL: 2}, {"sequence-parallel-padding": "error"}),
        ("0.9.0", {SEQUENCE_PARALLEL: 8}, {"heads-split": "error"}),
        ("0.6.1", {f"{ACTOR}.fsdp_config.fsdp_size": 3}, {"parallel-grid": "error"}),
        ("0.6.1", LONG, {"batched-tokens": "error"}),
        ("0.7.1", LONG, {}),
        ("0.7.1", {**LONG, DYNAMIC: True, f"{ACTOR}.ppo_max_token_len_per_gpu": 8192}, {"token-budget": "error"}),
        ("0.8.0", {**LONG, DYNAMIC: True, f"{ACTOR}.ppo_max_token_len_per_gpu": 8192}, {"token-budget": "warning"}),
        ("0.7.1", {**LONG, DYNAMIC: True, f"{ACTOR}.ppo_max_token_len_per_gpu": 5120, SEQUENCE_PARALLEL: 2}, {}),
        ("0.4.1", {f"{ROLLOUT}.max_model_len": 600}, {"engine-length": "warning"}),
        ("0.4.1", {f"{ROLLOUT}.enforce_eager": False}, {"graphs-with-freed-cache": "error"}),
        ("0.5.0", {f"{ROLLOUT}.enforce_eager": False}, {}),
        ("0.6.1", {f"{ROLLOUT}.name": ABSENT}, {"engine-unset": "error"}),
        ("0.7.1", {f"{ROLLOUT}.mode": "sync"}, {"sync-mode": "error"}),
        ("0.6.1", {f"{ROLLOUT}.gpu_memory_utilization": 60}, {"engine-share": "error"}),
        ("0.3.0.post1", {f"{ACTOR}.strategy": "fsdp2"}, {"strategy": "error"}),
        ("0.4.1", {"algorithm.adv_estimator": "gpro"}, {"estimator": "error"}),
        ("0.4.1", {N: 1}, {"group-of-one": "warning"}),
        ("0.4.1", {BATCH: 0}, {"not-a-count": "error"}),
        ("0.4.1", {BATCH: "many"}, {"not-a-count": "error"}),
        ("0.4.1", {f"{ROLLOUT}.multi_turn.enable": True}, {"multi-turn-tools": "error"}),
        (
            "0.7.1",
            {f"{ROLLOUT}.multi_turn.enable": True, f"{ROLLOUT}.multi_turn.max_assistant_turns": 16},
            {"turns-overflow": "warning"},
        ),
        ("0.8.0", {"custom_reward_function.path": "score.py"}, {}),
        ("0.9.0", {"custom_reward_function.path": "score.py"}, {"reward-key-ignored": "warning"}),
    ],
)
def test_each_rule_holds_only_in_its_releases(release, changes, expected):
    assert verdicts(job(release, changes)) == expected


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"tensor": 2, "pipeline": 2}, {}),
        ({"tensor": 4, "pipeline": 4}, {"parallel-grid": "error"}),
        ({"tensor": 8}, {"heads-split": "error"}),
        ({"pipeline": 8}, {"layers-split": "error"}),
    ],
)
@pytest.mark.parametrize("release", ["0.4.1", "0.7.1", "0.9.0"])
def test_megatron_sizes_fit_the_gpus_and_the_model(release, changes, expected):
    sizes = {f"{ACTOR}.megatron.{kind}_model_parallel_size": size for kind, size in changes.items()}
    assert verdicts(job(release, sizes, program=MEGATRON)) == expected


def test_megatron_refuses_the_short_update_that_fsdp_takes():
    assert verdicts(job("0.4.1", {BATCH: 96}, program=MEGATRON)) == {"updates-split": "error"}
    assert verdicts(job("0.4.1", {BATCH: 96})) == {"short-last-update": "warning"}


def test_auto_padding_lets_prompts_split_unevenly():
    planned = job("0.4.1", {BATCH: 132, MINI: 66, MICRO: 3}, environment={"VERL_AUTO_PADDING": "1"})
    assert verdicts(planned) == {}


def test_dapo_trains_on_all_that_it_generates_unless_it_filters():
    changes = {"data.gen_batch_size": 384, "algorithm.filter_groups.enable": False}
    assert VERL.batch(job("0.5.0", changes, program="recipe.dapo.main_dapo")).prompts_per_step == 384
    changes["algorithm.filter_groups.enable"] = True
    assert VERL.batch(job("0.5.0", changes, program="recipe.dapo.main_dapo")).prompts_per_step == 128


def test_an_unknown_value_silences_only_the_rules_that_need_it():
    planned = job("0.4.1", {BATCH: "${oc.env:BATCH}", MICRO: 5})
    assert verdicts(planned) == {"micro-batch-split": "error"}
    assert VERL.batch(planned).samples_per_step is None


def test_the_tree_marks_where_it_breaks_and_the_nearest_valid_values():
    tree = VERL.batch(job("0.4.1", {MICRO: 5})).tree
    assert [level.broken for level in tree] == [False, False, False, True]
    assert tree[3].note.endswith("4, 8.")


@pytest.mark.parametrize(("release", "effect"), [("0.4.1", "weighting"), ("0.9.0", "none")])
def test_a_smaller_micro_batch_reweights_the_loss_only_before_the_engine_workers(release, effect):
    (finding,) = errors(job(release, {MICRO: 5}))
    assert (finding.fixes[0].set, finding.fixes[0].effect) == ({MICRO: 4}, effect)


@given(
    st.sampled_from(RELEASES),
    st.fixed_dictionaries(
        {
            GPUS: st.sampled_from([2, 4, 6, 7, 8]),
            BATCH: st.sampled_from([24, 100, 128, 250, 512]),
            MINI: st.sampled_from([6, 32, 50, 64, 256]),
            N: st.sampled_from([2, 4, 5]),
            MICRO: st.sampled_from([1, 3, 4, 16]),
        }
    ),
    st.sampled_from(["verl.trainer.main_ppo", MEGATRON]),
)
def test_every_error_has_fixes_that_remove_it_and_bring_no_other(release, changes, program):
    planned = job(release, changes, program=program)
    before = {(error.id, error.keys[0]) for error in errors(planned)}
    assert all(len(level.text) <= 32 for level in VERL.batch(planned).tree)
    for error in errors(planned):
        assert error.fixes
        assert "verl 0." in error.sources[0]
        for fix in error.fixes:
            after = {(left.id, left.keys[0]) for left in errors(fixed(planned, fix))}
            assert after <= before - {(error.id, error.keys[0])}


def test_search_r1_multiplies_the_batch_but_not_the_mini_batch():
    planned = job(None, base=SEARCH)
    assert findings(planned) == []
    assert astuple(VERL.batch(planned))[:7] == (8, 8, 256, 1280, 5, 8, 4)


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({GLOBAL_MICRO: 4}, "micro-batch-zero"),
        ({GLOBAL_MICRO: 24}, "micro-batch-split"),
        ({BATCH: 255}, "samples-split"),
        ({N: 2}, "search-with-n"),
        ({f"{REF}.log_prob_micro_batch_size": 4}, "micro-batch-zero"),
    ],
)
def test_search_r1_fails_where_verl_would_have_validated(changes, name):
    assert verdicts(job(None, changes, base=SEARCH)) == {name: "error"}


@pytest.mark.parametrize(("observation", "turn"), [(4096, 1), (1024, 3)])
def test_search_r1_says_after_which_turn_the_context_can_be_cut(observation, turn):
    planned = job(None, {"data.max_obs_length": observation, "max_turns": 5}, base=SEARCH)
    (finding,) = findings(planned)
    assert (finding.severity, finding.category) == ("warning", "sequence-length")
    assert f"after turn {turn} of 5" in finding.title
    assert finding.fixes[0].set == {"data.max_prompt_length": 1024 + 5 * (512 + observation)}
    assert all(findings(fixed(planned, fix)) == [] for fix in finding.fixes)
