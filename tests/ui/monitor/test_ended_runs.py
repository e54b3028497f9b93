from dataclasses import replace

import pytest

from rltui.agent.machine.processes import look_up
from rltui.runs.history.listing import find_run
from rltui.runs.options import RunOptions
from rltui.runs.start.starting import start_run
from rltui.runs.watch.targets import watch_run
from rltui.runs.watch.wait import wait_for
from rltui.ui.monitor.screen import MonitorScreen
from rltui.ui.outcome import Outcome
from rltui.ui.runs import RunsScreen
from rltui.ui.start import settled
from tests.ui.driving import using
from tests.ui.jobs import open_workbench, write_job


def ended(script, **request):
    return wait_for(start_run(open_workbench(script, **request), RunOptions(force=True)))


@pytest.mark.parametrize("screen", [lambda run: MonitorScreen(watch_run(run)), lambda _: RunsScreen()])
async def test_what_an_ended_run_left_is_named_and_ended_on_the_screens(tmp_path, screen):
    script = tmp_path / "train.sh"
    script.write_text(f"sleep 200 & echo $! > '{tmp_path}/pid'\n")
    run = find_run(ended(script).id)
    pid = int((tmp_path / "pid").read_text())
    async with using(lambda: screen(run)) as user:
        await user.sees("s stop")
        await user.press("s")
        await user.sees(f"sleep (pid {pid})")
        await user.press("y")
        await user.until(lambda: look_up(pid) is None)


def test_leaving_before_the_log_is_read_still_gives_the_run_s_verdict(tmp_path):
    run = ended(write_job(tmp_path, micro_batch=16))
    outcome = settled(Outcome(False, replace(run, state="unknown", root_cause=None, findings=())))
    assert (outcome.has_error, outcome.run.state) == (True, "failed")


async def test_a_relaunch_does_not_show_its_own_fix_as_a_change_since_the_run(tmp_path):
    run = ended(write_job(tmp_path, micro_batch=16), settings={"trainer.save_freq": "7"})
    async with using(lambda: MonitorScreen(watch_run(run)), (160, 50)) as user:
        await user.sees("1-9 fix")
        await user.press("R")
        await user.sees("For this run only, not saved")
        assert "Changed since that run" not in user.text
