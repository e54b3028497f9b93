import pytest

from rltui.agent.cluster.ray_cluster import why_waiting
from rltui.agent.cluster.slurm import parse_accounting, parse_jobs
from rltui.runs.history.cluster_causes import cause_from_cluster

NODES = [{"CPU": 64, "GPU": 8}, {"CPU": 64, "GPU": 8}]


@pytest.mark.parametrize(
    ("bundles", "reserved", "expected"),
    [
        ([{"CPU": 10, "GPU": 1}] * 24, {}, "needs 24 GPU, and the cluster has 16."),
        ([{"GPU": 12}], {}, "needs 12 GPU on one node, and the largest has 8."),
        ([{"GPU": 1}] * 8, {"GPU": 12}, "other groups hold 12 of the cluster's 16."),
        ([{"CPU": 10, "GPU": 1}] * 8, {}, "needs 80 CPU, perhaps on one node; the largest has 64."),
        ([{"GPU": 1}], {}, "waits for 1 GPU, which other actors or tasks may hold."),
    ],
)
def test_why_a_placement_group_waits(bundles, reserved, expected):
    assert why_waiting(bundles, NODES, reserved).endswith(expected)


@pytest.mark.parametrize(
    ("rows", "state", "code", "category"),
    [
        (["COMPLETED|0:0"], "COMPLETED", 0, None),
        (["CANCELLED by 1000|0:0"], "CANCELLED", None, None),
        (["FAILED|0:9"], "FAILED", -9, None),
        (["TIMEOUT|0:0"], "TIMEOUT", None, "interrupted"),
        (["OUT_OF_MEMORY|0:125"], "OUT_OF_MEMORY", None, "host-memory"),
        (["COMPLETED|0:0", "FAILED|2:0"], "FAILED", 2, None),
        (["FAILED|2:0", "RUNNING|0:0"], "RUNNING", None, None),
    ],
)
def test_accounting_tells_how_a_forgotten_job_ended(rows, state, code, category):
    job = parse_accounting("".join(f"{row}|2026-01-02T03:04:05|08:00:00|gpu[1-2]\n" for row in rows))
    assert (job["state"], job.get("code")) == (state, code)
    cause = cause_from_cluster({"kind": "slurm", "id": "7", **job})
    assert (cause and cause.category) == category


@pytest.mark.parametrize(
    ("folder", "command"),
    [("/srv/logs", "mkdir -p /srv/logs"), ("/srv/77", "mkdir -p /srv/77"), ("/srv/run-007/a", None), ("/srv/*", None)],
)
def test_making_the_output_folder_is_advised_only_if_the_next_job_would_use_it(folder, command):
    job = {"kind": "slurm", "id": "7", "state": "FAILED", "reason": "JobLaunchFailure", "missing_folder": folder}
    assert cause_from_cluster(job).fixes[0].command == command


def test_the_failed_tasks_of_an_array_are_named_with_their_output():
    def task(number, state):
        return (
            f"JobId=2{number} ArrayJobId=20 ArrayTaskId={number} JobName=sweep\n JobState={state} ExitCode=0:0\n"
            f" WorkDir=/srv/a [1]\n StdErr=20_{number}.err\n StdOut=20_{number}.out\n"
        )

    (note,) = parse_jobs(task(10, "FAILED") + task(2, "TIMEOUT") + task(0, "COMPLETED"))["notes"]
    assert note.startswith("Failed tasks of the array: 2, 10.")
    assert note.endswith("rltui tail '/srv/a [1]/20_2.err'")
    assert "notes" not in parse_jobs(task(0, "COMPLETED") + task(1, "RUNNING"))
