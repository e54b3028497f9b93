import pytest

from rltui.agent.ray_cluster import why_waiting
from rltui.agent.slurm import parse_accounting
from rltui.runs.cluster_causes import cause_from_cluster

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
