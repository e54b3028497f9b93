import json
import math

import pytest
import yaml

from tests.diagnosis.reading import prefixed, scan, scan_in_pieces, traceback, verl_steps

RUNNER = "\x1b[36m(Runner pid=4101)\x1b[0m "


def metrics(step):
    return {
        "global_seqlen": {"max": 900},
        "actor": {"grad_norm": 0.25, "lr": 1e-6, "pg_loss": math.nan},
        "critic": {"score": {"mean": step / 10}},
        "reward": {"overall": step / 10},
        "timing_s": {"gen": 20.5, "step": 31.0},
    }


def console(step):
    return f"Step {step}\n{yaml.dump(metrics(step), indent=2)}\n"


def run(steps):
    return "Total training steps: 3\n" + "".join(f"Start generating batch...\n{console(step)}" for step in steps)


def assert_three_steps(snapshot):
    assert (snapshot.trainer, snapshot.steps) == ("easyr1", 3)
    assert tuple(map(list, snapshot.metrics.series("reward"))) == ([1, 2, 3], [0.1, 0.2, 0.3])
    assert list(snapshot.metrics.series("critic/score/mean").values) == [0.1, 0.2, 0.3]
    assert snapshot.metrics.summary("actor/lr").last == 1e-6
    assert math.isnan(snapshot.metrics.summary("loss").last)
    assert len(snapshot.metrics.names) == 8


@pytest.mark.parametrize("prefix", ["", RUNNER, f"[2026-01-29 21:07:13] {RUNNER}"])
def test_the_yaml_under_each_step_is_its_metrics(prefix):
    assert_three_steps(scan(prefixed(prefix, run((1, 2, 3)))))


@pytest.mark.parametrize("seed", range(4))
def test_a_step_that_comes_in_pieces_is_read_whole(seed):
    assert_three_steps(scan_in_pieces(prefixed(RUNNER, run((1, 2, 3))), seed, pieces=12))


def test_other_writers_and_a_missing_blank_line_lose_nothing():
    lines = prefixed(RUNNER, run((1, 2, 3)).replace("\n\n", "\n")).splitlines(keepends=True)
    assert_three_steps(scan("(WorkerDict pid=7) reward: 9\n".join(lines)))


def test_the_file_loggers_lines_are_read():
    assert_three_steps(scan("".join(json.dumps({"step": step, **metrics(step)}) + "\n" for step in (1, 2, 3))))


def test_its_log_is_told_from_verls_though_it_holds_all_of_verls_signs():
    shared = "Total training steps: 9\n(WorkerDict pid=7) actor_rollout_ref verl.trainer\n"
    assert scan(shared + traceback("KeyError: 3", "main", path="/srv/verl/trainer/main.py")).trainer == "easyr1"
    assert scan(shared + verl_steps(1, 2) + console(3)).trainer == "verl"
