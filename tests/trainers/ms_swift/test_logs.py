import pytest

from rltui.diagnosis.matching.installed import bundled_files
from rltui.diagnosis.matching.rule_file import rules_in
from tests.diagnosis.reading import scan
from tests.trainers.ms_swift.launches import GRPO, problems
from tests.trainers.trl.launches import open_files


def step_line(step, counter):
    return (
        f"Train: {step}%|#   | {step}/100 [01:00<09:00, 6.00s/it]\n"
        f"{{'loss': 0.01, 'grad_norm': 0.5, 'reward': 0.{step}, 'completions/mean_length': 310.5, "
        f"'{counter}': '{step}/100', 'elapsed_time': '1m 0s', 'remaining_time': '9m 0s', 'memory(GiB)': 41.2, "
        "'train_speed(s/it)': 6.0}\n"
    )


@pytest.mark.parametrize("counter", ["global_step/max_steps", "iteration"])
def test_steps_are_numbered_by_its_own_lines_and_not_taken_for_trls(counter):
    seen = scan("".join(step_line(step, counter) for step in (1, 5, 9)))
    rewards = seen.metrics.series("reward")
    assert (seen.trainer, list(rewards.steps), list(rewards.values)) == ("ms-swift", [1, 5, 9], [0.1, 0.5, 0.9])


def test_the_command_that_it_prints_is_planned(tmp_path):
    flags = f"{GRPO.removeprefix('rlhf ')} --system Put it in <answer> tags, don't guess --num_generations 4"
    command = f"/env/bin/python -m torch.distributed.run --nproc_per_node 8 /env/swift/cli/rlhf.py {flags}"
    log = f"run sh: `{command}`\n[INFO:swift] Start time of running main\n{step_line(1, 'iteration')}"
    bench = open_files(tmp_path, {"train.log": log}, entry="train.log")
    assert (bench.plan.trainer.name, bench.plan.batch.prompts_per_step, problems(bench)) == ("ms-swift", 2, {})


def test_it_shares_only_the_rules_of_its_parent_that_it_names():
    rules = rules_in(bundled_files())
    assert rules["trl-one-generation"].trainers[-1] == "ms-swift"
    assert sum("ms-swift" in rule.trainers for name, rule in rules.items() if name.startswith("trl-")) == 8
