"""`stop` ends the job, and leaves the servers that its script merely started."""

import json
import os
import secrets
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest

from rltui.cli import main
from rltui.demo.loopback import loopback_environment
from rltui.runs.history.listing import find_run
from rltui.runs.stop import leftover_lines, stop_run
from rltui.runs.watch.wait import wait_for
from tests.runs.jobs import is_running, let_go, log_of, record, start, trainer_pid, write
from tests.servers.basics import end_family, eventually, free_ports, is_listening, program

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands orphans to the keeper")

SLEEPER = """
import os, sys, time
with open(sys.argv[1] + ".tmp", "w") as file:
    file.write(str(os.getpid()))
os.rename(sys.argv[1] + ".tmp", sys.argv[1])
time.sleep(280)
"""


def pid_in(name):
    return int(eventually(lambda: Path(name).exists() and Path(name).read_text().strip()))


@pytest.fixture
def short_folder():
    """A socket's path must be short."""
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        yield folder


@pytest.fixture
def spared():
    """The pids that a test adds are ended after it."""
    pids = []
    yield pids
    for process in [psutil.Process(pid) for pid in pids if is_running(pid)]:
        for member in [*process.children(recursive=True), process]:
            if is_running(member.pid):
                member.kill()


@pytest.fixture
def tmux(short_folder):
    command = f"{program('tmux', 'tmux')} -f /dev/null -S {short_folder}/tmux"
    write("train.py", SLEEPER)
    yield command
    subprocess.run([*shlex.split(command), "kill-server"], capture_output=True, check=False)


def by_hand(command):
    subprocess.run(command, shell=True, check=True)


def test_a_tmux_that_the_script_started_keeps_the_users_windows_even_with_the_same_trainer(tmux):
    run = start(f"{tmux} new-session -d -s board 'sleep 280'\npython train.py own\n")
    own = pid_in("own")
    by_hand(f"{tmux} new-session -d 'python train.py window'")
    by_hand(f"{tmux} new-session -d 'setsid -f python train.py orphan; sleep 280'")
    others = [pid_in("window"), pid_in("orphan")]
    try:
        report = stop_run(run)
        assert (report.complete, report.run.state, report.run.notes) == (True, "stopped", ())
        assert not is_running(own)
        assert all(map(is_running, others))
        assert "tmux: server" in report.lines[1]
        by_hand(f"{tmux} has-session -t board")
    finally:
        os.kill(others[1], 9)


@pytest.mark.parametrize(
    ("was_there", "commands"),
    [
        (False, "{tmux} new-session -d 'python train.py own; touch went-on'"),
        (True, 'TRAIN="python train.py own"\n{tmux} new-session -d "$TRAIN"'),
        (False, "{tmux} new-session -d 'sh -i'\n{tmux} send-keys 'python train.py own' Enter"),
    ],
)
def test_a_trainer_started_inside_tmux_is_the_job(tmux, was_there, commands):
    if was_there:
        by_hand(f"{tmux} new-session -d 'python train.py earlier'")
    run = start(commands.format(tmux=tmux) + "\n")
    own = pid_in("own")
    eventually(lambda: "script_ended" in record(run, "process.json"))
    server = psutil.Process(int(subprocess.check_output([*shlex.split(tmux), "display", "-p", "#{pid}"])))
    eventually(lambda: psutil.Process(record(run, "process.json")["keeper"][0]).create_time() + 1.5 < time.time())
    by_hand(f"{tmux} new-session -d 'python train.py later'")
    others = [pid_in("later"), server.pid, *([pid_in("earlier")] if was_there else [])]
    assert stop_run(run).complete
    assert not is_running(own)
    assert not Path("went-on").exists()
    assert all(map(is_running, others))


def test_a_run_lasts_as_long_as_its_trainer_in_tmux_and_not_as_the_server(tmux):
    run = start(f"{tmux} new-session -d 'sleep 280'\n{tmux} new-session -d python gated.py\n")
    eventually(lambda: "script_ended" in record(run, "process.json"))
    assert find_run(run.id).is_active
    let_go()
    ended = wait_for(run)
    assert (ended.is_active, ended.exit_code) == (False, None)


def test_a_trainer_started_inside_screen_is_the_job(short_folder, monkeypatch, spared):
    screen = shutil.which("screen") or pytest.skip("screen is not installed")
    monkeypatch.setenv("SCREENDIR", short_folder)
    write("train.py", SLEEPER)
    run = start(f"{screen} -dmS a python train.py own\n{screen} -dmS b sh -c 'echo $$ >shell; sleep 280'\n")
    own, shell = pid_in("own"), pid_in("shell")
    spared.append(psutil.Process(shell).ppid())
    assert stop_run(run).complete
    assert (is_running(own), is_running(shell)) == (False, True)


def test_agents_and_an_ssh_master_with_its_jump_are_left(sshd, short_folder, spared):
    ssh = f"ssh -F {sshd.config} -S {short_folder}/master"
    run = start(f"""
        eval "$(ssh-agent -a {short_folder}/agent)"; echo $SSH_AGENT_PID >agent
        {ssh} -oControlMaster=auto -oControlPersist=280 behind-jump true
        python gated.py
    """)
    trainer_pid(run)
    master = subprocess.run(f"{ssh} -O check behind-jump", shell=True, capture_output=True, text=True, check=True)
    spared += [pid_in("agent"), int(master.stderr.partition("pid=")[2].partition(")")[0])]
    logins = sshd.logins
    assert stop_run(run).complete
    by_hand(f"{ssh} behind-jump true")
    assert sshd.logins == logins
    assert all(map(is_running, spared))


