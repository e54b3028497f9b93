"""A job gets the environment of a real login, whatever the user's start-up files do."""

import shutil
from pathlib import Path

import pytest

from rltui.agent.machine.processes import look_up
from rltui.findings import InputError
from rltui.hosts import connection, login, open_host
from tests.servers.basics import eventually

UBUNTU_GUARD = "case $- in\n  *i*) ;;\n  *) return;;\nesac\n"


def add(sshd, name, text):
    with (sshd.home / name).open("a") as file:
        file.write(text + "\n")


def interactively(sshd, text):
    add(sshd, ".bash_profile", ". ~/.bashrc")
    add(sshd, ".bashrc", UBUNTU_GUARD + text)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(login, "PATIENCE_SECONDS", 2)
    monkeypatch.setattr(login, "SECOND_CHANCE_SECONDS", 2)


def test_what_follows_ubuntus_early_return_reaches_the_job(sshd, capsys):
    interactively(
        sshd, "export PATH=~/conda/bin:$PATH ODD=$'a\\n\"b\" $c\\xff'; cd /; module() { :; }; export -f module"
    )
    host = open_host("box")
    environment = host.environment()
    assert environment["PATH"].startswith(f"{sshd.home}/conda/bin:")
    assert environment["ODD"] == 'a\n"b" $c\udcff'
    assert "BASH_FUNC_module%%" in environment
    assert not [name for name in environment if name.upper().startswith("RLTUI")]
    assert host.absolute(".") == environment["PWD"] != "/"
    assert capsys.readouterr().err == ""


def test_so_do_its_limits(sshd):
    interactively(sshd, "ulimit -S -n 777")
    assert open_host("box").read("/proc/self/limits").partition(b"Max open files")[2].split()[0] == b"777"


@pytest.mark.parametrize(("shell", "rc"), [("bash", ".bashrc"), ("zsh", ".zshrc")])
def test_a_profile_that_execs_another_shell_gives_that_shells_environment(sshd, shell, rc, capsys):
    path = shutil.which(shell) or pytest.skip(f"{shell} is not installed")
    add(sshd, ".bash_profile", f"export EARLY=1\nexec {path}{' -l' if shell == 'zsh' else ''}")
    add(sshd, rc, UBUNTU_GUARD + "export LATE=1")
    assert {"EARLY", "LATE"} <= set(open_host("box").environment())
    assert capsys.readouterr().err == ""


def test_a_bashrc_that_execs_another_shell_even_for_commands_works(sshd):
    add(sshd, ".bashrc", "exec sh")
    assert open_host("box").environment()["PATH"].startswith(str(sshd.home / "bin"))


@pytest.mark.parametrize(
    "habit", ["read -p 'Project? ' answer", "cat >/dev/null", '[ -n "$TMUX" ] || exec false', "(sleep 20 &)"]
)
def test_start_up_files_may_read_input_want_a_terminal_or_leave_a_daemon(sshd, habit, capsys):
    interactively(sshd, f"{habit}\nexport LATE=1")
    environment = open_host("box").environment()
    assert ("LATE" in environment, "TMUX" in environment, capsys.readouterr().err) == (True, False, "")


def test_a_command_that_never_returns_is_ended_and_the_login_goes_on(sshd, impatient, capsys):
    interactively(sshd, "sh -c 'echo $$ >~/stuck; exec sleep 280'\nexport LATE=1")
    assert "LATE" in open_host("box").environment()
    assert "did not return" in capsys.readouterr().err
    eventually(lambda: look_up(int((sshd.home / "stuck").read_text())) is None)


def test_a_login_that_gives_no_answer_is_said_to_and_the_host_still_works(sshd, capsys):
    add(sshd, ".bashrc", "PATH=~/bin:$PATH")
    add(sshd, ".bash_profile", "exit")
    assert open_host("box").stat("/").is_dir
    assert "gave no answer" in capsys.readouterr().err


def test_the_agent_does_without_an_interactive_python_that_is_too_old(sshd):
    old = Path(sshd.home, "old/python3")
    old.parent.mkdir()
    old.write_text("#!/bin/sh\nexit 1\n")
    old.chmod(0o755)
    interactively(sshd, "PATH=~/old:$PATH")
    assert open_host("box").environment()["PATH"].startswith(str(old.parent))


def test_a_shell_that_hangs_every_ssh_command_is_given_up_on(sshd, monkeypatch):
    monkeypatch.setattr(connection, "ATTENDED_LOGIN_SECONDS", 1)
    add(sshd, ".bashrc", "cat >/dev/null; exit")
    with pytest.raises(InputError, match="never finished"):
        open_host("box")
