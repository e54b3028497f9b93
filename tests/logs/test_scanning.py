import random

import pytest

from rltui.logs.patterns import Pattern
from rltui.logs.prefilter import Trigger, hyperscan_search, plain_search
from rltui.logs.scanner import HEAD_BYTES, Scanner, Triggers, WatchedLine

TRIGGERS = (Trigger(b"Error: "), Trigger(b"step:", rb"(?:^|[^_/])step:\d"))
LINES = [
    b"step:1 a",
    b"global_step:2",
    b"x step:no",
    b"KeyError: 3",
    b'  File "a.py", line 1',
    *[b"chatter " * 30] * 60,
]


def random_log(seed):
    return b"\n".join(random.Random(seed).choices(LINES, k=1500)) + b"\n"


def test_hyperscan_and_its_fallback_hit_the_same_lines():
    pytest.importorskip("hyperscan")
    log = random_log(0)
    fast, plain = (
        {(index, log.count(b"\n", 0, at)) for index, at in hits}
        for hits in (hyperscan_search(TRIGGERS)(log), plain_search(TRIGGERS, log))
    )
    assert fast == plain
    assert {index for index, _ in fast} == {0, 1}


@pytest.mark.parametrize("literal", [b"rror", b"code 137 in 2", b"ode 137 in 2 seconds, s", b" in ", b"137", b"s,\tso"])
def test_the_fallback_finds_literals_that_hold_digits_or_parts_of_words(literal):
    line = b"Error code 137 in 2 seconds, seconds,\tso\n"
    log = b"chatter\n" * 5000 + line
    assert plain_search([Trigger(literal), Trigger(b"code 138")], log) == [(0, log.index(literal))]


class Recorder:
    def __init__(self, log, sizes):
        self.lines, self.passages = [], []
        self.scanner, at = Scanner(Triggers(TRIGGERS[1:], ()), lambda line: False), 0
        while at < len(log):
            size = sizes()
            for found in self.scanner.feed(log[at : at + size]):
                if isinstance(found, WatchedLine):
                    self.lines.append((found.data, found.offset, self.scanner.number_at(found.offset)))
                else:
                    self.passages.append(found)
            at += size


@pytest.mark.parametrize("seed", range(4))
def test_lines_and_passages_do_not_depend_on_how_the_bytes_arrive(seed):
    log, sizes = random_log(seed), random.Random(seed)
    whole, pieces = Recorder(log, lambda: len(log)), Recorder(log, lambda: sizes.choice([1, 7, 300, 9000]))
    assert (whole.lines, whole.passages) == (pieces.lines, pieces.passages)
    assert whole.passages[-1].offset > HEAD_BYTES
    for passage in whole.passages:
        assert log[passage.offset :].startswith(passage.data)
        assert passage.number == log.count(b"\n", 0, passage.offset) + 1
    assert pieces.scanner.lines == log.count(b"\n")


@pytest.mark.parametrize(
    ("source", "literals"),
    [
        (r"\d+ is larger than max", (" is larger than max",)),
        ("Exceeded (?:job|step) limit", ("Exceeded job limit", "Exceeded step limit")),
        (r"CUDA error \d+|CUDA failure", ("CUDA error ", "CUDA failure")),
        ("(?:optional text)?x", ("x",)),
        ("(?i)any case", ()),
        (r"plain|\d+", ()),
    ],
)
def test_a_patterns_literals_are_in_every_match(source, literals):
    assert Pattern(source).literals == literals
