import json
import os
import re
import signal
import sys
from pathlib import Path

import pytest

from rltui.agent.cluster import ray_link
from rltui.findings import InputError
from rltui.runs.history.listing import find_run, list_runs
from rltui.runs.start.starting import RunOptions
from rltui.runs.stop import stop_run
from rltui.runs.watch.targets import watch_run, watch_sources
from rltui.runs.watch.wait import wait_for
from tests.runs.jobs import is_running, let_go, log_of, record, start, trainer_pid, write
from tests.servers.basics import eventually, free_ports
from tests.servers.ray_cluster import old_python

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


def test_a_wrong_address_is_unreachable_without_a_token_too(ray_cluster, monkeypatch):
    monkeypatch.delenv("RAY_AUTH_MODE")
    monkeypatch.delenv("RAY_AUTH_TOKEN")
    with pytest.raises(InputError, match=r"^Can't reach Ray at"):
        start("true\n", RunOptions(ray=f"127.0.0.1:{free_ports(1)[0]}"))


def test_the_scripts_exports_reach_the_workers_of_a_trainer_with_its_own_runtime_env(ray_cluster):
    driver = """
        import json, os, ray
        ray.init(runtime_env={"env_vars": {"NCCL_DEBUG": "WARN", "PYTHONUNBUFFERED": "1"}})
        print("worker", json.dumps(ray.get(ray.remote(num_gpus=1)(lambda: dict(os.environ)).remote())))
    """
    write("driver.py", driver)
    write("inner.sh", 'export PYTHONPATH=/mine INNER="$(echo inner | rev)"\nBEFORE=$(echo it | rev) python driver.py\n')
    script = """
        set -eux
        export KNOWN=expandable_segments:True LIST="${LIST:+$LIST,}one" VLLM_HOST_IP=127.0.0.1
        export WORKED_OUT="$(python -c 'print(6 * 7)')" HERE="$PWD"
        if python -c 'exit(1)'; then export NOT_TAKEN=1; fi
        bash inner.sh
    """
    run = wait_for(start(script, on(ray_cluster), variables={"NCCL_DEBUG": "INFO"}))
    assert run.state == "finished", log_of(run)
    worker = json.loads(log_of(run).partition("\nworker ")[2].partition("\n")[0])
    expected = {
        "KNOWN": "expandable_segments:True",
        "LIST": "one",
        "WORKED_OUT": "42",
        "INNER": "renni",
        "BEFORE": "ti",
    }
    assert worker.items() >= {**expected, "NCCL_DEBUG": "WARN"}.items()
    assert worker["HERE"].startswith(str(ray_cluster.folder))
    assert "/mine" in worker["PYTHONPATH"].split(":")
    assert not worker.keys() & {"NOT_TAKEN", "VLLM_HOST_IP", "RLTUI_START", "BASH_ENV"}
    assert "RLTUI" not in log_of(run).partition("+ export KNOWN")[2].partition("\nworker ")[0]


def test_a_trainer_that_passes_its_whole_environment_starts_from_another_host(ray_cluster, sshd, project):
    sshd.export(RAY_AUTH_TOKEN=ray_cluster.variables["RAY_AUTH_TOKEN"])
    driver = """
        import os, ray
        ray.init(address="auto", runtime_env={"env_vars": dict(os.environ)})
        print("worker has", ray.get(ray.remote(lambda: os.environ["WORD"]).remote()))
    """
    write("driver.py", driver)
    request = {"host": "box", "workdir": str(project), "python": sys.executable}
    run = wait_for(start("export WORD=$(echo ti | rev)\npython driver.py\n", on(ray_cluster), **request))
    assert (run.state, "worker has it\n" in log_of(run)) == ("finished", True)


