import re
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rltui.findings import InputError
from rltui.launchfile import saving
from rltui.launchfile.yaml import yamlfile
from tests.launchfile.scripts import PATH, TRAIN, Bash, arguments, index_of, opened, with_key

# The value that wins stands between « and ».
PLACES = [
    "run k=«8» z=1",
    'run "k=«8»" z=1',
    "run k='«8»' z=1",
    "run k=4 k=«8»",
    "run k=«» z=1",
    'N="«8»" # eight\nrun "k=$N"',
    'N=4\nN=«8»\nM=$N\nrun k="${M}"',
    'N=${N:-«8»}\nrun k="$N"',
    'N="${N:-"«8»"}"\nrun k="$N"',
    ': ${N:=«8»}\nrun k="$N"',
    'N=${1:-«8»}\nrun k="$N"',
    'A=(\n  j=1\n  k=«8»  # eight\n)\nrun "${A[@]}"',
    'A=(4 «8»)\nrun k="${A[1]}"',
    'declare -A M=([k]=«8»)\nrun k="${M[k]}"',
    'if true; then N=«8»; else N=4; fi\nrun k="$N"',
    'f() { local n=$1; run k="$n"; }\nf «8»',
    "N=4\nrun k=«$((N*2))»",
    'N=4\nM=«$((N*2))»\nrun k="$M"',
    'D=/data\nrun k="«$D/a.parquet»"',
    "run k=«$(echo 8)»",
    "bash -c 'run k=«8» z=1'",
    'CMD="run k=«8»"\neval "$CMD z=1"',
    'CMD="run k=\'«8»\'"\nbash -c "$CMD"',
    "bash <<EOF\nrun k=«8»\nEOF",
]
# A plain value is changed here too. One that this place can't hold goes to the use instead.
PLAIN_PLACES = [
    "N=«8»\nrun k=$N",
    'N="${N:-«8»}"\nrun "k=$N"',
    'A="j=1 k=«8» l=2"\nrun $A',
    "A=$(cat <<X\nj=1\nk=«8»\nX\n)\nrun $A",
]
AWKWARD = [
    "$(touch hacked)",
    "`touch hacked`",
    "a b",
    "it's",
    '"',
    "\\",
    "\n",
    "*",
    "~",
    "${HOME}",
    "{a,b}",
    "}",
    "#",
    "!",
    "\r",
    "“x”",
    "\u00a0",
    "\\\n",
    " \\ \n",
    ";",
]
values = st.lists(st.sampled_from(AWKWARD) | st.text("ab1=,[]:/.-é", min_size=1, max_size=4), max_size=4).map("".join)


def around(template):
    before, rest = template.replace("run ", f"{TRAIN} ").split("«")
    old, after = rest.split("»")
    return before, old, after + "\n"


@pytest.mark.parametrize("template", PLACES + PLAIN_PLACES)
def test_an_edit_changes_only_the_value_that_wins(template):
    before, old, after = around(template)
    assert with_key(opened(before + old + after), "k", "16").files[PATH] == f"{before}16{after}"


@settings(max_examples=250)
@given(st.sampled_from(PLACES + PLAIN_PLACES), values)
def test_any_edit_saved_and_reopened_gives_that_value_and_bash_agrees(template, value):
    before, old, after = around(template)
    with tempfile.TemporaryDirectory() as folder:
        bash = Bash(Path(folder))
        launch = bash.open(before + old + after)
        expected = list(launch.argv)
        expected[index_of(launch, "k=")] = f"k={value}"
        try:
            bash.save(with_key(launch, "k", value))
        except InputError:
            assert template.endswith("run $A")  # An unquoted string of arguments can't hold a space.
            assert len(f"k={value}.".split()) > 1 or set(value) & set("*\r")
            return
        reopened = bash.open()
        assert reopened.argv == bash.argv(reopened) == tuple(expected)
        assert not (bash.folder / "hacked").exists()
        # Quotes within a quoted default can't hold what looks like paste damage, so the whole default is replaced.
        replaces_default = '"${N:-"' in template and set(value) & set("\r“”\u00a0")
        if template in PLACES and not replaces_default:
            assert reopened.files[reopened.path].startswith(before)
            assert reopened.files[reopened.path].endswith(after)


