"""Whatever dies, and whenever, every account of a run is the same, and is right or says that it doesn't know."""

import json
import os
import random
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from rltui.agent.machine.processes import process_table
from rltui.cli import main
from rltui.runs.history.listing import find_run, list_runs
from rltui.runs.script.exit_hiding import may_hide_failure
from rltui.runs.start.starting import RunOptions
from rltui.runs.watch.targets import watch_run
from rltui.runs.watch.wait import wait_for
from rltui.store.settings import change_settings
from rltui.ui.drawing.runs import run_row
from rltui.ui.monitor.banner import title_line
from tests.diagnosis.endings import ANSWER, END, STEPS, TIMEOUT
from tests.runs.jobs import is_running, let_go, record, start, trainer_pid, write
from tests.runs.test_faults import kill_supervisor, small_disk  # noqa: F401
from tests.servers.basics import eventually

RETRY = RunOptions(force=True, retries=1)


@pytest.fixture(autouse=True)
def notified(project):
    change_settings(notify_command="echo $RLTUI_EVENT >> notified")
    path = write("notified", "")
    return lambda: path.read_text().split()


def printed(capsys, *arguments):
    main(arguments)
    return " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("script", "state"),
    [
        ("cat output\n", "finished"),
        ("python - 2>&1 <<'EOF' | tee log\nprint('step:1 - a:1')\nint('x')\nEOF\n", "failed"),
        ("""python -c 'print("step:1 - a:1"); int("x")' 2>&1 | tee log\necho done\n""", "failed"),
    ],
    ids=["a model's traceback", "a here-document", "python -c"],
)
def test_every_account_of_a_run_is_the_same(script, state, notified, capsys):
    write("output", STEPS + ANSWER + END)
    run = wait_for(start(script, RETRY))
    logs = [run.id, run.log]
    tailed = [json.loads(printed(capsys, "tail", log, "--json"))["state"] for log in logs]
    assert {run.state, list_runs()[0].state, *tailed, *eventually(notified)} == {state}
    for command in (("runs", "--plain"), ("tail", run.id, "--plain")):
        assert ("Not retried: the fault is not one that passes" in printed(capsys, *command)) == (state == "failed")


def test_a_dead_supervisors_retry_and_notification_are_accounted_for(notified):
    write("error", TIMEOUT)
    run = start("python gated.py\ncat error\nexit 1\n", RETRY)
    trainer_pid(run)
    kill_supervisor(run)
    assert "It won't be retried" in find_run(run.id).notes[0]
    kill_supervisor(run)
    let_go()
    eventually(lambda: Path(run.folder, "exit.json").read_text().strip())
    retry, notification = find_run(run.id).notes
    assert retry.startswith("Not retried: its supervisor was killed")
    assert "`failed` notification was sent late" in notification
    assert eventually(notified) == ["failed"]


def test_a_notification_that_died_with_the_supervisor_is_named():
    change_settings(notify_command="kill -9 $PPID")
    run = wait_for(start("true\n"))
    eventually(lambda: not is_running(record(run, "state.json")["supervisor"][0]))
    assert find_run(run.id).notes == (
        "Its supervisor was killed while sending the `finished` notification, which may be lost.",
    )


def test_a_notification_command_that_fails_is_named():
    change_settings(notify_command="exit 7")
    run = wait_for(start("true\n"))
    (note,) = eventually(lambda: find_run(run.id).notes)
    assert note == "The `finished` notification may be lost: notify_command exited with code 7."


def test_a_stalled_run_says_for_how_long_and_has_no_eta(notified, capsys):
    write("output", "Total training steps: 50\nstep:1 - timing_s/step:30\n")
    run = start("cat output\npython gated.py\n")
    trainer_pid(run)
    kill_supervisor(run)
    written = os.path.getmtime(run.log) - 2 * 3600 - 90
    os.utime(run.log, (written, written))
    run = eventually(lambda: (found := find_run(run.id)).stalled_seconds and found)
    assert (run.state, run.steps, eventually(notified)) == ("running", 1, ["stalled"])
    with watch_run(run) as watch:
        seen, snapshot = watch.finish(), watch.investigation.snapshot()
    shown = [title_line("", snapshot, seen, 80).plain, run_row(run, 80).plain, printed(capsys, "runs", "--plain")]
    assert all("stalled for 2 h 1 m" in text and "ETA" not in text for text in shown)
    tailed = json.loads(printed(capsys, "tail", run.id, "--json"))
    assert (tailed["state"], tailed["eta_seconds"], tailed["stalled_seconds"] > 7200) == ("running", None, True)
    with open(run.log, "a") as log:
        log.write("step:2 - timing_s/step:30\n")
    eventually(lambda: find_run(run.id).stalled_seconds is None)


