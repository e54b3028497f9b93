import math
import random

import pytest

from rltui.logs.metrics import Summary
from tests.diagnosis.reading import RUNNER, prefixed, scan, scan_in_pieces, verl_steps

VERL = f"{RUNNER}Total training steps: 10\n" + verl_steps(
    1,
    3,
    critic__score__mean=lambda step: f"np.float64({step / 4})",
    timing_s__gen=30,
    timing_s__update_actor=10,
    timing_s__step=41,
)
SEARCH_R1 = "ACTIVE_TRAJ_NUM: [512, 300]\n" + VERL


def bar(done, label=""):
    return f"\r{label}{done * 10:3}%|#   | {done}/10 [00:41<06:09, 41.00s/it]"


def trl(quote):
    lines = (
        f"{bar(step)}\r    \r{{'loss': {quote}0.1{quote}, 'reward': {quote}{step / 4}{quote}, 'epoch': 0.1}}\n"
        for step in (1, 2, 3)
    )
    return "".join(lines) + bar(3)


NEMO_RL = "".join(
    f"\n{'=' * 25} Step {step}/10 {'=' * 25}\n\n📊 Training Results:\n"
    f"  • Loss: 0.0100\n  • Avg Reward: {step / 4:.4f}\n"
    "\n⏱️  Timing:\n  • Total step time: 41.00s\n  • generation: 30.00s (73.2%)\n  • policy_training: 10.00s (24.4%)\n"
    for step in (1, 2, 3)
)
OPENRLHF = "".join(
    f"(PPOTrainer pid=5) INFO 03-01 09:00:00 ppo_trainer.py:290] ✨ Global step {step}: {{'reward': {step / 4}, "
    f"'kl': tensor(0.01)}}\n{bar(step, 'Episode [1/1]: ')}\n"
    for step in (1, 2, 3)
)


def with_postfix(postfix):
    return "".join(
        f"\rTrain epoch [1/1]: 100%|####| 8/8 [00:10<00:00,  1.25s/it, {postfix.format(step / 4)}]\n" * 2
        + f"{bar(step, 'Episode [1/1]: ')}\n"
        for step in (1, 2, 3)
    )


CONSUMER = "".join(
    prefixed("(GRPOConsumer pid=5) ", f"Loss: 0.0100\nReward: {step / 4:.4f}\nAcc Reward: 0.1000\nKL: 0.0010")
    for step in (1, 2, 3)
)
CONSOLES = [
    ("verl", VERL),
    ("search-r1", SEARCH_R1),
    ("trl", trl("")),
    ("trl", trl("'")),
    ("x-r1", "+ accelerate launch src/x_r1/grpo.py\n" + trl("")),
    ("nemo-rl", NEMO_RL),
    ("openrlhf", OPENRLHF),
    ("openrlhf", OPENRLHF.replace("✨ ", "")),
    ("openrlhf", with_postfix("pg=0.1, rm={}, act_lr=1e-6")),
    ("colossalchat", with_postfix("reward={}")),
]


@pytest.mark.parametrize(("trainer", "log"), CONSOLES, ids=[trainer for trainer, _ in CONSOLES])
def test_each_console_gives_rewards_steps_and_an_eta(trainer, log):
    for snapshot in (scan(log), scan_in_pieces(log, seed=1, pieces=40)):
        steps, rewards = snapshot.metrics.series("reward")
        assert (snapshot.trainer, list(steps), list(rewards)) == (trainer, [1, 2, 3], [0.25, 0.5, 0.75])
        assert (snapshot.steps, snapshot.total_steps, snapshot.eta_seconds) == (3, 10, 7 * 41)


def test_colossalchats_consumer_is_read_a_line_at_a_time():
    snapshot = scan(CONSUMER)
    assert (snapshot.steps, list(snapshot.metrics.series("reward").values)) == (3, [0.25, 0.5, 0.75])


def test_the_breakdown_has_the_phases_longest_first():
    assert list(scan(VERL).breakdown.items()) == [("gen", 30), ("update_actor", 10)]
    nested = "  • prepare_for_generation/transfer_and_update_weights: 1.00s (2.4%)\n"
    assert list(scan(NEMO_RL + nested).breakdown.items()) == [("generation", 30), ("policy_training", 10)]


def test_trls_steps_come_from_its_bar_and_not_from_an_evaluations():
    evaluation = "\r 50%|##  | 2/4 [00:01<00:01,  2.00it/s]\n{'eval_reward': 0.9}\n"
    snapshot = scan(f"{bar(5)}\r{{'loss': 0.1}}\n{evaluation}{bar(10)}\r{{'loss': 0.2}}\n{{'train_runtime': 9.0}}\n")
    assert (snapshot.state, list(snapshot.metrics.series("loss").steps)) == ("finished", [5, 10])
    assert list(snapshot.metrics.series("validation").steps) == [5]


