import argparse
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltui.findings import InputError
from rltui.launchfile.opening import open_launch
from rltui.trainers.config import Unknown
from rltui.trainers.flag_style import parse_flags
from rltui.trainers.flags import Flag, Flags
from rltui.trainers.kit.layers.flag_findings import flag_findings
from rltui.trainers.kit.schemas.argparse import COMPUTED, read_flags

SOURCE = """
parser.add_argument("-b", "--batch-size", type=int, default=2 * 4)
parser.add_argument("--beta", type=float, nargs=2, default=[0.9, 0.95])
parser.add_argument("--limit", type=float, default=float("inf"))
parser.add_argument("--mode", choices=["gae", "rloo"], default="gae")
parser.add_argument("--name")
parser.add_argument("--layers", nargs="*", default=[])
parser.add_argument("--bf16", action="store_true")
parser.add_argument("--no_cache", dest="cache", action="store_false")
parser.add_argument("--lazy", type=bool, default=False)
for role in ("actor", "critic"):
    parser.add_argument(f"--{role}.lr", type=float, default=1e-6 if role == "actor" else 9e-6)
"""
FLAGS = Flags(read_flags(SOURCE))
WORDS = "-b --batch-size --batch --b --batch-size=3 --beta --mode --name --layers --bf16 --bf16=1 --no_cache --lazy"
WORDS += " --actor.lr --batch_size 4 4 -1 0.5 1e3 rloo False"


def line_of(arguments):
    text = f"python train.py {arguments}\n".encode()
    launch = open_launch("/x/t.sh", text, args=(), variables={}, environment={}, cwd="/x", read=lambda path: None)
    return parse_flags(launch, 2, FLAGS)


def by_argparse(words):
    parser = argparse.ArgumentParser(add_help=False)
    exec(SOURCE, {"parser": parser})
    try:
        return vars(parser.parse_args(words))
    except SystemExit:
        return None


@given(st.lists(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=3), max_size=3))
def test_a_command_is_read_and_refused_as_argparse_does(groups):
    words = [word for group in groups for word in group]
    line = line_of(shlex.join(words))
    refused = line.unrecognized or any(finding.severity == "error" for finding in flag_findings(line))
    assert (None if refused else line.config().values) == by_argparse(words)


@pytest.mark.parametrize(
    ("before", "key", "value", "after"),
    [
        ("-b 4 --batch=5", "batch_size", 6, "-b 4 --batch=6"),
        ("--bf16", "batch_size", 6, "--bf16 --batch-size 6"),
        ("--beta 0.9 0.95 --bf16", "beta", [0.8, 0.95], "--beta 0.8 0.95 --bf16"),
        ("--layers q k --bf16", "layers", ["v"], "--layers v --bf16"),
        ("--bf16 -b 4", "bf16", False, "-b 4"),
        ("--bf16 True -b 4", "bf16", True, "--bf16 -b 4"),
        ("-b 4", "cache", False, "-b 4 --no_cache"),
        ("--name a -b 4 --name b", "name", None, "-b 4"),
        ("--lazy False", "lazy", False, "--lazy ''"),
        ("--name a", "name", "$(rm x) y", "--name '$(rm x) y'"),
    ],
)
def test_an_edit_changes_the_use_that_wins(before, key, value, after):
    assert [word.text for word in line_of(before).with_value(key, value).words[2:]] == shlex.split(after)


def test_a_value_that_would_be_read_as_a_flag_is_refused():
    with pytest.raises(InputError, match="another flag"):
        line_of("--name a").with_value("name", "--bf16")


def test_what_only_running_could_tell_is_unknown_and_draws_no_finding():
    line = line_of("-b $(nproc) $EXTRA")
    assert isinstance(line.config().values["batch_size"], Unknown)
    assert list(flag_findings(line)) == []


def test_flags_survive_the_bundled_form():
    flags = read_flags(SOURCE + "parser.add_argument('--run', default=now())")
    assert flags[-1].default == COMPUTED
    assert [Flag.from_json(flag.to_json()) for flag in flags] == flags


@pytest.mark.parametrize("source", ["def (", "\0", "x = " + "[" * 500])
def test_source_that_is_no_python_has_no_flags(source):
    assert read_flags(source) == []
