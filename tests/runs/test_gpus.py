"""The job's host is reached over SSH, so that its agent loads the stand-in NVML with the pynvml that was sent."""

import json
import os
import shutil
from pathlib import Path

import pytest

from rltui.planning.workbench import Workbench
from rltui.runs.relaunch.relaunching import reopen
from rltui.runs.stop import stop_run
from rltui.runs.watch.targets import watch_run
from rltui.runs.watch.wait import wait_for
from rltui.store.folders import state_folder
from tests.gpu.stand_in import h100s
from tests.runs.jobs import GATED, VERL, VERL_SCRIPT, let_go, record, start, trainer_pid, write
from tests.servers.basics import eventually


@pytest.fixture
def box(gpus, sshd, project):
    gpus(*h100s(0, 0, 0, 0, 0, 0))
    sshd.export(**{name: os.environ[name] for name in ("LD_LIBRARY_PATH", "FAKE_NVML")})
    (sshd.home / "bin/python").symlink_to("python3")
    return {"host": "box", "workdir": str(project)}


def test_the_monitor_tells_the_jobs_gpus_from_a_neighbours_and_stop_says_what_is_still_held(gpus, box):
    run = start('echo "$CUDA_VISIBLE_DEVICES" > devices\npython gated.py\n', devices="2,3", **box)
    pid, neighbour = trainer_pid(run), os.getpid()
    neighbours = f"process 0 {neighbour} 71680", f"process 2 {neighbour} 5120"
    gpus(*h100s(71680, 0, 35840, 0), *neighbours, f"process 2 {pid} 30720")
    with watch_run(run) as watch:
        seen = eventually(lambda: (seen := watch.poll()).sample and seen.sample.job_gpus and seen)
    assert (seen.sample.job_gpus, seen.run.measured_gib) == ({2}, 30)
    assert (seen.sample.processes[0].pid, seen.sample.processes[0].gpu_bytes) == (pid, 30 * 2**30)
    assert Path("devices").read_text() == "2,3\n"
    gpus(*h100s(71680, 0, 5120, 0), *neighbours)
    eventually(lambda: not record(run, "state.json")["sample"]["job_gpus"])
    assert stop_run(run).lines[-1].startswith(f"GPU 2 still holds 5.0 GiB, for pid {neighbour} (")


@pytest.mark.parametrize(("fate", "lower_bound"), [("3 ok", False), ("3 oom", True), ("0 bug", None)])
def test_a_peak_measured_with_nobody_attached_is_kept_for_later_plans(gpus, box, fate, lower_bound):
    write("verl/trainer/main_ppo.py", GATED.partition("sys.exit")[0] + VERL)
    write("fate", fate)
    run = start(VERL_SCRIPT.format(save_freq=5, folder="saved"), trainer="verl@0.4.1", **box)
    gpus(*h100s(40960), f"process 0 {trainer_pid(run)} 40960")
    eventually(lambda: record(run, "state.json")["peaks"])
    let_go()
    assert wait_for(run).measured_gib == 40

    request = reopen(run).request

    def recalled():
        workbench = Workbench(request)
        workbench.gather()
        return [(peak.gib, peak.lower_bound) for peak in workbench.plan.memory.measured]

    assert recalled() == ([] if lower_bound is None else [(40, lower_bound)])
    if lower_bound is False:
        path = state_folder() / f"peaks/{run.id}.json"
        path.write_text(json.dumps({**json.loads(path.read_text()), "setup": None}))
        assert recalled() == [(40, False)], "the first release kept no copy of a remote run's settings"
        shutil.rmtree(run.folder)
        assert recalled() == []