def test_only_what_the_launch_uses_is_sent_and_no_secret_is_left(ray_cluster, monkeypatch):
    secrets = {"USED_KEY": "used-0123456789", "OLD_KEY": "commented-0123456789", "PLAIN": "plain-0123456789"}
    for name, value in secrets.items():
        monkeypatch.setenv(name, value)
    files = {".gitignore": "local/\n*.log", "local/used [1].txt": "", "local/other.txt": "", "old.log": "", "kept": ""}
    for name, text in {**files, ".env": "FROM_FILE=file-0123456789", "sub/prod.env": "A=1"}.items():
        write(name, text)
    script = """
        # $OLD_KEY and sub/prod.env are no longer needed
        source .env
        cat 'local/used [1].txt'
        echo "has ${#USED_KEY} ${#PLAIN} ${#FROM_FILE} $(env | grep -c '^OLD_K')"
        find . ! -type d | LC_ALL=C sort | tr '\\n' ' '
    """
    run = wait_for(start(script, on(ray_cluster)))
    listing = "./.env ./.gitignore ./gated.py ./kept ./local/used [1].txt ./train.sh "
    assert log_of(run).endswith(f"has 15 16 15 0\n{listing}")
    assert run.notes == (
        "Sent to Ray: PLAIN, USED_KEY (from your environment); .env (until the job ends); local/used [1].txt (though "
        "ignored). Not sent: sub/prod.env (not sourced, and may hold secrets).",
    )
    assert not list(ray_cluster.folder.rglob("*.env"))
    values = (secrets["USED_KEY"], secrets["OLD_KEY"], ray_cluster.variables["RAY_AUTH_TOKEN"])
    stored = {path.name: path.read_bytes() for path in Path(run.folder).rglob("*") if path.is_file()}
    assert [(name, value) for name, data in stored.items() for value in values if value.encode() in data] == []


def test_an_ignored_file_that_the_job_missed_is_named(ray_cluster):
    for name, text in {".gitignore": "*.txt", "words.txt": "", "other.txt": "", "load.py": "open('words.txt')"}.items():
        write(name, text)
    run = wait_for(start("python3 load.py\n", on(ray_cluster)))
    assert run.state == "failed"
    assert [note for note in run.notes if note.startswith("It missed words.txt, which .gitignore")]


def test_stop_ends_a_job_whose_token_and_id_only_the_script_knew(ray_cluster, monkeypatch):
    write("token", ray_cluster.variables["RAY_AUTH_TOKEN"][::-1])
    monkeypatch.delenv("RAY_AUTH_TOKEN")
    script = f"""
        export RAY_AUTH_TOKEN=$(rev token) RAY_ADDRESS={ray_cluster.url}
        JOB=$(ray job submit --no-wait --working-dir . -- python gated.py | grep -o 'raysubmit_[[:alnum:]]*' | tail -1)
        ray job logs --follow "$JOB"
    """
    run = start(script)
    pid = trainer_pid(run)
    assert stop_run(run).complete
    assert not is_running(pid)


def test_stop_ends_a_sweeps_job_however_late_in_the_log_and_starts_no_other(ray_cluster):
    submit = f"ray job submit --address {ray_cluster.url} --working-dir . -- python gated.py"
    run = start(f"seq 800000\n{submit}\necho next\n{submit}\n")
    pid = trainer_pid(run)
    assert stop_run(run).complete
    assert not is_running(pid)
    assert log_of(run).count("submitted successfully") == 1


def test_stop_ends_a_job_that_outlived_the_script_that_waited_for_it(ray_cluster):
    run = start(f"echo $$ >pid\nexec ray job submit --address {ray_cluster.url} --working-dir . -- python gated.py\n")
    pid = trainer_pid(run)
    os.kill(int(Path("pid").read_text()), signal.SIGKILL)
    assert stop_run(wait_for(run)).lines[0].startswith("Cancelled Ray job")
    assert not is_running(pid)


def test_a_client_from_before_tokens_works_with_a_cluster_that_needs_one(ray_cluster, monkeypatch):
    python = old_python()
    monkeypatch.setattr(ray_link, "_python_with_ray", lambda _: python)
    write("driver.py", WAITING_FOR_GPUS)
    run = start("python driver.py\n", on(ray_cluster))
    pid = trainer_pid(run)
    with watch_sources([ray_cluster.url]) as watch:
        job = eventually(lambda: (job := watch.poll().cluster).actors and watch.investigation.snapshot().lines and job)
    assert (len(job.nodes), job.actors[0].pid) == (2, pid)
    assert stop_run(run).run.state == "stopped"
