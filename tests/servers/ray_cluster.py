"""A Ray cluster of two nodes that needs a token. The second node declares two GPUs, which Ray never checks."""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from rltui.demo.loopback import loopback_environment
from tests.servers.basics import end_family, eventually, free_ports

PROGRAMS = Path(sys.executable).parent
TRIES = 3
NODE_PORTS = (
    "dashboard-agent-listen-port",
    "dashboard-agent-grpc-port",
    "metrics-export-port",
    "runtime-env-agent-port",
)


@dataclass
class RayCluster:
    port: int
    variables: dict
    """What a client of this cluster needs in its environment."""

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def command(self, *argv):
        environment = {**os.environ, **self.variables, "RAY_ADDRESS": self.url}
        return subprocess.run([PROGRAMS / "ray", *argv], env=environment, capture_output=True, text=True, check=True)


def _comes_up(stack, argv, environment, log):
    with log.open("wb") as file:
        node = subprocess.Popen(argv, env=environment, stdout=file, stderr=file, start_new_session=True)
    stack.callback(end_family, node, patience=0)
    eventually(lambda: "will now block" in log.read_text() or node.poll() is not None, 240)
    return node.poll() is None


@contextmanager
def running_ray():
    if not (PROGRAMS / "ray").exists():
        pytest.skip("the ray command is not installed beside this Python")
    with ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix="ray-", dir="/tmp"))  # A socket's path must be short.
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        gcs, dashboard, client, *spare = free_ports(3 + 2 * len(NODE_PORTS))
        variables = {
            **loopback_environment(folder / "home"),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(16),
            "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
            # Ray starts some twenty Pythons, and gives up on them if each has to compile Ray anew.
            "PYTHONDONTWRITEBYTECODE": "",
        }
        warm_up = "import ray.dashboard.agent, ray.dashboard.head, ray.dashboard.modules.reporter.reporter_agent"
        subprocess.run([sys.executable, "-c", warm_up], env={**os.environ, **variables}, check=False)

        def start_node(name, *options):
            argv = [PROGRAMS / "ray", "start", "--block", "--node-ip-address=127.0.0.1", "--num-cpus=1", *options]
            argv += ["--object-store-memory=80000000", "--min-worker-port=0", "--max-worker-port=0"]
            argv += [f"--{option}={spare.pop()}" for option in NODE_PORTS]
            environment = {**os.environ, **variables, "PYTHONUNBUFFERED": "1"}
            # A raylet gives its agent 15 s to start, whatever else the machine is doing.
            if not any(_comes_up(stack, argv, environment, folder / name) for _ in range(TRIES)):
                pytest.fail((folder / name).read_text())

        head = [f"--port={gcs}", f"--dashboard-port={dashboard}", f"--ray-client-server-port={client}"]
        start_node("head.log", "--head", "--dashboard-host=127.0.0.1", f"--temp-dir={folder}", "--num-gpus=0", *head)
        start_node("worker.log", f"--address=127.0.0.1:{gcs}", "--num-gpus=2")
        yield RayCluster(dashboard, variables)


@pytest.fixture(scope="module")
def ray_server():
    with running_ray() as cluster:
        yield cluster


@pytest.fixture
def ray_cluster(ray_server, monkeypatch):
    """Import `ray_server` along with it."""
    for name, value in ray_server.variables.items():
        monkeypatch.setenv(name, value)
    return ray_server
