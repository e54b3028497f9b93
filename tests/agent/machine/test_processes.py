import os
import subprocess

import pytest

from rltui.agent.machine import processes
from rltui.agent.machine.sampling import job_bytes, sample_machine
from tests.servers.basics import eventually

GIB = 2**30


@pytest.mark.parametrize("has_proc", {False, processes.HAS_PROC})
def test_proc_and_psutil_tell_the_same(monkeypatch, has_proc):
    monkeypatch.setattr(processes, "HAS_PROC", has_proc)
    with subprocess.Popen(["sleep", "280"], env={**os.environ, "MARK": "a b"}, start_new_session=True) as child:
        found = processes.process_table()[child.pid]
        assert (found.parent, found.session, found.name) == (os.getpid(), child.pid, "sleep")
        assert eventually(lambda: "MARK=a b" in processes.environment_of(child.pid))
        assert processes.command_line(child.pid)[:2] == ["sleep", "280"]
        processes.send_signal(found, 9)
        eventually(lambda: not processes.is_alive(child.pid, found.born))


def test_a_sample_has_the_machines_memory_and_the_jobs_processes():
    sample = sample_machine([processes.look_up(os.getpid())])
    assert 0 < sample["processes"][0]["ram_bytes"] < sample["ram_total_bytes"] > sample["ram_used_bytes"] > 0


@pytest.mark.parametrize(
    ("holders", "idle_at_start", "expected"),
    [
        ({1: 30 * GIB, 2: 9 * GIB}, {}, 30 * GIB),
        ({2: 40 * GIB}, {"GPU-a": 0}, None),
        ({9999: 40 * GIB}, {"GPU-a": 0}, 40 * GIB),
        ({}, {"GPU-a": 0}, 40 * GIB),
        ({9999: 40 * GIB}, {}, None),
    ],
    ids=["shared", "a neighbour's", "host's pids", "no pids", "not idle before"],
)
def test_only_the_jobs_own_gpu_memory_counts(holders, idle_at_start, expected):
    held = [{"pid": pid, "used_bytes": size} for pid, size in holders.items()]
    gpu = {"uuid": "GPU-a", "used_bytes": 40 * GIB, "processes": held}
    assert job_bytes(gpu, {1}, dict.fromkeys([1, 2]), idle_at_start) == expected
