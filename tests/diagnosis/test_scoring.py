import pytest

from tests.diagnosis.reading import traceback
from tests.diagnosis.scoring import LEAST_FOUND, LEAST_USEFUL, score_case, score_cases

CASE = {
    "id": "missing-module",
    "log": traceback("ModuleNotFoundError: No module named 'einops'"),
    "error": "No module named 'einops'",
    "category": ["dependency"],
    "fix_any": ["install"],
}
UNKNOWN = {"log": traceback("OddError: gremlins"), "error": "gremlins", "category": ["code"], "fix_any": ["gremlins"]}


@pytest.mark.parametrize(
    ("change", "found", "useful"),
    [
        ({}, True, True),
        ({"error": "out of memory"}, False, False),
        ({"log": "All is well.\n"}, False, False),
        ({"category": ["disk"]}, True, False),
        ({"fix_any": ["ulimit"]}, True, False),
        (UNKNOWN, True, False),
    ],
)
def test_every_part_of_a_label_counts(change, found, useful):
    score = score_case(CASE | change)
    assert (score.found, score.useful) == (found, useful)


def test_the_sample_cases_meet_the_target(shared):
    scores = score_cases(shared / "cases/failures.jsonl")
    missed = [score.id for score in scores if not score.useful]
    assert scores
    assert sum(score.found for score in scores) >= LEAST_FOUND * len(scores), missed
    assert sum(score.useful for score in scores) >= LEAST_USEFUL * len(scores), missed