def test_edits_the_sourced_file():
    launch = with_key(opened(f"source env.sh\n{TRAIN} k=$N", files={"env.sh": "N=8\n"}), "k", "4")
    assert saving.changed_files(launch) == (saving.FileChange("/job/env.sh", b"N=8\n", b"N=4\n"),)


def test_an_argument_or_variable_that_wins_changes_instead_of_the_file():
    script = f'{TRAIN} k=1 n=${{N:-1}} m=$1 "${{@:2}}"'
    launch = opened(script, args=["7", "k=2"], environment={"N": "3"})
    launch = with_key(with_key(with_key(launch, "k", "a b"), "n", "5"), "m", "6")
    assert (launch.args, launch.variables, launch.files[PATH]) == (("6", "k=a b"), {"N": "5"}, script)


def test_never_changes_home():
    launch = with_key(opened(f"{TRAIN} k=$HOME"), "k", "/data")
    assert (launch.variables, launch.files[PATH]) == ({}, f"{TRAIN} k=/data")


def test_edits_the_sbatch_line_that_sets_a_variable():
    launch = with_key(opened(f"#SBATCH --nodes=2\n{TRAIN} k=$SLURM_NNODES"), "k", "4")
    assert (launch.allocation.nodes, launch.files[PATH]) == (4, f"#SBATCH --nodes=4\n{TRAIN} k=$SLURM_NNODES")


def test_a_variable_may_also_choose_a_branch():
    launch = with_key(opened(f'E=vllm\n[ $E = sglang ] && A=(x=1)\n{TRAIN} "${{A[@]}}" k=$E'), "k", "sglang")
    assert arguments(launch) == ["x=1", "k=sglang"]


# Editing k writes between « and », or between ‹ and › when it is asked to change what is shared.
SHARED = [
    "N=‹8›\nrun k=«$N» j=$N",
    'N=${N:-‹8›}\nrun "k=«${N}»" j="\'$N\'"',
    "N=‹8›\nM=«$N»\nrun k=$M j=$N",
    "N=‹8›\nrun k=«$N» --j $N",
    'A=(‹8› 2)\nB=(k=«${A[0]}» j=${A[0]})\nrun "${B[@]}"',
    "f() { run k=«$1» j=$1; }\nf ‹8›",
    'N=‹8›\nC="run k=«$N» j=$N"\nbash -c "$C"',
    "N=‹8›\nexport THREADS=$N\nrun k=«$N»",
    "N=‹8›\npython3 train_sft.py --epochs $N\nrun k=«$N»",
]


@pytest.mark.parametrize("template", SHARED)
def test_a_value_that_other_settings_share_is_written_at_its_own_use(template):
    def script(value=None, at="«»"):
        text = re.sub(f"{at[0]}.*{at[1]}", value, template) if value else template
        return re.sub("[«»‹›]", "", text).replace("run ", f"{TRAIN} ")

    edited = with_key(opened(script()), "k", "2")
    assert (edited.files[PATH], len(edited.spared)) == (script("2"), 1)
    assert with_key(replace(opened(script()), changes_shared=True), "k", "2").files[PATH] == script("2", at="‹›")


@pytest.mark.parametrize(
    "rest", ["run k=$N j=$((N*2)) name=n$N", "export N; run k=$N j=8", "run k=$N; run k=$N z=1", "run k=$N k=$N"]
)
def test_a_variable_is_changed_when_nothing_else_merely_copies_it(rest):
    rest = rest.replace("run ", f"{TRAIN} ")
    edited = with_key(opened(f"N=8\n{rest}"), "k", "2")
    assert (edited.files[PATH], edited.spared) == (f"N=2\n{rest}", ())


