"""An sshd whose sessions have a home of their own, a banner, a noisy profile and the oldest Python supported."""

import getpass
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from rltui.hosts.ssh import close_shared_hosts
from tests.servers.basics import end_family, eventually, free_ports, is_listening, program


def python38():
    candidates = [*Path.home().glob(".pyenv/versions/3.8*/bin/python3"), shutil.which("python3.8")]
    works = (
        str(python)
        for python in filter(None, candidates)
        if subprocess.run([python, "-c", ""], capture_output=True, check=False).returncode == 0
    )
    return next(works, None)


@dataclass
class Sshd:
    """The aliases in `config` are `box`, `behind-jump`, `wrong-key`, `unknown-key` and `down`."""

    folder: Path
    port: int
    process: subprocess.Popen
    python: str

    @property
    def config(self):
        return self.folder / "ssh_config"

    @property
    def home(self):
        return self.folder / "home"

    @property
    def logins(self):
        return (self.folder / "sshd.log").read_text().count("Accepted publickey")

    def reset_home(self, python=None):
        shutil.rmtree(self.home, ignore_errors=True)
        (self.home / "bin").mkdir(parents=True)
        (self.home / "bin/python3").symlink_to(python or self.python)
        (self.home / ".bash_profile").write_text('printf "Welcome, no newline"\necho noise >&2\nPATH=~/bin:$PATH\n')

    def export(self, **variables):
        """For sessions from now on."""
        with (self.home / ".bash_profile").open("a") as profile:
            profile.writelines(f"export {name}={shlex.quote(str(value))}\n" for name, value in variables.items())

    def cut_connections(self):
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if process.name().startswith("sshd"):
                    process.kill()

    @contextmanager
    def outage(self):
        keys = self.folder / "authorized_keys"
        allowed = keys.read_bytes()
        keys.write_bytes(b"")
        self.cut_connections()
        try:
            yield
        finally:
            keys.write_bytes(allowed)


@contextmanager
def running_sshd(folder):
    daemon, keygen = program("sshd", "openssh-server"), program("ssh-keygen", "openssh-client")
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    port, closed_port = free_ports(2)
    for key in ("host_key", "user_key", "other_key"):
        subprocess.run([keygen, "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    shutil.copy(folder / "user_key.pub", folder / "authorized_keys")
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host_key.pub').read_text()}")
    (folder / "banner").write_text("Authorized users only.\n")
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host_key\nAuthorizedKeysFile {folder}/authorized_keys\n"
        f"PidFile none\nBanner {folder}/banner\nStrictModes no\nUsePAM no\nPasswordAuthentication no\n"
        f"KbdInteractiveAuthentication no\nSetEnv HOME={folder}/home HF_HUB_OFFLINE=1\n"
    )
    (folder / "ssh_config").write_text(
        f"Host down\n Port {closed_port}\n"
        "Host behind-jump\n ProxyJump box\n"
        f"Host unknown-key\n UserKnownHostsFile {folder}/no_hosts\n"
        f"Host wrong-key\n IdentityFile {folder}/other_key\n"
        f"Host * !wrong-key\n IdentityFile {folder}/user_key\n"
        f"Host *\n HostName 127.0.0.1\n Port {port}\n User {getpass.getuser()}\n IdentitiesOnly yes\n"
        f" IdentityAgent none\n UserKnownHostsFile {folder}/known_hosts\n StrictHostKeyChecking yes\n"
    )
    process = subprocess.Popen([daemon, "-D", "-f", folder / "sshd_config", "-E", folder / "sshd.log"])
    try:
        eventually(lambda: is_listening(port) or process.poll() is not None)
        assert process.poll() is None, (folder / "sshd.log").read_text()
        server = Sshd(folder, port, process, python38() or os.path.realpath(sys.executable))
        server.reset_home()
        yield server
    finally:
        end_family(process)


@pytest.fixture(scope="session")
def sshd_server(tmp_path_factory):
    with running_sshd(tmp_path_factory.mktemp("sshd")) as server:
        yield server


@pytest.fixture
def sshd(sshd_server, monkeypatch):
    """Import `sshd_server` along with it."""
    sshd_server.reset_home()
    monkeypatch.setenv("RLTUI_SSH", shlex.join(["ssh", "-F", str(sshd_server.config)]))
    yield sshd_server
    close_shared_hosts()
