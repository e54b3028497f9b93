"""Replays the verdicts of verl's own code, stored by scripts/verdicts/make_verl_verdicts.py."""

import json
from pathlib import Path

import pytest

from rltui.trainers.verl.checks.batch import VALIDATION
from rltui.trainers.verl.definition import DEFINITION
from tests.trainers.verl.jobs import MODEL, ROLLOUT, job

STORED = json.loads((Path(__file__).parent / "verdicts.json").read_text())


@pytest.mark.parametrize("name", [name for name in STORED if " " in name])
def test_the_rules_agree_with_verls_validation_and_its_workers(name):
    release, config = name.split()
    named = {f"{ROLLOUT}.name": "vllm", f"{MODEL}.path": "unknown/model"}
    stock = DEFINITION.review(job(release, base=named, program=f"verl.trainer.main_ppo --config-name={config}"))
    base = {key: value for key, value in STORED["base"].items() if key in stock.layout.config}
    keys = list(STORED["base"])
    for numbered, validates, *worker in STORED[name]:
        changes = {keys[int(index)]: value for index, value in numbered.items()}
        tried = stock.after({**base, **changes})
        errors = [problem for problem in tried.problems if problem.severity == "error"]
        if not validates or worker[:1] == [False]:
            assert errors, changes
        if validates:
            assert not [error for error in errors if error.sources[0].startswith(VALIDATION)], changes
        if worker[:1] == [True]:
            mini, micro = worker[1:]
            assert tried.layout.mini() == mini, changes
            assert micro is None or tried.layout.micro() == micro, changes
            assert "verl-micro-batch-split" not in {error.id for error in errors}, changes
