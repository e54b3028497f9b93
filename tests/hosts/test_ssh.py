import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from rltui.findings import InputError
from rltui.hosts import open_host
from rltui.hosts.host import HostUnreachableError
from tests.servers.basics import eventually
from tests.servers.sshd import python38


def refusal(name):
    with pytest.raises(InputError) as raised:
        open_host(name)
    assert "\n" not in str(raised.value)
    return str(raised.value)


def test_every_caller_shares_one_login(sshd):
    before = sshd.logins
    assert open_host("box").absolute("~/x") == str(sshd.home / "x")
    assert open_host("box").environment()["PATH"].startswith(str(sshd.home / "bin"))
    assert sshd.logins == before + 1


def test_a_jump_host_from_the_users_config_works(sshd):
    assert open_host("behind-jump").stat("/").is_dir


@pytest.mark.skipif(not python38(), reason="no Python 3.8 was found")
def test_the_whole_agent_and_pynvml_load_on_a_bare_python_38(sshd):
    open_host("box")
    (archive,) = sshd.home.glob(".cache/rltui/agent-*.zip")
    code = (
        "import importlib, pkgutil, pynvml, rltui.agent\n"
        "for module in pkgutil.iter_modules(rltui.agent.__path__):\n"
        "    importlib.import_module('rltui.agent.' + module.name)"
    )
    subprocess.run([python38(), "-S", "-c", code], env={"PYTHONPATH": str(archive)}, cwd="/", check=True)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("down", "Can't reach down: Connection refused"),
        ("wrong-key", "wrong-key refused the login (publickey)"),
        ("unknown-key", "host key of unknown-key is not trusted"),
    ],
)
def test_a_failed_login_gives_one_clear_line(sshd, name, expected):
    assert expected in refusal(name)


def test_a_missing_python_gives_one_clear_line(sshd):
    (sshd.home / "bin/python3").unlink()
    sshd.export(PATH=sshd.home / "bin")
    assert "box has no python3" in refusal("box")


def test_an_old_python_gives_one_clear_line(sshd):
    old = next(Path.home().glob(".pyenv/versions/3.6*/bin/python3"), None) or shutil.which("python3.6")
    sshd.reset_home(old or pytest.skip("no Python 3.6 was found"))
    assert "python3 on box is 3.6" in refusal("box")


@pytest.mark.parametrize("name", ["-V", "a b", "$(true)", "it's", ""])
def test_what_is_no_host_name_never_reaches_ssh(sshd, name):
    assert "is no host name" in refusal(name)


def test_a_home_that_cannot_be_written_is_no_obstacle(sshd):
    (sshd.home / ".cache").touch()
    assert open_host("box").stat("/").is_dir


def test_a_dropped_connection_is_reported_and_then_mended(sshd):
    host = open_host("box")
    with sshd.outage(), pytest.raises(HostUnreachableError):
        host.stat("/")

    def answers():
        with suppress(HostUnreachableError):
            return host.stat("/")

    assert eventually(answers).is_dir


PROMPTED = """
import sys, tty
from rltui.findings import InputError
from rltui.hosts import open_host
if sys.argv[1] == "screen":
    tty.setraw(0)
try:
    print("connected", open_host("box").name)
except InputError as error:
    print("refused", error)
"""


@pytest.mark.parametrize(
    ("mode", "prompts", "outcome"), [("line", True, b"connected box"), ("screen", False, b"refused")]
)
def test_ssh_prompts_before_a_screen_starts_and_never_under_one(sshd, tmp_path, monkeypatch, mode, prompts, outcome):
    key = shutil.copy(sshd.folder / "user_key", tmp_path)
    subprocess.run(["ssh-keygen", "-q", "-p", "-N", "open sesame", "-f", key], check=True, capture_output=True)
    (tmp_path / "config").write_text(sshd.config.read_text().replace(str(sshd.folder / "user_key"), key))
    monkeypatch.setenv("RLTUI_SSH", f"ssh -F {tmp_path / 'config'}")
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(sys.executable, [sys.executable, "-c", PROMPTED, mode])
    shown = b""
    with suppress(OSError):
        while chunk := os.read(terminal, 1024):
            shown += chunk
            if shown.endswith(b"': "):
                os.write(terminal, b"open sesame\n")
    os.waitpid(pid, 0)
    os.close(terminal)
    assert (b"passphrase" in shown) == prompts
    assert outcome in shown
