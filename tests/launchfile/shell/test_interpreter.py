import re
from pathlib import Path

import pytest

from tests.launchfile.scripts import TRAIN, arguments, opened

CASES = dict(
    re.findall(r"^--- (.*)\n((?:(?!--- ).*\n)*)", Path(__file__).with_name("agrees_with_bash.txt").read_text(), re.M)
)


@pytest.mark.parametrize("name", CASES)
def test_expands_as_bash_does(bash, name):
    launch = bash.open(re.sub(r"\brun ", f"{TRAIN} ", CASES[name]))
    assert launch.argv == bash.argv(launch) != ()
    assert (launch.findings, launch.unknowns) == ((), ())


def test_reading_runs_nothing(bash):
    launch = bash.open(f"touch a; echo x > b; X=$(touch c); eval 'touch d'; {TRAIN} x=`touch e`")
    assert launch.words
    assert {path.name for path in bash.folder.iterdir()} == {"bin", "train.sh"}


def test_unknowns_stay_as_written_until_supplied():
    script = f"N=$(nvidia-smi -L | wc -l)\n{TRAIN} n=$N m=$((N*2)) name=a-$(date +%F | tr - _) p=${{MODEL##*/}}"
    launch = opened(script)
    assert arguments(launch) == [
        "n=$(nvidia-smi -L | wc -l)",
        "m=$((N*2))",
        "name=a-$(date +%F | tr - _)",
        "p=${MODEL##*/}",
    ]
    assert [word.unknowns for word in launch.words[3:]] == [("N",), ("N",), ("date",), ("MODEL",)]
    supplied = opened(script, variables={"N": "4", "date": "1-2"}).with_variable("MODEL", "a/b")
    assert (arguments(supplied), supplied.unknowns) == (["n=4", "m=8", "name=a-1_2", "p=b"], ())


def test_an_unknown_is_not_expanded_again_by_an_inner_shell():
    launch = opened(f"N=$(cat n)\nM=$((N*2))\nbash -c \"{TRAIN} m=$M q='$N' k=1\"")
    assert ([word.unknowns for word in launch.words[3:]], launch.findings) == ([("N",), ("N",), ()], ())
    assert arguments(launch.with_value(3, 2, "8").with_value(4, 2, "a b")) == ["m=8", "q=a b", "k=1"]


def test_a_backslash_that_ends_the_file_is_dropped(bash):
    launch = bash.open(f"{TRAIN} a=1 \\")
    assert launch.argv == bash.argv(launch)


def test_a_bare_unset_variable_is_dropped_unless_an_option_awaits_it():
    assert arguments(opened(f"{TRAIN} a=1 $MORE --model $MODEL --fast $EXTRA_ARGS")) == [
        "a=1",
        "--model",
        "$MODEL",
        "--fast",
    ]


@pytest.mark.parametrize(
    "probe",
    [
        "D=${D:-$(python3 -c 'import torch_npu' 2>/dev/null && echo npu || echo gpu)}",
        "if command -v npu-smi >/dev/null; then D=npu; else D=gpu; fi",
        "if ! nvidia-smi &>/dev/null; then D=npu; else D=gpu; fi",
        "D=gpu; pip list | grep -q torch_npu && D=npu",
        "case $(detect) in npu) D=npu;; gpu|cuda) D=gpu;; *) exit 1;; esac",
    ],
)
def test_a_hardware_probe_is_assumed_to_find_a_gpu(probe):
    launch = opened(f"{probe}\n{TRAIN} d=$D")
    assert arguments(launch) == ["d=gpu"]
    assert len(launch.assumptions) == 1
    assert launch.assumptions[0].startswith("Line 1: assumed")


def test_supplying_a_probed_variable_ends_the_assumption():
    launch = opened(f"D=$(npu-smi info >/dev/null && echo npu || echo gpu)\n{TRAIN} d=$D")
    assert launch.unknowns == ("D",)
    supplied = launch.with_variable("D", "npu")
    assert (arguments(supplied), supplied.assumptions) == (["d=npu"], ())


@pytest.mark.parametrize(
    "guard",
    [
        ': "${M:?set it}"',
        '[ -z "$M" ] && { echo no; exit 1; }',
        'die() { exit 1; }; [ -d "$M" ] || die',
        "if [ $# -lt 1 ]; then exit 1; fi",
        "while ! curl -s host; do sleep 1; done",
        "while true; do ray status && break; sleep 1; done",
        "(while :; do nvidia-smi; sleep 9; done) &",
        "for i in $(seq 9000); do ready && break; sleep 1; done",
    ],
)
def test_guards_and_waiting_do_not_end_the_reading(guard):
    assert arguments(opened(f"{guard}\n{TRAIN} a=1")) == ["a=1"]


def test_takes_the_branch_that_launches_when_the_likelier_one_does_not():
    launch = opened(f'if [ "$RANK" = 0 ]; then\n{TRAIN} a=1\nelse ray start --block; fi')
    assert arguments(launch) == ["a=1"]
    assert launch.assumptions == ('Line 1: assumed `[ "$RANK" = 0 ]` is true',)


@pytest.mark.parametrize(
    ("exists", "model"), [(None, "local"), ({"/job/local"}.__contains__, "local"), (set().__contains__, "hub")]
)
def test_a_file_test_is_looked_up_where_it_can_be(exists, model):
    launch = opened(f"if [ -d local ]; then M=local; else M=hub; fi\n{TRAIN} m=$M", exists=exists)
    assert (arguments(launch), len(launch.assumptions)) == ([f"m={model}"], 1)


def test_an_unreadable_source_is_an_assumption():
    assert opened(f"source env.sh\n{TRAIN}").assumptions == (
        "Line 1: can't read env.sh, so whatever it sets is unknown",
    )