def test_a_value_with_no_use_of_its_own_is_given_again():
    edited = with_key(opened(f"{TRAIN} {{k,j}}=8"), "k", "2")
    assert arguments(edited) == ["k=8", "j=8", "k=2"]


def test_a_variable_that_a_heredoc_and_the_command_share_is_left_alone():
    script = "N=8\ncat > c.yaml <<EOF\nn: $N\nm: $N\nEOF\ntrl grpo --config c.yaml --k $N\n"
    launch = opened(script).attach("c.yaml")
    config = yamlfile.set_key(launch.files["/job/c.yaml"], "n", 2)
    assert launch.with_text("/job/c.yaml", config).files[PATH] == script.replace("n: $N", "n: 2")
    assert launch.with_value(5, 0, "2").files[PATH] == script.replace("--k $N", "--k 2")
    assert replace(launch, changes_shared=True).with_text("/job/c.yaml", config).files[PATH] == "N=2" + script[3:]


# What stands between « and » is added after a=1, and is what removing b=2 takes away.
LAYOUTS = [
    "run a=1« b=2» $@",
    "run \\\n    a=1« \\\n    b=2» \\\n    $@",
    "run \\\n\ta=1« \\\n\tb=2»\necho done",
    "run \\\r\n  a=1« \\\r\n  b=2» \\\r\n  c=3\r",
    'A=(\n  a=1  # one«\n  b=2»\n)\nrun "${A[@]}"',
    'A=(a=1« b=2»)\nrun "${A[@]}"',
    'N=1\nA="z=0 a=$N« b=2»"\nrun $A',
    "bash -c 'run a=1« b=2»'",
]


@pytest.mark.parametrize("template", LAYOUTS)
def test_adds_and_removes_words_in_the_scripts_own_style(template):
    before, added, after = around(template)
    launch = opened(before + after)
    longer = launch.with_words(["b=2"], index_of(launch, "a="))
    assert longer.files[PATH] == before + added + after
    assert longer.without_words([index_of(longer, "b=")]).files[PATH] == before + after


def test_adds_words_before_the_scripts_arguments_and_removes_an_option_with_its_line():
    launch = opened(f'{TRAIN} \\\n  --a 1 \\\n  "$@"', args=["--c"]).with_words(["--b", "x y"])
    assert launch.files[PATH] == f"{TRAIN} \\\n  --a 1 \\\n  --b 'x y' \\\n  \"$@\""
    shorter = launch.without_words([3, 4, 7])
    assert (shorter.files[PATH], shorter.args) == (f"{TRAIN} \\\n  --b 'x y' \\\n  \"$@\"", ())


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("export G=0,1\nrun", "export G=2\nrun"),
        ("G=0,1 run", "G=2 run"),
        ("set -x\nif true; then run; fi", "set -x\nexport G=2\nif true; then run; fi"),
    ],
)
def test_sets_the_export_that_wins(script, expected):
    launch = opened(script.replace("run", TRAIN)).with_env("G", "2")
    assert (launch.env["G"].text, launch.files[PATH]) == ("2", expected.replace("run", TRAIN))


def test_a_config_written_by_a_heredoc_is_read_and_edited_in_the_script():
    script = "N=8\ncat > c.yaml <<EOF\nn: $N\nlr: 10\nEOF\ntrl grpo --config c.yaml\n"
    launch = opened(script).attach("c.yaml")
    for key, value in (("n", 16), ("lr", 1), ("new", "$x")):
        launch = launch.with_text("/job/c.yaml", yamlfile.set_key(launch.files["/job/c.yaml"], key, value))
    assert yamlfile.load(launch.files["/job/c.yaml"]) == {"n": 16, "lr": 1, "new": "$x"}
    [change] = saving.changed_files(launch)
    assert change.after.decode() == script.replace("N=8", "N=16").replace("lr: 10", "lr: 1\nnew: \\$x")
