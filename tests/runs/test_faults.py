"""Whatever happens to rltui, the job goes on and its log stays whole."""

import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from rltui.findings import InputError
from rltui.runs.history.listing import find_run, list_runs
from rltui.runs.watch.targets import watch_run
from rltui.runs.watch.wait import wait_for
from tests.runs.jobs import GATED, is_running, let_go, log_of, record, start, trainer_pid, write
from tests.servers.basics import eventually

APP = """
from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from rltui.runs.start.starting import RunOptions, start_run
from rltui.runs.watch.wait import wait_for
wait_for(start_run(Workbench(PlanRequest("train.sh")), RunOptions(force=True)))
"""


def kill_supervisor(run):
    pid = record(run, "state.json")["supervisor"][0]
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not is_running(pid))


@pytest.mark.parametrize("fault", ["kill -9", "hang-up"])
def test_the_job_outlives_the_app(fault):
    write("train.sh", "python gated.py 6\n")
    write("gated.py", GATED)
    app, terminal = pty.fork()
    if app == 0:
        os.execv(sys.executable, [sys.executable, "-c", APP])
    (run,) = eventually(lambda: [run for run in list_runs() if run.state == "running"])
    pid = trainer_pid(run)
    if fault == "kill -9":
        os.killpg(app, signal.SIGKILL)
    os.close(terminal)
    assert os.WIFSIGNALED(os.waitpid(app, 0)[1])
    assert is_running(pid)
    let_go()
    assert wait_for(run).exit_code == 6
    assert log_of(run) == f"started {pid}\nwent on\n"


def test_two_monitors_each_see_everything():
    run = start("python gated.py\nseq 5000\n")
    with watch_run(run) as first, watch_run(run) as second:
        assert first.poll().state == second.poll().state == "running"
        let_go()
        eventually(lambda: first.poll().is_final and second.poll().is_final)
        assert first.investigation.snapshot().lines == second.investigation.snapshot().lines == 5002


def test_the_exit_code_and_redirected_output_survive_a_killed_supervisor():
    run = start("python gated.py 5 > out.log\n")
    pid = trainer_pid(run)
    kill_supervisor(run)
    assert find_run(run.id).state == "running"
    kill_supervisor(run)
    let_go()
    eventually(lambda: Path(run.folder, "exit.json").read_text().strip())
    (run,) = list_runs()
    assert (run.state, run.exit_code) == ("failed", 5)
    assert log_of(run) == f"started {pid}\nwent on\n"


def test_an_exit_that_nobody_saw_is_unknown_not_finished():
    run = start("python gated.py\n")
    trainer_pid(run)
    os.kill(record(run, "process.json")["keeper"][0], signal.SIGKILL)
    let_go()
    run = wait_for(run)
    assert (run.state, run.exit_code, run.notes) == ("unknown", None, ("Its exit code was not recorded.",))


@pytest.mark.parametrize(
    ("name", "state"),
    [
        ("run.json", "failed"),
        ("plan.json", "failed"),
        ("state.json", "failed"),
        ("process.json", "failed"),
        ("exit.json", "failed"),
        ("*.json", "unknown"),
    ],
)
def test_runs_opens_with_a_half_written_record(name, state):
    let_go()
    run = wait_for(start("python gated.py 2\n"))
    for path in [*Path(run.folder).glob(name), *Path(run.folder).parents[1].glob("notes/*")]:
        path.write_bytes(path.read_bytes()[:20])
    assert [(listed.id, listed.state) for listed in list_runs()] == [(run.id, state)]


@pytest.fixture
def small_disk(tmp_path, monkeypatch):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    monkeypatch.setenv("XDG_STATE_HOME", str(disk))
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_on_a_full_disk_the_job_goes_on_and_runs_tells_the_truth(small_disk):
    run = start("python gated.py 9\n")
    pid = trainer_pid(run)
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(bytes(2**21))
    with pytest.raises(InputError, match=r"No space left on device\. Nothing was started"):
        start("python gated.py\n")
    assert is_running(pid)
    assert [listed.state for listed in list_runs()] == ["running"]
    let_go()
    assert wait_for(run).exit_code == 9
    assert [(listed.state, listed.exit_code) for listed in list_runs()] == [("failed", 9)]
