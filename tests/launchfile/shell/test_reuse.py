"""What is kept from one reading of a script must never change the next."""

import random

import pytest

from rltui.launchfile.repair import as_meant
from rltui.launchfile.shell import paragraphs
from rltui.launchfile.shell.parser import parse
from rltui.launchfile.shell.text import Source
from tests.launchfile.scripts import PATH, TRAIN, arguments, opened, with_key

LINES = [
    *("A=1", "A=22", "A='x y'", "A=x:y", "unset A", "A=${A:-3}", "B=$A", "B=${A:=4}", "B=$((A * 2))", "B=$((A++))"),
    *("B=$(echo $A)", "B=${C[i]}", "B=$a", "C=($A $B)", "C+=(\n  d=$B\n)", "IFS=:", "set -u", "cd /tmp", "shift"),
    *("", "# a comment", "A=5; B=6", "if [ $A = 1 ]; then", "fi", "for A in 7 8; do B=$B$A; done", "echo \\"),
    *("cat > c.yaml <<EOF", "EOF", "f() { local A=9; B=$A; }", "f", "export D=$PWD/$1", "B='", "echo $B &&"),
]
COMMAND = f'{TRAIN} a=$A \\\n  b="$B" "${{C[@]}}" e=$E'


def outcome(text, options):
    launch = opened(text, **options)
    edited = launch.with_env("NEW", "1").files if launch.call else None
    return launch, edited, [launch.removal(at) for at in range(len(launch.words))]


@pytest.mark.parametrize("seed", range(4))
def test_a_changed_script_reads_as_if_it_were_never_seen(seed, monkeypatch):
    draw = random.Random(seed)
    lines = draw.choices(LINES[:16], k=8)
    for _ in range(60):
        at = draw.randrange(len(lines) + 1)
        lines[at : at + draw.choice([0, 1, 1, 1, 2])] = [draw.choice(LINES)]
        text = "\n".join([*lines, COMMAND, *draw.choice([(), ("",), ("  f=1",)])])
        options = {"environment": draw.choice([{}, {"A": "10"}, {"E": "1"}, {"E": "2"}]), "args": draw.choice("pq")}
        kept = outcome(text, options)
        with monkeypatch.context() as patch:
            patch.setattr(as_meant, "parse_file", parse)
            patch.setattr("rltui.launchfile.read.evaluation.read_as_meant", as_meant.read_as_meant.__wrapped__)
            assert kept == outcome(text, options), text


@pytest.mark.parametrize(
    ("script", "old", "new", "expected"),
    [
        ("A=x:y\nB=,\n{} $A", "B=,", "IFS=:", ["x", "y"]),
        ("f() (echo x)\n{} $(f)", "echo x", "echo y", ["y"]),
        ("{} a=1", "a=1", "a=12 b=3", ["a=12", "b=3"]),
        ("{} a=1 \\\n", "\\\n", "\\\n b=2\n", ["a=1", "b=2"]),
    ],
)
def test_a_word_follows_more_than_its_variables(script, old, new, expected):
    text = script.format(TRAIN)
    assert arguments(opened(text)) != expected
    assert arguments(opened(text.replace(old, new))) == expected


def test_a_fault_is_found_again_in_a_word_that_did_not_change():
    for first in ("A=1", "A=2"):
        launch = opened(f"{first}\nB=$((1 / 0))\n{TRAIN} a=$A\n")
        assert [finding.id for finding in launch.findings] == ["shell-arithmetic"]


def test_an_unset_variable_is_judged_by_the_options_now_in_force():
    causes = [opened(f"set {options}\n{TRAIN} a=$A\n").findings[0].cause for options in ("-x", "-u")]
    assert ["stops there" in cause for cause in causes] == [False, True]


def test_only_the_changed_paragraph_is_parsed_again():
    before, after = (paragraphs.parse_file(Source("file", PATH, f"A={a}\nB=2\nC=3\n")) for a in (1, 1000))
    pairs = zip(before.body.commands, after.body.commands, strict=True)
    assert [old is new for old, new in pairs] == [False, True, True]


def test_an_edit_finds_its_place_after_the_text_above_has_grown():
    launch = opened(f"A=1\nB=2\n{TRAIN} a=$A b=$B\n")
    edited = with_key(with_key(launch, "a", "1000"), "b", "3")
    assert edited.files[PATH] == f"A=1000\nB=3\n{TRAIN} a=$A b=$B\n"
    assert arguments(with_key(launch, "b", "4")) == ["a=1", "b=4"]


def test_only_a_few_files_are_kept():
    first = Source("file", "/job/first.sh", "A=1\n")
    parsed = paragraphs.parse_file(first).body.commands[0]
    for number in range(paragraphs.FILES_KEPT):
        paragraphs.parse_file(Source("file", f"/job/{number}.sh", "A=1\n"))
    assert paragraphs.parse_file(first).body.commands[0] is not parsed


def test_an_unset_index_is_reported_on_its_own_line():
    launch = opened(f"set -u\nN=$((1 + 1))\nC=(x y)\nB=${{C[i]}}\n{TRAIN} b=$B\n")
    assert [(finding.title, finding.line) for finding in launch.findings] == [("$i is never set", 4)]
