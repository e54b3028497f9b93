import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from rltui.agent.machine import processes
from rltui.demo.loopback import loopback_environment
from rltui.runs.history.listing import find_run
from rltui.runs.stop import stop_run
from rltui.runs.watch.wait import wait_for
from tests.runs.jobs import is_running, let_go, log_of, record, start, trainer_pid, write
from tests.servers.basics import eventually

ESCAPE = """
import os, signal, sys
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        with open("escaped.tmp", "w") as file:
            file.write(str(os.getpid()))
        os.rename("escaped.tmp", "escaped")
        os.execve("/bin/sleep", ["sleep", "280"], {} if sys.argv[1] == "bare" else os.environ)
"""

RAY_DRIVER = """
import os, ray, time

@ray.remote
class Worker:
    def leave_session(self):
        if os.getpgid(0) != os.getpid():
            os.setsid()
        return os.getpid()

ray.init(address="local", num_cpus=1, object_store_memory=80_000_000, include_dashboard=False)
worker = Worker.remote()
print("started", ray.get(worker.leave_session.remote()))
time.sleep(280)
"""


def kill_and_wait(pid):
    os.kill(pid, 9)
    eventually(lambda: not is_running(pid))


def start_escaping(environment):
    write("escape.py", ESCAPE)
    run = start(f"python escape.py {environment}\npython gated.py\n")
    eventually(Path("escaped").exists)
    return run, [trainer_pid(run), int(Path("escaped").read_text())]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands orphans to the keeper")
def test_stop_ends_what_escaped_its_session_and_parent_and_spares_another_run():
    run, pids = start_escaping("bare")
    other = start("python gated.py\n")
    spared = trainer_pid(other)
    report = stop_run(run, grace_seconds=2)
    assert (report.complete, report.run.state, report.run.root_cause) == (True, "stopped", None)
    assert report.lines == ("Ended 3 processes, 1 of them by SIGKILL.",)
    assert not any(map(is_running, pids))
    assert is_running(spared)


def test_stop_finds_them_without_keeper_or_supervisor():
    run, pids = start_escaping("inherited")
    kill_and_wait(record(run, "state.json")["supervisor"][0])
    kill_and_wait(record(run, "process.json")["keeper"][0])
    assert find_run(run.id).state == "running"
    assert stop_run(run, grace_seconds=0).run.state == "stopped"
    assert not any(map(is_running, pids))


def test_a_job_gets_time_to_clean_up():
    run = start("trap 'sleep 0.5; echo saved; exit' TERM\npython gated.py\n")
    trainer_pid(run)
    assert "SIGKILL" not in stop_run(run).lines[0]
    assert log_of(run).endswith("saved\n")


def test_what_a_finished_run_left_behind_is_reported_and_can_be_ended():
    let_go()
    run = wait_for(start("sleep 280 &\npython gated.py\n"))
    assert run.state == "finished"
    assert "left 1 process running" in run.notes[0]
    report = stop_run(run)
    assert (report.lines, report.run.state, report.run.notes) == (("Ended 1 process.",), "finished", ())


def test_a_reused_pid_is_never_signalled():
    let_go()
    run = wait_for(start("python gated.py\n"))
    with subprocess.Popen(["sleep", "280"], start_new_session=True) as stranger:
        try:
            started = record(run, "process.json")
            reused = {name: [stranger.pid, started[name][1]] for name in ("keeper", "job")}
            Path(run.folder, "process.json").write_text(json.dumps({**started, **reused}))
            assert "nothing left running" in stop_run(run).lines[0]
            processes.send_signal(processes.look_up(stranger.pid)._replace(born=started["job"][1]), 9)
            with pytest.raises(subprocess.TimeoutExpired):
                stranger.wait(0.2)
        finally:
            stranger.kill()


def test_stop_ends_the_ray_that_a_job_started_workers_and_all(tmp_path):
    write("driver.py", RAY_DRIVER)
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        variables = {**loopback_environment(tmp_path / "home"), "RAY_TMPDIR": short, "PYTHONDONTWRITEBYTECODE": ""}
        run = start("python driver.py\n", variables=variables)
        worker = trainer_pid(run)
        family = psutil.Process(record(run, "process.json")["keeper"][0]).children(recursive=True)
        assert worker in [process.pid for process in family]
        assert stop_run(run, grace_seconds=2).complete
    assert not [process for process in family if is_running(process.pid)]
