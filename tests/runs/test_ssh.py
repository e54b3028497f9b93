import os
from pathlib import Path

import psutil
import pytest

from rltui.findings import InputError
from rltui.hosts.ssh import close_shared_hosts
from rltui.runs.history.listing import list_runs
from rltui.runs.relaunch.relaunching import relaunch, reopen
from rltui.runs.start.starting import RunOptions
from rltui.runs.stop import stop_run
from rltui.runs.watch.targets import watch_run, watch_sources
from rltui.runs.watch.wait import wait_for
from rltui.store.settings import change_settings
from tests.runs.jobs import GATED, VERL, is_running, log_of, start, start_verl, trainer_pid, write
from tests.servers.basics import eventually


@pytest.fixture
def checkout(sshd, tmp_path):
    """The user's folder on the remote."""
    (sshd.home / "bin/python").symlink_to("python3")
    folder = tmp_path / '-remote "checkout" $(x)'
    write(folder / "gated.py", GATED)
    yield folder
    for run in list_runs():
        if run.is_active:
            stop_run(run, grace_seconds=0)


def shown_lines(watch):
    view, rows = watch.investigation.view, []
    while page := view.rows_before(rows[0].position if rows else view.end, 5000):
        rows = [*page, *rows]
    return [row.text for row in rows]


def test_a_local_script_is_sent_with_the_files_it_names_and_runs_in_the_workdir(sshd, checkout):
    write("conf/env.sh", "WORD=local")
    write("conf/new.sh", "OTHER=sent")
    write(checkout / "conf/env.sh", "WORD=stale")
    script = (
        'source conf/env.sh\nsource conf/new.sh\npython -c "import sys; print(sys.argv[1:])" $WORD $OTHER "$PWD" "$@"\n'
    )
    logins = sshd.logins
    run = wait_for(start(script, host="box", workdir=str(checkout), args=("-a", "$(b) 'c'")))
    assert (run.state, run.host) == ("finished", "box")
    assert log_of(run) == str(["local", "sent", str(checkout), "-a", "$(b) 'c'"]) + "\n"
    assert Path(run.folder).is_relative_to(sshd.home)
    assert os.listdir(checkout / "conf") == ["env.sh"]
    assert (checkout / "conf/env.sh").read_text() == "WORD=stale"
    assert sshd.logins == logins + 1


def test_sent_files_are_named_and_go_with_the_last_run_that_uses_them(sshd, checkout):
    write("private/.env", "ANY_NAME=swordfish")
    write("unused.sh", "")
    script = "source private/.env\nif false; then source unused.sh; fi\npython gated.py\nsource private/.env\n"
    first, second = (start(script, host="box", workdir=str(checkout), variables={"GATE": gate}) for gate in "ab")
    assert first.notes == second.notes == ("Sent to box for the length of the run: private/.env.",)
    for gate, run in zip("ab", (first, second), strict=True):
        assert (checkout / "private/.env").exists()
        (checkout / gate).touch()
        assert wait_for(run).state == "finished"
    assert sorted(os.listdir(checkout)) == ["a", "b", "gated.py"]
    assert not [file for file in Path(first.folder).rglob("*") if file.is_file() and b"swordfish" in file.read_bytes()]


def test_a_remote_script_is_fixed_in_place_and_relaunched(checkout, project):
    failed = wait_for(
        start_verl(["7 oom", "8 ok"], host="box", on_host=True, workdir=str(project), name=str(project / "t.sh"))
    )
    workbench = reopen(failed)
    workbench.set("actor_rollout_ref.rollout.n", 2)
    workbench.save()
    assert wait_for(relaunch(failed, workbench, force=True)).steps == 8
    assert "rollout.n=2" in Path("t.sh").read_text()


def test_a_cut_connection_loses_and_repeats_nothing(sshd, checkout):
    script = "seq 15000\nprintf 'half a '\npython gated.py\nseq 15001 30000\nGATE=end python gated.py >/dev/null\n"
    run = start(script, host="box", workdir=str(checkout))
    pid = trainer_pid(run)
    with watch_run(run) as watch:
        eventually(lambda: watch.poll() and watch.investigation.snapshot().lines)
        with sshd.outage():
            assert eventually(lambda: watch.poll().disconnected)
            assert [(listed.state, bool(listed.notes)) for listed in list_runs()] == [("unknown", True)]
            assert is_running(pid)
            (checkout / "go").touch()
        eventually(lambda: not watch.poll().disconnected)
        sshd.cut_connections()
        (checkout / "end").touch()
        eventually(lambda: watch.poll().is_final)
        assert shown_lines(watch) == log_of(run).splitlines()
        assert watch.investigation.snapshot().lines == 30002


def test_retry_and_notification_need_only_the_remote(sshd, checkout):
    change_settings(notify_command='echo "$RLTUI_EVENT" >> events')
    write(checkout / "verl/trainer/main_ppo.py", VERL)
    write(checkout / "fate", "7 network\n9 ok")
    start_verl([], options=RunOptions(force=True, retries=1), host="box", workdir=str(checkout))
    close_shared_hosts()
    eventually(lambda: (checkout / "events").exists() and "finished" in (checkout / "events").read_text())
    assert [run.state for run in list_runs()] == ["finished", "failed"]
    with sshd.outage():
        assert [run.state for run in list_runs()] == ["finished", "failed"]


def test_secrets_are_on_no_command_line_and_stop_works_remotely(checkout):
    secret = "hf_" + "q7" * 17
    change_settings(notify_command=f"true {secret}")
    script = f"export WANDB_API_KEY={secret}\npython gated.py\n"
    run = start(script, host="box", workdir=str(checkout), variables={"HF_TOKEN": secret})
    pid = trainer_pid(run)
    assert psutil.Process(pid).environ()["HF_TOKEN"] == secret
    assert not [one for one in psutil.process_iter(["cmdline"]) if secret in " ".join(one.info["cmdline"] or ())]
    assert stop_run(run).run.state == "stopped"
    assert not is_running(pid)


def test_any_remote_log_can_be_tailed(sshd):
    write(sshd.home / "a b.log", "one\ntwo\n")
    with watch_sources(["box:~/a b.log"], follow=False) as watch:
        watch.finish()
        assert shown_lines(watch) == ["one", "two"]
    with pytest.raises(InputError, match="does not exist"):
        watch_sources(["box:absent.log"], follow=False)
