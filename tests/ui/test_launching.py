from rltui.runs.history.listing import list_runs
from rltui.runs.start.starting import RunOptions, start_run
from rltui.runs.watch.targets import watch_run
from rltui.runs.watch.wait import wait_for
from rltui.ui.monitor.screen import MonitorScreen
from tests.runs.jobs import record
from tests.ui.driving import using
from tests.ui.jobs import MICRO_BATCH, open_workbench, planning, write_job

GROUP = "actor_rollout_ref.rollout.n"


async def test_a_file_saved_elsewhere_since_the_plan_is_shown_before_anything_starts(tmp_path):
    script = write_job(tmp_path)
    async with planning(script) as user:
        script.write_text(script.read_text().replace(f"{GROUP}=8", f"{GROUP}=4"))
        await user.press("r")
        await user.sees("train.sh changed since the plan was made", f"+    {GROUP}=4")
        assert not list_runs()
        await user.press("y")
        await user.sees("✓ finished")
    assert record(list_runs()[0], "plan.json")["config"][GROUP] == 4


async def test_a_relaunch_keeps_one_off_values_out_of_the_file(tmp_path):
    script = write_job(tmp_path, micro_batch=16)
    saved = script.read_text()
    workbench = open_workbench(script, settings={GROUP: "4"}, response_tokens="7500:8192")
    failed = wait_for(start_run(workbench, RunOptions(force=True)))
    async with using(lambda: MonitorScreen(watch_run(failed)), (80, 40)) as user:
        await user.sees("R relaunch", "1-9 fix")
        await user.press("R")
        await user.sees("For this run only, not saved", f"+    {GROUP}=4")
        await user.press("enter")
        await user.sees("✓ finished")
    config = record(list_runs()[0], "plan.json")["config"]
    assert (config[GROUP], config[MICRO_BATCH] < 16, script.read_text()) == (4, True, saved)
