import re
import threading

from rltui.diagnosis.fixes import from_plan
from rltui.runs.history.listing import list_runs
from rltui.runs.options import RunOptions
from rltui.runs.start.starting import start_run
from rltui.runs.watch.targets import watch_run
from rltui.runs.watch.wait import wait_for
from rltui.ui.home import HomeScreen
from rltui.ui.monitor.screen import MonitorScreen
from rltui.ui.runs import RunsScreen
from tests.ui.driving import using
from tests.ui.jobs import MICRO_BATCH, open_workbench, planning, write_job, write_script


def started(script):
    return start_run(open_workbench(script), RunOptions(force=True))


def steady(text):
    """Hides run ids, times and temporary paths."""
    for run in list_runs():
        text = text.replace(run.id, "#" * len(run.id))
    text = re.sub(r" +\d+ [sm] ago", lambda age: "# s ago".rjust(len(age[0])), text)
    text = re.sub(r"(│ State .*), \d+ s,(.*?) *│", lambda state: f"{state[1]}, # s,{state[2]}".ljust(79) + "│", text)
    return re.sub(r"(?s)│ Script .*?(?=╰)", lambda paths: ("│ (paths)".ljust(79) + "│\n") * paths[0].count("\n"), text)


async def test_the_whole_loop_from_a_plan_that_will_fail_to_a_finished_relaunch(tmp_path):
    script = write_job(tmp_path, micro_batch=16)
    async with planning(script, response_tokens="7500:8192") as user:
        await user.press("r")
        await user.sees("Run anyway?")
        await user.press("enter", "escape")
        assert not list_runs()
        await user.press("r")
        await user.sees("Run anyway?")
        await user.press("y")
        await user.sees("failed", "R relaunch", "1-9 fix", "actor-update peak")
        await user.press("R")
        await user.sees("Checkpoint", f"-    {MICRO_BATCH}=16")
        await user.press("escape", "R")
        await user.sees("save and relaunch")
        assert f"{MICRO_BATCH}=16" in script.read_text()
        await user.press("enter")
        await user.sees("✓ finished")
        await user.press("q")
        await user.has_left()
    second, first = list_runs()
    assert (first.state, second.state, second.relaunch_of) == ("failed", "finished", first.id)
    assert user.app.return_value.run.id == second.id
    assert f"{MICRO_BATCH}=16" not in script.read_text()


async def test_a_relaunch_waits_for_the_planned_fixes(tmp_path, monkeypatch):
    may_plan, plan_fixes = threading.Event(), from_plan.plan_fixes
    monkeypatch.setattr(from_plan, "plan_fixes", lambda *given: may_plan.wait() and plan_fixes(*given))
    run = started(write_job(tmp_path, micro_batch=16))
    async with using(lambda: MonitorScreen(watch_run(run))) as user:
        await user.sees("Working out the fixes…", "R relaunch")
        await user.press("R")
        await user.until(lambda: user.text.count("Working out the fixes") == 2)
        may_plan.set()
        await user.sees("save and relaunch", "actor-update peak")


async def test_detaching_leaves_the_job_running_and_stopping_asks_first(tmp_path):
    (tmp_path / "hold").touch()
    run = started(write_job(tmp_path))
    async with using(lambda: MonitorScreen(watch_run(run))) as user:
        await user.sees("running", "q detach")
        await user.press("g")
        await user.sees("This job's processes")
        await user.press("s", "escape", "q")
        await user.has_left()
    assert list_runs()[0].state == "running"
    async with using(RunsScreen) as user:
        await user.sees("running")
        await user.press("s", "y")
        await user.until(lambda: list_runs()[0].state == "stopped")


async def test_runs_show_their_cause_and_what_changed_and_open_in_the_monitor(tmp_path):
    wait_for(started(write_job(tmp_path, micro_batch=16)))
    script = tmp_path / "train.sh"
    script.write_text(script.read_text().replace(f"{MICRO_BATCH}=16", f"{MICRO_BATCH}=2"))
    wait_for(started(script))
    async with using(RunsScreen) as user:
        await user.sees("16 → 2", "failed")
        await user.matches_snapshot("runs", steady)
        await user.press("j", "enter")
        await user.sees("OutOfMemoryError")
        await user.press("q")
        await user.sees("Runs, newest first")


async def test_a_refused_run_opens_as_its_plan_and_is_relaunched_from_there(tmp_path):
    refused = start_run(open_workbench(write_job(tmp_path, micro_batch=16), response_tokens="7500:8192"), RunOptions())
    async with using(RunsScreen) as user:
        await user.sees("refused")
        await user.press("enter")
        await user.sees("1-9 fix")
        await user.press("1", "r")
        await user.sees("save and relaunch")
        await user.press("enter")
        await user.sees("✓ finished")
    assert list_runs()[0].relaunch_of == refused.id


async def test_a_cause_with_no_line_in_the_log_still_gets_its_card(tmp_path):
    script = write_job(tmp_path, extra="; kill -9 $$")
    async with using(lambda: MonitorScreen(watch_run(started(script)))) as user:
        await user.sees("failed", "SIGKILL", "╭─ ✗")
        await user.press("p")
        await user.sees("Batch split")


async def test_home_offers_the_folder_s_scripts_and_the_examples(tmp_path):
    write_script(tmp_path)
    async with using(HomeScreen) as user:
        await user.sees("train.sh")
        await user.matches_snapshot("home")
        await user.press("enter")
        await user.sees("Batch split")
        await user.press("q")
        await user.sees("Start from an example")
        await user.press("o", *"absent.sh", "enter")
        await user.sees("✗", "absent.sh")
        await user.press("j", "enter")
        await user.sees("Batch split")
    assert len(list(tmp_path.glob("*-example/train.sh"))) == 1