def test_a_run_that_the_script_launched_is_left():
    write("second.sh", "python train.py second\n")
    write("train.py", SLEEPER)
    run = start("python -m rltui run second.sh --detach --force\npython gated.py\n")
    trainer_pid(run)
    assert "it is another run" in stop_run(run).lines[-1]
    assert is_running(pid_in("second"))
    assert find_run("latest").state == "running"


def test_any_server_is_left_for_as_long_as_someone_else_is_connected():
    (port,) = free_ports(1)
    run = start(f"python -m http.server -b 127.0.0.1 {port} &\necho $! >server\npython gated.py\n")
    trainer, server = trainer_pid(run), pid_in("server")
    eventually(lambda: is_listening(port))
    with socket.create_connection(("127.0.0.1", port)) as client:
        ours = client.getsockname()
        eventually(lambda: ours in [one.raddr for one in psutil.Process(server).net_connections()])
        assert "http.server" in stop_run(run).lines[-1]
        assert (is_running(trainer), is_running(server)) == (False, True)
    stop_run(run)
    assert not is_running(server)


RAY_HEAD = """
import ray, sys, time
from ray.cluster_utils import Cluster

cluster = Cluster(shutdown_at_exit=False)
ports = {"dashboard_port": int(sys.argv[1]), "dashboard_agent_listen_port": int(sys.argv[2])}
node = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "object_store_memory": 80_000_000}
cluster.add_node(include_dashboard=True, dashboard_host="127.0.0.1", **node, **ports)
open("address", "w").write(cluster.address)
"""
RAY_USER = """
import os, ray, sys, time
ray.init(address=open("address").read())
if sys.argv[1:]:
    print("connected", flush=True)
    input()
    print(ray.get(ray.remote(lambda: "answered").remote()), flush=True)
else:
    print(os.getpid(), file=open("driver", "w"), flush=True)
    time.sleep(280)
"""


def test_a_ray_cluster_that_the_script_started_is_left_while_it_has_another_job(tmp_path, short_folder):
    write("head.py", RAY_HEAD)
    write("driver.py", RAY_USER)
    variables = {**loopback_environment(tmp_path / "home"), "RAY_TMPDIR": short_folder, "PYTHONDONTWRITEBYTECODE": ""}
    token = secrets.token_hex(16)
    variables.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=token)
    dashboard, agent = free_ports(2)
    run = start(f"python head.py {dashboard} {agent}\npython driver.py\n", variables=variables)
    driver = pid_in("driver")
    family = psutil.Process(record(run, "process.json")["keeper"][0]).children(recursive=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "driver.py", "asks"], env={**os.environ, **variables}, **pipes) as other:
        try:
            assert any(line.startswith("connected") for line in other.stdout)
            report = stop_run(run)
            assert (report.complete, is_running(driver)) == (True, False)
            assert "its Ray cluster has other jobs" in report.lines[-1]
            assert "answered" in other.communicate("\n")[0]
        finally:
            end_family(other)
    write("train.py", SLEEPER)
    here = shlex.quote(os.getcwd())
    job = {"entrypoint": f"cd {here}; setsid -f python train.py strayed; python train.py submitted"}
    with closing(HTTPConnection("127.0.0.1", dashboard, timeout=200)) as jobs:
        jobs.request("POST", "/api/jobs/", json.dumps(job), {"Authorization": f"Bearer {token}"})
        assert jobs.getresponse().status == 200
    submitted = [pid_in("submitted"), pid_in("strayed")]
    assert "its Ray cluster has other jobs" in stop_run(run).lines[-1]
    assert all(map(is_running, submitted))
    os.kill(submitted[0], 9)
    eventually(lambda: "gcs_server" in "".join(leftover_lines(run)[:1]))
    stop_run(run, grace_seconds=2)
    assert not [process for process in family if is_running(process.pid)]


SAVER = """
import multiprocessing, os, signal, sys, time

def hold_state(pipe):
    pipe.send(pipe.recv())

def save(*_):
    time.sleep(0.3)
    ours.send("saved")
    print(ours.recv(), flush=True)
    sys.exit()

ours, theirs = multiprocessing.Pipe()
multiprocessing.get_context("fork").Process(target=hold_state, args=(theirs,)).start()
signal.signal(signal.SIGTERM, save)
print("started", os.getpid())
time.sleep(280)
"""


def test_a_job_keeps_its_workers_and_its_tee_while_it_saves(capsys):
    write("saver.py", SAVER)
    run = start("python saver.py | tee out.log\n")
    trainer_pid(run)
    assert main(["stop", run.id, "--grace", "60"]) == 0
    assert "SIGKILL" not in capsys.readouterr().out
    assert log_of(run).endswith("saved\n")


@pytest.mark.parametrize("grace", ["-1", "nan", "inf", "5m"])
def test_a_grace_that_is_no_number_of_seconds_is_refused(grace, capsys):
    assert main(["stop", "latest", f"--grace={grace}"]) == 2
    assert "number of seconds" in capsys.readouterr().err


@pytest.mark.parametrize(("answer", "survives"), [("n", True), ("y", False)])
def test_leftovers_are_named_and_asked_about_before_anything_is_signalled(answer, survives):
    let_go()
    run = wait_for(start("sleep 280 &\necho $! >left\npython gated.py\n"))
    ours, theirs = os.openpty()
    argv, environment = [sys.executable, "-m", "rltui", "stop", run.id], {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(argv, stdin=theirs, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(ours, 1024)
        was_running = is_running(pid_in("left"))
        os.write(ours, f"{answer}\n".encode())
    os.close(ours)
    assert f"sleep (pid {pid_in('left')})" in shown.decode()
    assert (was_running, is_running(pid_in("left"))) == (True, survives)
