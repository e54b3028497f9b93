import os
from pathlib import Path

import pytest

from rltui.findings import InputError
from rltui.runs.watch.targets import watch_sources
from rltui.runs.watch.wait import wait_for
from tests.runs.jobs import VERL_SCRIPT, let_go, start, write
from tests.servers.basics import eventually


def test_with_no_source_it_is_the_latest_run_or_a_later_ray_session(tmp_path):
    with pytest.raises(InputError, match="no run or Ray session"):
        watch_sources([])
    let_go()
    run = wait_for(start("python gated.py\n"))
    write(tmp_path / "ray/session_1/logs/raylet.out", "up\n")
    write(tmp_path / "ray/session_1/logs/job-driver-1.log", "hello\n")
    latest = tmp_path / "ray/session_latest"
    latest.symlink_to("session_1")
    with watch_sources([]) as watch:
        assert (watch.name, watch.run_id) == ("session_latest", None)
    os.utime(latest, (0, 0), follow_symlinks=False)
    with watch_sources([]) as watch:
        assert (watch.run_id, watch.finish().state) == (run.id, "finished")


def test_a_file_wins_over_a_run_of_the_same_name():
    let_go()
    run = wait_for(start("python gated.py\n"))
    write(run.id, "a file\n")
    with watch_sources([run.id]) as watch:
        assert watch.run_id is None


def test_fixes_apply_to_the_config_or_else_to_the_command_in_the_log():
    command = VERL_SCRIPT.format(save_freq=5, folder="saved")
    write("train.sh", command.replace("rollout.n=4", "rollout.n=8"))
    write("old.log", "+ " + " ".join(command.replace("\\", "").split()) + "\n")
    for config, group, can_save in ((None, 4, False), ("train.sh", 8, True)):
        with watch_sources(["old.log"], config, follow=False) as watch:
            assert watch.finish().sample is None
            workbench = watch.workbench()
        assert (workbench.plan.config.values["actor_rollout_ref.rollout.n"], workbench.can_save) == (group, can_save)


def test_a_log_that_is_not_there_yet_is_waited_for_beside_the_machines_load():
    with watch_sources(["later.log"]) as watch:
        assert watch.poll().sample.ram_total_bytes > 0
        Path("later.log").write_text("one\n")
        eventually(lambda: watch.investigation.snapshot().lines == 1)
