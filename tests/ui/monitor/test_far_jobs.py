"""The monitor on a job that is on another host, in a queue, or retried."""

import os
import re
import sys

from rltui.runs.options import RunOptions
from rltui.runs.start.starting import start_run
from rltui.runs.watch.targets import watch_run
from rltui.ui.monitor.screen import MonitorScreen
from tests.gpu.stand_in import h100s
from tests.runs.jobs import start, start_verl
from tests.servers.slurm import slurm, slurm_server  # noqa: F401
from tests.servers.sshd import sshd, sshd_server  # noqa: F401
from tests.ui.driving import using
from tests.ui.jobs import open_workbench, write_job


def monitoring(run):
    return using(lambda: MonitorScreen(watch_run(run)))


async def test_while_the_connection_is_down_nothing_old_passes_for_live(tmp_path, sshd, gpus):  # noqa: F811
    gpus(*h100s(40960))
    sshd.export(**{name: os.environ[name] for name in ("LD_LIBRARY_PATH", "FAKE_NVML")})
    (tmp_path / "hold").touch()
    workbench = open_workbench(write_job(tmp_path), host="box", workdir=str(tmp_path))
    async with monitoring(start_run(workbench, RunOptions(force=True))) as user:
        await user.sees("● running", "step 12", "40/79")
        with sshd.outage():
            await user.sees("? last seen running", "Connection lost, reconnecting")
            assert "40/79" not in user.text
        await user.sees("● running", "40/79")
        (tmp_path / "hold").unlink()
        await user.sees("✓ finished")


async def test_a_queued_job_shows_its_reason_and_limit_and_its_clock_moves(slurm):  # noqa: F811
    run = start("#!/bin/bash\ntrue\n", RunOptions(slurm=True, sbatch_options=("--hold", "--time=5"), force=True))
    async with monitoring(run) as user:
        await user.press("g")
        await user.sees("○ pending", "PENDING: JobHeldUser", "Time limit 00:05:00")
        await user.no_longer_sees(re.search(r"pending +\d+ [sm]", user.text)[0] + " ")


async def test_the_monitor_follows_a_retry(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}")
    first = start_verl(["7 network", "9 ok"], options=RunOptions(force=True, retries=1))
    async with monitoring(first) as user:
        await user.sees("✓ finished")
        assert user.app.screen.run.relaunch_of == first.id
