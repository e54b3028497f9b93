import json
from dataclasses import asdict
from pathlib import Path

import pytest

from rltui.trainers.verl import VERL
from tests.trainers.verl.jobs import errors, findings, job_of, opened

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_the_batch_cases_get_their_verdict_and_numbers(shared):
    cases = [json.loads(line) for line in (shared / "cases/batch.jsonl").read_text().splitlines()]
    cases = [case for case in cases if case["trainer"] in ("verl", "search-r1")]
    assert cases
    for case in cases:
        planned = job_of(opened(case["files"][case["entry"]]), case["version"])
        assert planned.release.title.lower() == case["trainer"]
        if case["valid"]:
            assert errors(planned) == [], case["id"]
            assert case["expect"].items() <= asdict(VERL.batch(planned)).items(), case["id"]
        else:
            assert any(set(error.keys) & set(case["keys"]) for error in errors(planned)), case["id"]


def test_the_reported_search_script_is_warned_of_its_context(shared):
    planned = job_of(opened((shared / "public/reports/search-r1-batch-size.sh").read_text()))
    (finding,) = [finding for finding in findings(planned) if finding.category == "sequence-length"]
    assert "after turn 1 " in finding.title
    assert "29,696" in finding.cause
    assert errors(planned) == []


@pytest.mark.parametrize("name", ["verl", "search-r1"])
def test_the_bundled_example_draws_no_finding(name):
    planned = job_of(opened((EXAMPLES / name / "train.sh").read_text()))
    assert planned.release.title.lower() == name
    assert findings(planned) == []
