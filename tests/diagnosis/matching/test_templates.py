"""A fix for a size that must divide something never offers another that doesn't."""

import pytest

from rltui.diagnosis.matching.templates import Filler
from rltui.findings import Fix


def lowered(size, **captures):
    return Filler(captures, {}, {"size": size}).fix(Fix("Lower it", set={"size": "{dividing}"})).set["size"]


@pytest.mark.parametrize(("size", "heads", "expected"), [(8, 14, 2), (8, 28, 4), (4, 9, 1), (6, 9, 3), (8, 32, 4)])
def test_a_parallel_size_is_lowered_to_what_divides_both_the_heads_and_itself(size, heads, expected):
    assert lowered(size, dividend=str(heads)) == expected


@pytest.mark.parametrize(("size", "expected"), [(16, 8), (6, 3), (9, 3), (5, 1)])
def test_a_micro_batch_is_lowered_to_one_of_its_divisors(size, expected):
    assert lowered(size) == expected


def test_without_a_trainer_a_setting_is_named_in_plain_words():
    text = Filler({}, None, {}).text("Lower {@engine_parallel} or {@learning_rate}")
    assert text == "Lower the engine's tensor-parallel size or the learning rate"
