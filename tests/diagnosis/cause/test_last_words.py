"""A job that ends before Python has said anything."""

import subprocess

import pytest

from tests.diagnosis.reading import scan, traceback, verl_steps

NO_MODULE = "train.sh: line 2: module: command not found\n"


@pytest.mark.parametrize(
    ("shell", "script", "rule"),
    [
        *(
            (shell, script, rule)
            for shell in ("bash", "sh")
            for script, rule in {
                "no-such-launcher a": "shell-command-missing",
                "exec no-such-launcher a": "shell-command-missing",
                "cd no/such/folder": "shell-path-missing",
                "./job": "shell-permission-denied",
                "set -u; echo $NEVER_SET": "shell-variable-unset",
                "if true; then": "shell-syntax",
                "echo ${data.name}": "shell-syntax",
                "python3 -m no_such.main": "module-to-run-missing",
                "python3 -m no_such": "module-to-run-missing",
            }.items()
        ),
        ("bash", "true a=1 \\ \n  optim.lr=1", "shell-command-broken-off"),
        ("bash", "true\r\n\r\n", "shell-windows-line-ends"),
    ],
)
def test_what_a_real_shell_says_is_the_root_cause(tmp_path, shell, script, rule):
    (tmp_path / "job").write_text(script)
    done = subprocess.run([shell, "job"], cwd=tmp_path, capture_output=True, check=False)
    assert scan(done.stderr, running=False, exit_code=done.returncode).root_cause.id == rule


def test_a_shells_complaint_fails_no_job_and_hides_no_traceback():
    assert scan(NO_MODULE, running=False, exit_code=0).state == "finished"
    assert scan(NO_MODULE + traceback("OddError: no"), running=False, exit_code=1).root_cause.id == "unknown-error"


def test_the_output_of_a_models_shell_commands_raises_no_alarm():
    said = "bash: line 1: pytest: command not found\n/bin/sh: 1: rg: not found\n"
    assert scan(verl_steps(1, 2) + said + verl_steps(3, 4)).findings == ()


@pytest.mark.parametrize(
    ("log", "quoted"),
    [("starting\nPlease set DATA first\n\n", "Please set DATA first"), ("", None), ("x" * 9000, None)],
    ids=["said", "silent", "too long"],
)
def test_without_a_known_error_the_last_line_is_quoted(log, quoted):
    cause = scan(log, running=False, exit_code=1).root_cause
    assert (cause.id, cause.message) == ("exit-code", quoted)


def test_the_last_line_is_masked():
    assert "0123456789" not in scan("HF_TOKEN=hf_0123456789abcdef\n", running=False, exit_code=1).root_cause.message
