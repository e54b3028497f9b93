"""Checks over the reference material, which skip when it is absent."""

import pytest

from tests.diagnosis.reading import scan


@pytest.mark.parametrize(
    ("name", "category", "advice"),
    [
        ("search-r1-batch-size", "sequence-length", "max_prompt_length"),
        ("verl-forkingpickler", "dependency", "tensordict==0.6.2"),
        ("colossalchat-view", "code", "coati/trainer/ppo.py:103"),
        ("nemo-rl-argmax", "sequence-length", "max_total_sequence_length"),
        ("x-r1-padding-side", "dependency", "transformers==4.48.2"),
    ],
)
def test_the_founding_reports(shared, name, category, advice):
    root = scan((shared / f"public/reports/{name}.log").read_bytes()).root_cause
    assert (root.category, root.recognized) == (category, True)
    assert advice in f"{root.fixes[0].text} {root.fixes[0].command}"


@pytest.mark.parametrize(("name", "steps", "state"), [("gemma2b", 105, "unknown"), ("qwen0.5b", 434, "finished")])
def test_healthy_runs_have_metrics_and_no_findings(shared, name, steps, state):
    snapshot = scan((shared / f"public/logs/verl-0.1-ppo-{name}.log").read_bytes())
    assert (snapshot.steps, snapshot.state, snapshot.findings) == (steps, state, ())
    assert snapshot.metrics.summary("reward").count >= steps
