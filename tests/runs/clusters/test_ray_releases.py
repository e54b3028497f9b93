"""Clusters that take no token: one of the installed Ray, and one from before Ray had any."""

import sys
from pathlib import Path

import pytest

from rltui.runs.start.starting import RunOptions
from rltui.runs.stop import stop_run
from rltui.runs.watch.targets import watch_run
from tests.runs.jobs import is_running, log_of, start, trainer_pid, write
from tests.servers.basics import eventually
from tests.servers.ray_cluster import old_python, running_ray

DRIVER = """
import os, time, ray

@ray.remote
class Worker:
    def word(self):
        return os.environ["WORD"]

ray.init(runtime_env={"env_vars": {"PYTHONUNBUFFERED": "1"}})
worker = Worker.remote()
print("worker has", ray.get(worker.word.remote()))
print("started", os.getpid())
time.sleep(280)
"""


@pytest.fixture(scope="module", params=["installed", "old"])
def open_server(request):
    with running_ray(old_python() if request.param == "old" else sys.executable, token=False, nodes=1) as cluster:
        yield cluster


@pytest.fixture
def open_cluster(open_server, monkeypatch):
    for name, value in open_server.variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("RAY_AUTH_MODE")
    return open_server


def test_a_job_is_run_watched_and_stopped_though_the_user_has_a_token_for_another_cluster(open_cluster, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", "of-another-cluster")
    write("driver.py", DRIVER)
    run = start("export WORD=$(echo ti | rev)\npython driver.py\n", RunOptions(ray=open_cluster.url))
    pid = trainer_pid(run)
    assert "worker has it\n" in log_of(run)
    with watch_run(run) as watch:
        assert eventually(lambda: watch.poll().cluster.actors)[0].name == "Worker"
    assert stop_run(run).run.state == "stopped"
    assert not is_running(pid)


def test_stop_ends_the_job_that_the_script_submitted(open_cluster):
    assert not Path.home().joinpath(".ray", "auth_token").exists()
    submit = f"ray job submit --address={open_cluster.url} --working-dir . -- python gated.py"
    run = start(f"RAY_AUTH_MODE=disabled {submit}\n")
    pid = trainer_pid(run)
    assert stop_run(run).complete
    assert not is_running(pid)
