import random
import resource
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from rltui.findings import InputError
from tests.launchfile.scripts import TRAIN, opened
from tests.launchfile.shell.test_interpreter import CASES

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
PAST_LIMITS = {
    "size": ("a.sh", "# x\n" * 300_000, "limit of 1 MiB"),
    "substitutions": ("a.sh", "echo " + "$(" * 50_000, "nested"),
    "defaults": ("a.sh", "echo " + "${A:-" * 50_000, "nested"),
    "blocks": ("a.sh", "{ " * 50_000, "nested"),
    "recursion": ("a.sh", "f() { f | f; }; f", "deep"),
    "eval": ("a.sh", "A='eval $A'; eval $A", "deep"),
    "source": ("a.sh", "source a.sh", "cycle"),
    "loop": ("a.sh", "while true; do i=$((i+1)); done", "50,000 commands"),
    "braces": ("a.sh", "echo {1..999999999}", "20,000 words"),
    "brace product": ("a.sh", "echo " + "{a,b}" * 30, "20,000 words|more text"),
    "seq": ("a.sh", "A=$(seq 99999999999)", "20,000 words"),
    "string": ("a.sh", "A=x; while :; do A=$A$A; done", "characters"),
    "array": ("a.sh", 'A=(x); while :; do A+=("${A[@]}"); done', "20,000 words"),
    "many strings": (
        "a.sh",
        "A=x; for i in {1..19}; do A=$A$A; done; for i in {1..9999}; do B[i]=$A$i; done",
        "more text",
    ),
    "replacement": ("a.sh", "A=x; for i in {1..16}; do A=$A$A; done; B=${A//*y/z}", "more text"),
    "aliases": ("a.yaml", LAUGHS, "200,000 values"),
    "alias cycle": ("a.yaml", "a: &a [*a]", "no finished anchor"),
    "yaml depth": ("a.yaml", "a: " + "[" * 200_000, "nested"),
}
AWKWARD = {
    "regex": ("a.sh", "[[ " + "a" * 60 + "b =~ ^(a+)+$ ]]; [[ " + "a" * 900 + " == " + "*a" * 40 + "b ]]"),
    "power": ("a.sh", "A=$((9**9**9**9)); B=B; C=$((B))"),
    "open quotes": ("a.sh", "“a \\ \n" * 2000),
    "open heredocs": ("a.sh", "“” " + "cat <<A\n" * 2000),
    "blank lines": ("a.sh", "python a.py" + " \n" * 100_000 + "x; y" + " " * 100_000 + "; z"),
    "returns": ("a.sh", "a" + "\r" * 200_000 + "b"),
    "long trace": ("a.log", "+ python train.py " + "'a=1' " * 2000 + "\n" + "+ python \n" * 50_000),
    "open lists": ("a.log", "Error executing job with overrides: ['" * 20_000),
}
OPEN = """
import sys
from rltui.findings import InputError
from rltui.launchfile.opening import open_launch
data = sys.stdin.buffer.read()
try:
    print(open_launch("/" + sys.argv[1], data, cwd="/", read=lambda path: None).unread or "")
except InputError as error:
    print(error)
"""


def cap_memory_and_time():
    resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


def refusal_under_caps(name, text):
    command = [sys.executable, "-c", OPEN, name]
    root = Path(__file__).parents[2]
    return subprocess.run(
        command, input=text.encode(), stdout=subprocess.PIPE, preexec_fn=cap_memory_and_time, cwd=root, check=True
    ).stdout.decode()


@pytest.mark.parametrize("case", PAST_LIMITS)
def test_input_past_a_limit_is_left_unread_or_refused(case):
    name, text, causes = PAST_LIMITS[case]
    refusal = refusal_under_caps(name, text)
    assert any(cause in refusal for cause in causes.split("|"))


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_input_stays_within_the_caps(case):
    assert refusal_under_caps(*AWKWARD[case]).count("\n") <= 1


def mutated(rng):
    text = rng.choice(list(CASES.values())).replace("run ", f"{TRAIN} ")
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(text) + 1)
        other = rng.choice(list(CASES.values()))
        start = rng.randrange(len(other))
        added = rng.choice(
            [other[start : start + rng.randint(1, 12)], rng.choice("\"'`$(){}[]\\\n\r;&|<>#=“\u00a0²"), ""]
        )
        text = text[:at] + added + text[at + rng.randint(0, 4) :]
    return text


def test_mangled_scripts_open_and_edit_or_are_refused():
    rng = random.Random(1)
    edited = 0
    for _ in range(300):
        with suppress(InputError):
            launch = opened(mutated(rng), is_file=rng.random() < 0.8)
            if len(launch.words) > 3:
                index = rng.randrange(3, len(launch.words))
                assert launch.with_value(index, 0, "a 'b'").words[index].text == "a 'b'"
                assert len(launch.with_words(["k=1"], index).words) == len(launch.words) + 1
                assert len(launch.without_words([index]).words) == len(launch.words) - 1
                edited += 1
    assert edited > 30
