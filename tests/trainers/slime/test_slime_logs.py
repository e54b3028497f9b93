"""What `tail` reads from the console of slime and miles."""

from rltui.diagnosis.logged_launch import stated_settings
from tests.diagnosis.reading import scan, traceback

ACTOR = "\x1b[36m(MegatronTrainRayActor pid=7)\x1b[0m [2026-03-01 09:00:00] data.py:9 - "
COMMAND = "python3 train.py --colocate --rollout-batch-size 32 --n-samples-per-prompt 8 --max-tokens-per-gpu 8192"


def rollout(step):
    updates = (f"step {4 * step + at}: {{'train/loss': 0.0, 'train/grad_norm': 0.5}}" for at in range(4))
    lines = (
        f"rollout {step}: {{'rollout/response_lengths': 700.0, 'rollout/raw_reward': {step / 4}}}",
        *updates,
        f"perf {step}: {{'perf/train_wait_time': 50.0, 'perf/actor_train_time': 30.0, 'perf/step_time': 80.0}}",
        f"eval {step}: {{'eval/math': 0.5, 'eval/math-truncated_ratio': 0.1}}",
    )
    return "".join(f"{ACTOR}{line}\n" for line in lines)


def test_a_step_is_a_rollout_however_many_updates_it_has():
    snapshot = scan("".join(map(rollout, range(3))))
    steps, rewards = snapshot.metrics.series("reward")
    assert (snapshot.trainer, snapshot.steps, list(steps), list(rewards)) == ("slime", 2, [0, 1, 2], [0, 0.25, 0.5])
    assert set(snapshot.metrics.series("grad_norm").steps) == {0, 1, 2}
    assert set(snapshot.metrics.series("validation").values) == {0.5}
    assert list(snapshot.breakdown.values()) == [50, 30]


def test_miles_is_told_by_its_paths():
    assert scan(rollout(0) + traceback("KeyError: 1", path="/srv/miles/ray/rollout.py")).trainer == "miles"


def test_the_command_and_its_settings_are_recovered():
    recovered = scan(f"+ ray job submit -- {COMMAND}\n{rollout(0)}").recovered
    assert recovered.script.endswith(COMMAND)
    assert stated_settings(recovered)["max_tokens_per_gpu"] == 8192
