"""A one-node Slurm. Jobs in the partition `urgent` pre-empt those in `main`."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.servers.basics import end_family, eventually, free_ports, is_listening, program

CONFIG = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
SlurmUser=root
AuthInfo=socket={folder}/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
KillWait=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=ALL Default=YES State=UP PriorityTier=1
PartitionName=urgent Nodes=ALL State=UP PriorityTier=2 PreemptMode=OFF
"""
ACCOUNTING = """\
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort={port}
AccountingStoragePass={folder}/munge.sock
"""
ACCOUNTING_DAEMON = """\
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort={port}
SlurmUser=root
AuthInfo=socket={folder}/munge.sock
CommunicationParameters=NoInAddrAny
PidFile={folder}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort={database_port}
"""


@dataclass
class Slurm:
    config: Path

    @property
    def environment(self):
        return {**os.environ, "SLURM_CONF": str(self.config)}

    def ask(self, *argv):
        return subprocess.run(argv, env=self.environment, capture_output=True, text=True, check=False).stdout.strip()

    def cancel_all(self):
        if jobs := self.ask("squeue", "-h", "-o", "%A").split():
            self.ask("scancel", *jobs)
            eventually(lambda: not self.ask("squeue", "-h"))


def _start_accounting(folder, start):
    daemon, database = program("slurmdbd", "slurmdbd"), program("mariadbd", "mariadb-server")
    port, database_port = free_ports(2)
    options = ["--no-defaults", f"--datadir={folder / 'database'}", "--user=root", "--innodb-log-file-size=8M"]
    subprocess.run(["mariadb-install-db", *options, "--skip-test-db"], capture_output=True, check=True)
    listen = [f"--socket={folder / 'database.sock'}", "--bind-address=127.0.0.1", f"--port={database_port}"]
    start(database, *options, *listen, "--skip-grant-tables", "--skip-networking=0")
    eventually(lambda: is_listening(database_port))
    with (folder / "slurm.conf").open("a") as config:
        config.write(ACCOUNTING.format(folder=folder, port=port))
    (folder / "slurmdbd.conf").write_text(
        ACCOUNTING_DAEMON.format(folder=folder, port=port, database_port=database_port)
    )
    (folder / "slurmdbd.conf").chmod(0o600)
    start(daemon, "-D")
    eventually(lambda: is_listening(port))


@contextmanager
def running_slurm(more_config="", *, accounting=False):
    munged, controller, node = (program(*pair) for pair in (("munged", "munge"), ["slurmctld"] * 2, ["slurmd"] * 2))
    program("sbatch", "slurm-client")
    if os.getuid() != 0:
        pytest.skip("slurmd needs root")
    with ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix="slurm-"))  # A socket's path must be short.
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        slurm = Slurm(folder / "slurm.conf")

        def start(*argv):
            with (folder / f"{Path(argv[0]).name}.log").open("wb") as log:
                stack.callback(end_family, subprocess.Popen(argv, env=slurm.environment, stdout=log, stderr=log))

        for name in ("state", "spool"):
            (folder / name).mkdir()
        ports = dict(zip(("controller_port", "node_port"), free_ports(2), strict=True))
        slurm.config.write_text(CONFIG.format(folder=folder, **ports) + more_config)
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "key").write_bytes(secrets.token_bytes(128))
        (folder / "key").chmod(0o600)
        places = {"socket": "munge.sock", "key-file": "key", "pid-file": "munged.pid", "seed-file": "seed"}
        start(munged, "-F", "-f", *(f"--{option}={folder / name}" for option, name in places.items()))
        eventually((folder / "munge.sock").exists)
        if accounting:
            _start_accounting(folder, start)
        start(controller, "-D")
        start(node, "-D", "-N", "localhost")
        eventually(lambda: slurm.ask("sinfo", "-h", "-p", "main", "-o", "%t") == "idle")
        stack.callback(slurm.cancel_all)
        yield slurm


@pytest.fixture(scope="session")
def slurm_server():
    with running_slurm() as server:
        yield server


@pytest.fixture
def slurm(slurm_server, monkeypatch):
    """Import `slurm_server` along with it."""
    monkeypatch.setenv("SLURM_CONF", str(slurm_server.config))
    yield slurm_server
    slurm_server.cancel_all()
