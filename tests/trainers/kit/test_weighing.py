import pytest

from rltui.trainers.kit.problems import Problem
from tests.trainers.kit.toy import Toy, findings, toy


def always(trait, severity):
    return lambda layout: [Problem(trait, trait, "Title", "Cause.", (trait,), severity=severity)]


RULES = [always("a", "error"), always("b", "error"), always("w", "warning")]


@pytest.mark.parametrize(
    ("releases", "expected"),
    [
        (["a"], {"a": ("error", "")}),
        (["a", "a"], {"a": ("error", "")}),
        (["a", ""], {"a": ("warning", "It fails on Toy 1")}),
        (["", "a", "a"], {"a": ("warning", "It fails on Toy 2, 3")}),
        (["a", "b"], {"a": ("error", ""), "b": ("warning", "It fails on Toy 2")}),
        (["w", "w"], {"w": ("warning", "")}),
        (["w", ""], {"w": ("warning", "That is so in Toy 1")}),
        (["", "w"], {"w": ("info", "That is so in Toy 2")}),
    ],
)
def test_an_error_stands_only_if_every_possible_release_fails(releases, expected):
    found = findings(RULES, {}, *releases)
    doubts = {name: (each.severity, each.cause[len("Cause. ") :].partition(";")[0]) for name, each in found.items()}
    assert doubts == expected


@pytest.mark.parametrize(("releases", "valid"), [(["a", ""], False), (["", "a"], True)])
def test_a_trial_is_valid_if_the_likeliest_release_accepts_it(releases, valid):
    parts, job = toy(RULES, {}, *releases)
    assert parts.is_valid(job) == valid


def test_what_the_trainer_could_not_see_softens_an_error():
    class HalfRead(Toy):
        def doubt(self, problem):
            return "A file wasn't read."

    (finding,) = findings(RULES, {}, "a", layout=HalfRead).values()
    assert (finding.severity, finding.cause, finding.sources) == (
        "warning",
        "Cause. A file wasn't read.",
        ("toy.py a",),
    )