def test_lines_that_a_buffer_held_back_are_spread_over_their_steps():
    def flushed(*steps):
        return "\n".join(f"{{'loss': {step}}}" for step in steps)

    log = f"{bar(6)}\r{flushed(2, 4, 6)}{bar(7) * 60}{bar(10)}\r\n{flushed(8, 10)}\n"
    steps, losses = scan(log).metrics.series("loss")
    assert list(steps) == list(losses) == [2, 4, 6, 8, 10]


def test_openrlhfs_evaluation_is_charted():
    line = "✨ Evaluation completed in 0:01:00, global_step 3, eval_metrics: {'eval_math_pass1': 0.4}\n"
    steps, values = scan(OPENRLHF + line).metrics.series("validation")
    assert (list(steps), list(values)) == ([3], [0.4])


@pytest.mark.parametrize("last", ["b:2", "b:np.float64(2.0)", "b:np.int32(2)", "b:tensor(2.) ", "c:True - b:2"])
@pytest.mark.parametrize("name", ["a", "val/open r1/acc", "acc(mean)"])
def test_verls_pairs_in_every_spelling(name, last):
    assert scan(f"step:1 - {name}:np.float64(-1e-3) - {last}\n").metrics.record(0) == (1, {name: -0.001, "b": 2})


@pytest.mark.parametrize(("limit", "total"), [("'max_num_steps': 25,", 25), ("max_num_steps=9000,", 500)])
def test_nemo_rl_ends_at_its_last_epoch_or_its_step_limit(limit, total):
    assert scan(f"   {limit}\n{'=' * 25} Epoch 1/50 {'=' * 25}\n{NEMO_RL}").total_steps == total


def test_a_summary_spans_steps_with_different_names_and_passes_over_nan():
    metrics = scan(
        verl_steps(1, 1, a="nan") + verl_steps(2, 3, a=lambda step: step, b=1) + verl_steps(4, 4, a=-1)
    ).metrics
    assert metrics.summary("a") == Summary(count=4, last=-1, min=-1, max=3)
    assert list(metrics.series("a").steps) == [1, 2, 3, 4]


def healthy(**changes):
    noise = random.Random(0)
    series = {
        "critic__score__mean": lambda step: noise.uniform(0.3, 0.5),
        "critic__score__max": 1,
        "critic__score__min": 0,
        "actor__grad_norm": lambda step: {40: 900, 41: math.nan, 99: 500}.get(step, noise.uniform(0.2, 0.4)),
        "actor__entropy": lambda step: 0.9 - step * 0.007,
        "actor__kl_loss": lambda step: step * 0.001,
        "response_length__clip_ratio": 0.1,
        "perf__cpu_memory_used_gb": lambda step: 300 - 200 / step,
    }
    for name, late in changes.items():
        early = series[name]
        series[name] = lambda step, early=early, late=late: value(late if step > 60 else early, step)
    return verl_steps(1, 100, **series)


def value(series, step):
    return series(step) if callable(series) else series


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (healthy(), []),
        (healthy(actor__grad_norm=math.nan), [("lasting-nan", "error")]),
        (healthy(actor__grad_norm=lambda step: math.nan if step % 2 else 0.3), [("frequent-nan", "warning")]),
        (healthy(actor__grad_norm=80), [("exploding-gradients", "warning")]),
        (healthy(critic__score__max=0), [("equal-rewards", "warning")]),
        (healthy(actor__entropy=0.01), [("entropy-collapse", "warning")]),
        (healthy(actor__kl_loss=4), [("kl-blow-up", "warning")]),
        (healthy(response_length__clip_ratio=0.97), [("pinned-length", "warning")]),
        (
            verl_steps(1, 60, perf__cpu_memory_used_gb=lambda step: 100 + 5 * step),
            [("host-memory-climbing", "warning")],
        ),
        (verl_steps(1, 4, actor__grad_norm=math.inf), []),
    ],
    ids=lambda value: "log" if isinstance(value, str) else str(value),
)
def test_health_checks_fire_on_lasting_changes_only(log, expected):
    assert [(finding.id, finding.severity) for finding in scan(log).findings] == expected


def test_lasting_nan_is_the_root_cause_and_says_when_it_began():
    root = scan(healthy(actor__grad_norm=math.nan)).root_cause
    assert (root.title, root.line) == ("The gradient norm has been nan since step 61", 100)


def test_steps_that_two_files_both_hold_count_once():
    assert list(scan(verl_steps(1, 2), verl_steps(1, 3)).metrics.series("reward").steps) == [1, 2, 3]