@pytest.mark.parametrize("script", ["exec head -c 2000000 /dev/zero\n", "python gated.py\nseq 900000\n"])
def test_a_log_that_fills_the_disk_is_named_as_the_cause(small_disk, script, notified):  # noqa: F811
    run = start(script, RETRY)
    let_go()
    run = wait_for(run)
    assert (run.state, run.root_cause.id, eventually(notified)) == ("failed", "state-disk-full", ["failed"])
    assert str(small_disk) in run.root_cause.cause
    assert run.notes[0].startswith("Not retried")


STAGED = """
import os, sys, time
print("Total training steps: 4")
for step in range(1, 5):
    print(f"step:{step} - a:1")
    open(f"reached-{step}", "w").write(str(os.getpid()))
    while not os.path.exists(f"go-{step - 1}"):
        time.sleep(0.01)
    if step == 2 and sys.argv[1] == "crash":
        raise KeyError("reward")
open("completed", "w")
"""


def pid_of(victim, run):
    if victim == "trainer":
        return int(eventually(Path("reached-1").read_text))
    if victim in ("script", "keeper"):
        return record(run, "process.json")["job" if victim == "script" else victim][0]
    supervisor = record(run, "state.json")["supervisor"][0]
    judges = (process.pid for process in process_table().values() if process.parent == supervisor)
    return supervisor if victim == "supervisor" else next(judges, None)


@pytest.mark.parametrize("seed", range(int(os.environ.get("RLTUI_KILL_SEEDS", "6"))))
def test_whatever_is_killed_the_verdict_is_right_or_unknown(seed, notified):
    chance = random.Random(seed)
    fate, pipe = chance.choice(["crash", "finish"]), chance.choice(["", " 2>&1 | tee out"])
    victims = chance.sample(["trainer", "script", "keeper", "supervisor", "judge"], k=chance.randint(1, 3))
    moments = {victim: chance.randint(0, 2) for victim in victims}
    write("staged.py", STAGED)
    run = start(f"python staged.py {fate}{pipe}\n")
    eventually(Path("reached-1").exists)
    trainer = pid_of("trainer", run)
    for moment in range(4):
        for victim in victims:
            if moments[victim] == moment and (pid := pid_of(victim, run)) and is_running(pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        Path(f"go-{moment}").touch()
        if moment == 0:
            eventually(lambda: Path("reached-2").exists() or not is_running(trainer))
    eventually(lambda: not is_running(trainer))
    wait_for(run)
    run = find_run(run.id)
    reached_the_end = "step:4" in Path(run.log).read_text()
    allowed = {"finished"} if reached_the_end else {"failed", "unknown"}
    if {"trainer", "script"} & {*victims}:
        allowed.add("failed")
    elif fate == "crash":
        allowed = {"failed"}
    assert run.state in allowed
    told = eventually(lambda: notified() or [note for note in find_run(run.id).notes if "may be lost" in note])
    assert told == [run.state.replace("unknown", "ended")] or "may be lost" in told[0]


@pytest.mark.parametrize(
    ("code", "hides"),
    [
        ("cd x\npython a.py \\\n  b=1 2>&1\n", False),
        ("set -euxo pipefail\npython a.py | tee log\necho done\n", False),
        ("set -e\npython a.py | tee log\n", True),
        ("python a.py\necho done\n", True),
        ("set -e\nsbatch job.slurm\n", True),
        ("set -e\npython a.py || true\n", True),
        ("set -e\npython a.py &\nwait\n", True),
    ],
)
def test_which_scripts_can_exit_with_0_after_a_crash(code, hides):
    assert may_hide_failure(code) == hides
