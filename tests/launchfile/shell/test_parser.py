import subprocess

import pytest

from tests.launchfile.scripts import TRAIN, arguments, opened

RARE_SYNTAX = [
    "coproc WATCH { nvidia-smi; }",
    "coproc ( cat )",
    "coproc while false; do :; done",
    "rm !(a|@(b|c))",
    "A=(<(echo a) b)",
    "time",
    "cat <<A\na lone ` and $( and ${x\nA",
    "eval A=(1 2)",
    "let a=(1+2)",
    "a[b[1]+c[2]]=1",
    '[[ $a =~ "(" ]] && echo',
]


@pytest.mark.parametrize("line", RARE_SYNTAX)
def test_syntax_that_bash_accepts_is_no_error(line):
    script = f"{line}\n{TRAIN} k=1\n"
    subprocess.run(["bash", "-n", "-O", "extglob"], input=script.encode(), check=True)
    launch = opened(script)
    assert arguments(launch) == ["k=1"]
    assert "shell-syntax" not in [finding.id for finding in launch.findings]


@pytest.mark.parametrize(("shell", "severity"), [("bash", "error"), ("zsh", "warning")])
def test_another_shells_syntax_is_only_doubted(shell, severity):
    [finding] = opened(f"#!/bin/{shell}\nfor x (a b) echo $x\n{TRAIN} k=1\n").findings
    assert (finding.id, finding.severity) == ("shell-syntax", severity)
