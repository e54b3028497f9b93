import subprocess
from contextlib import ExitStack

import pytest

from rltui.agent.machine.sampling import job_bytes
from rltui.workload.hardware import GIB


@pytest.fixture
def process(tmp_path):
    """Starts one that holds a file of that name open, as CUDA holds its device."""

    def start(name):
        with (tmp_path / name).open("w") as device:
            return started.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=device)).pid

    with ExitStack() as started:
        yield start


def test_a_hosts_pid_that_is_also_some_pid_in_the_container_loses_no_peak(process):
    trainer, its_shell, bystander, neighbour = map(process, ["nvidia0", "log", "other", "nvidiactl"])
    table = dict.fromkeys([trainer, its_shell, bystander, neighbour])

    def measured(holders):
        held = [{"pid": pid, "used_bytes": gib * GIB} for pid, gib in holders.items()]
        gpu = {"uuid": "GPU-a", "used_bytes": 40 * GIB, "processes": held}
        return job_bytes(gpu, {trainer, its_shell}, table, {"GPU-a": 0})

    assert measured({bystander: 40}) == 40 * GIB
    assert measured({its_shell: 1, 2**22: 39}) == 40 * GIB
    assert measured({neighbour: 40}) is None
    assert measured({trainer: 30, neighbour: 10}) == 30 * GIB
