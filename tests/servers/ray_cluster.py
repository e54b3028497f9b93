"""Ray clusters. The usual one needs a token, and its second node declares two GPUs, which Ray never checks."""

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

OLD_PYTHON = "RLTUI_TEST_OLD_RAY_PYTHON"
TRIES = 2
# With the loopback settings `ray start` makes only a head, so the nodes come from Ray's own class for test clusters.
CLUSTER = """
import os, signal, sys, time, types, ray
from ray.cluster_utils import Cluster

dashboard, *agents = map(int, sys.argv[1:])
node = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "object_store_memory": 80_000_000}
if hasattr(ray.exceptions, "AuthenticationError"):
    cluster = Cluster(enable_token_auth=os.environ["RAY_AUTH_MODE"] == "token")
else:  # An old Ray looks for its dashboard 200 times, which a busy machine makes too soon.
    ray._private.services.time = types.SimpleNamespace(**{**vars(time), "sleep": lambda pause: time.sleep(pause * 8)})
    cluster = Cluster()
head = {"include_dashboard": True, "dashboard_host": "127.0.0.1", "dashboard_port": dashboard}
cluster.add_node(**node, **head, num_gpus=0, dashboard_agent_listen_port=agents[0], no_monitor=True)
for agent in agents[1:]:
    cluster.add_node(**node, num_gpus=2, dashboard_agent_listen_port=agent)
print("the nodes are up", flush=True)
signal.pause()
"""


@dataclass
class RayCluster:
    port: int
    variables: dict
    """What a client of this cluster needs in its environment."""
    folder: Path
    """Ray's own temporary folder."""

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"


def old_python():
    return os.environ.get(OLD_PYTHON) or pytest.skip(f"{OLD_PYTHON} names no Python with a Ray from before tokens")


def _comes_up(stack, python, folder, variables, ports):
    log = folder / "cluster.log"
    with log.open("wb") as file:
        argv = [python, "-c", CLUSTER, *map(str, ports)]
        environment = {**os.environ, **variables, "RAY_TMPDIR": str(folder)}
        cluster = subprocess.Popen(argv, env=environment, stdout=file, stderr=file)
    stack.callback(end_family, cluster, patience=0)
    eventually(lambda: "the nodes are up" in log.read_text() or cluster.poll() is not None, 280)
    return cluster.poll() is None


@contextmanager
def running_ray(python=sys.executable, *, token=True, nodes=2):
    with ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix="ray-", dir="/tmp"))  # A socket's path must be short.
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        variables = {
            **loopback_environment(folder / "home"),
            "RAY_AUTH_MODE": "token" if token else "disabled",
            **({"RAY_AUTH_TOKEN": secrets.token_hex(16)} if token else {}),
            "PATH": f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}",
            # Ray starts some twenty Pythons, and gives up on them if each has to compile Ray anew.
            "PYTHONDONTWRITEBYTECODE": "",
        }
        # A raylet gives its agent 15 s to start, whatever else the machine is doing.
        for _ in range(TRIES):
            ports = free_ports(1 + nodes)
            if _comes_up(stack, python, folder, variables, ports):
                yield RayCluster(ports[0], variables, folder)
                return
        pytest.fail((folder / "cluster.log").read_text())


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
