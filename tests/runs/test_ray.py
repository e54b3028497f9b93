import json
import os
import re
import signal
from pathlib import Path

import pytest

from rltui.findings import InputError
from rltui.runs.listing import find_run, list_runs
from rltui.runs.start import RunOptions
from rltui.runs.stop import stop_run
from rltui.runs.wait import wait_for
from rltui.runs.watch import watch_run, watch_sources
from tests.runs.jobs import is_running, let_go, log_of, record, start, trainer_pid, write
from tests.servers.basics import eventually, free_ports

WAITING_FOR_GPUS = """
import os, ray
from ray.util.placement_group import placement_group

@ray.remote(num_gpus=1, num_cpus=0)
class Worker:
    def pid(self):
        return os.getpid()

ray.init()
worker = Worker.remote()
print("started", ray.get(worker.pid.remote()))
placement_group([{"GPU": 1}] * 8).wait(280)
"""


def on(cluster):
    return RunOptions(ray=cluster.url, force=True)


def test_a_job_gets_its_folder_and_environment_and_its_log_survives_a_killed_supervisor(
    ray_cluster, project, monkeypatch
):
    monkeypatch.setenv("NAMED", "by the script, $HOME")
    monkeypatch.setenv("RAY_ADDRESS", f"http://127.0.0.1:{free_ports(1)[0]}")
    write("scripts/env.sh", "SOURCED=yes")
    script = """
        source "$(dirname "${BASH_SOURCE[0]}")/env.sh"
        echo "$SOURCED, $NAMED, $1"
        seq 15000
        python gated.py
        printf 'bar\\r\\377\\n'
        exit 3
    """
    request = {"args": ("$(a) 'b'",), "variables": {"GATE": str(project / "go")}, "workdir": "."}
    run = start(script, on(ray_cluster), name="scripts/train.sh", **request)
    pid = trainer_pid(run)
    os.kill(record(run, "state.json")["supervisor"][0], signal.SIGKILL)
    assert [listed.state for listed in list_runs()] == ["running"]
    let_go()
    run = wait_for(run)
    assert (run.state, run.exit_code) == ("failed", 3)
    counted = "".join(f"{number}\n" for number in range(1, 15001))
    expected = f"yes, by the script, $HOME, $(a) 'b'\n{counted}started {pid}\nwent on\nbar\n\udcff\n"
    lines = os.fsdecode(Path(run.log).read_bytes()).splitlines(keepends=True)
    assert "".join(line for line in lines if not re.search("Runtime env is|Running entrypoint", line)) == expected


def test_the_monitor_shows_nodes_actors_and_why_a_group_waits_and_stop_ends_the_job(ray_cluster):
    write("driver.py", WAITING_FOR_GPUS)
    run = start("python driver.py\n", on(ray_cluster))
    pid = trainer_pid(run)
    with watch_run(run) as watch:
        job = eventually(lambda: (job := watch.poll().cluster).reason and job.actors and job)
    assert job.reason == "A placement group needs 8 GPU, and the cluster has 2."
    assert sorted(node.gpus for node in job.nodes) == [0, 2]
    assert [(actor.name, actor.state, actor.pid, actor.gpus) for actor in job.actors] == [("Worker", "ALIVE", pid, 1)]
    assert stop_run(run).run.state == "stopped"
    eventually(lambda: not is_running(pid))


def test_a_job_that_the_script_submits_is_adopted_and_anyone_can_tail_it(ray_cluster, project):
    options = f'--address {ray_cluster.url} --no-wait --working-dir . --runtime-env-json "$1"'
    script = f"ray job submit {options} -- python gated.py 4\n"
    run = start(script, args=(json.dumps({"env_vars": {"GATE": str(project / "go")}}),))
    pid = trainer_pid(run)
    assert find_run(run.id).state == "running"
    with watch_sources([f"{ray_cluster.url}/#/jobs/{record(run, 'cluster.json')['id']}"]) as watch:
        eventually(lambda: watch.poll().state == "running" and watch.investigation.snapshot().lines)
        let_go()
        assert eventually(lambda: (seen := watch.poll()).is_final and seen).state == "failed"
        lines = watch.investigation.snapshot().lines
    assert wait_for(run).exit_code == 4
    assert log_of(run).count(f"started {pid}\n") == log_of(run).count("went on\n") == 1
    assert lines == log_of(run).count("\n")


@pytest.mark.parametrize(("token", "expected"), [("wrong", "rejected the token"), (None, "needs a token")])
def test_a_wrong_token_gives_one_clear_line(ray_cluster, monkeypatch, token, expected):
    monkeypatch.delenv("RAY_AUTH_MODE")
    monkeypatch.delenv("RAY_AUTH_TOKEN")
    if token:
        monkeypatch.setenv("RAY_AUTH_TOKEN", token)
    with pytest.raises(
        InputError, match=f"^Ray at {ray_cluster.url} {expected}. Set RAY_AUTH_TOKEN to the cluster's.$"
    ):
        start("python gated.py\n", on(ray_cluster))
    assert list_runs() == []


def test_a_wrong_address_or_job_gives_one_clear_line(ray_cluster):
    with pytest.raises(InputError, match=r"^Can't reach Ray at"):
        watch_sources([], ray=f"127.0.0.1:{free_ports(1)[0]}")
    with pytest.raises(InputError, match="has no job raysubmit_none"):
        watch_sources(["raysubmit_none"], ray=ray_cluster.url)
    with pytest.raises(InputError, match="not a dashboard's address"):
        RunOptions(ray="ray://127.0.0.1:10001")
