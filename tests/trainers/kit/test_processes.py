"""Counting a launcher's processes. TRL's tests run the same counts from whole launches."""

from types import SimpleNamespace

import pytest

from rltui.trainers.config import Config, UnusableValueError
from rltui.trainers.kit.processes import count_processes
from rltui.workload.hardware import Hardware


def counted(launcher, **options):
    job = SimpleNamespace(config=Config(options), hardware=Hardware(), environment={"CUDA_VISIBLE_DEVICES": "0,1,2"})
    return count_processes(job, launcher)


@pytest.mark.parametrize(
    ("launcher", "options", "shape"),
    [
        ("python", {}, (1, 1)),
        ("torchrun", {}, (1, 1)),
        ("torchrun", {"nproc_per_node": "auto", "nnodes": 2}, (3, 2)),
        ("colossalai", {"nproc_per_node": 4, "num_nodes": 2}, (4, 2)),
        ("accelerate", {"num_processes": 16, "num_machines": 2}, (8, 2)),
        ("deepspeed", {"num_gpus": -1}, (3, 1)),
        ("deepspeed", {"i": "a:0,1@b:2,3"}, (2, 2)),
    ],
)
def test_each_launcher_gives_processes_on_a_node_and_nodes(launcher, options, shape):
    assert counted(launcher, **options)[:2] == shape


@pytest.mark.parametrize("options", [{"H": "hosts"}, {"hostfile": "hosts"}, {"e": "a:0"}])
def test_hosts_that_cannot_be_counted_leave_the_count_unknown(options):
    with pytest.raises(UnusableValueError):
        counted("deepspeed", **options)


def test_resizing_speaks_in_the_launchers_own_units():
    assert counted("accelerate", num_processes=8).resized(4, 2) == {"num_processes": 8, "num_machines": 2}
    assert counted("torchrun", nproc_per_node=8).resized(4, 1) == {"nproc_per_node": 4}
    assert counted("deepspeed", include="a:0,1").resized(4, 1) == {}
