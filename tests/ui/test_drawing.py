import math

from hypothesis import given
from hypothesis import strategies as st

from rltui.diagnosis.snapshot import Snapshot
from rltui.findings import Finding, Fix
from rltui.logs.metrics import Series
from rltui.runs.run import Run
from rltui.runs.sample import ClusterJob, JobProcess, RayActor, RayNode, Sample
from rltui.runs.watch.observation import Observation
from rltui.ui.drawing.charts import chart, round_steps, thinned
from rltui.ui.drawing.data import histogram
from rltui.ui.drawing.findings import card
from rltui.ui.drawing.memory import memory_summary
from rltui.ui.monitor.banner import notices
from rltui.ui.monitor.machine import machine_in_full, machine_summary
from rltui.ui.plan.settings import short_names
from rltui.workload.estimate import MeasuredPeak, MemoryEstimate, Part, Phase
from rltui.workload.hardware import GIB, Gpu, GpuProcess
from rltui.workload.prompts import DataReport


def text(rows):
    return "\n".join(row.plain for row in rows)


@given(st.lists(st.floats(), max_size=300), st.integers(1, 120), st.integers(1, 30))
def test_any_values_can_be_charted_within_the_box(values, width, height):
    rows = chart(Series(range(len(values)), values), width, height, "")
    assert 0 < len(rows) <= height
    assert all(row.cell_length <= width for row in rows) or not any(abs(value) < 1e150 for value in values)


def test_thinning_keeps_a_spike_and_both_ends():
    points = [(step, 99.0 if step == 31_337 else math.sin(step)) for step in range(100_000)]
    kept = thinned(points, 100)
    assert len(kept) <= 102
    assert {points[0], points[31_337], points[-1]} <= set(kept)


@given(st.text(max_size=200), st.lists(st.text(max_size=120), max_size=11), st.integers(24, 110), st.integers(5, 20))
def test_a_card_is_a_printable_rectangle_whatever_it_says(words, fixes, width, height):
    finding = Finding("x", "error", "code", words, words, fixes=tuple(Fix(fix, command=fix) for fix in fixes))
    rows = card(finding, width, height)
    assert len(rows) <= height
    assert not any(character < " " or "\x7f" <= character <= "\x9f" for row in rows for character in row.plain)
    assert all(abs(row.cell_length - width) <= 1 for row in rows)


def test_a_short_memory_pane_keeps_the_peak_and_the_measured_one():
    sizes = {"start-up": 5, "weight-sync": 20, "rollout": 50, "log-probs": 30, "actor-update": 91}
    phases = tuple(Phase(name, "train", (Part("weights", size, ""),)) for name, size in sizes.items())
    figures = {"capacity_gib": 79, "peak_gib": 91, "low_gib": 84, "high_gib": 99}
    memory = MemoryEstimate("oom", phases=phases, measured=(MeasuredPeak("r1", 78, 85, lower_bound=True),), **figures)
    rollout, update, parts, measured = (row.plain for row in memory_summary(memory, 60, 4))
    assert rollout.startswith("rollout")
    assert "│█" in update
    assert update.endswith("91 ✗")
    assert "weights 91" in parts
    assert "at least 78 GiB in r1" in measured


def test_the_histogram_marks_the_bins_that_hold_overlong_prompts():
    report = DataReport("data", ("a",), prompt_lengths=(10, 20, 30, 150, 260, 400))
    assert [row.plain.endswith("▲") for row in histogram(report, 250, 40, 4)] == [False, False, True, True]


def test_short_names_stay_distinct():
    keys = ["data.train_batch_size", "a.rollout.n", "a.ref.micro_batch", "a.actor.micro_batch"]
    assert list(short_names(keys).values()) == ["train_batch_size", "rollout.n", "ref.micro_batch", "actor.micro_batch"]


def test_the_machine_view_tells_this_job_from_others_and_shows_its_cluster():
    ours = Gpu(0, "H100", 80 * GIB, 60 * GIB, processes=(GpuProcess(7, 60 * GIB),))
    theirs = Gpu(1, "H100", 80 * GIB, 9 * GIB, processes=(GpuProcess(8, 9 * GIB, "vllm", "nobody"),))
    sample = Sample(0, (ours, theirs, Gpu(2, "H100", None)), frozenset({0}), (JobProcess(7, "ray::Worker", GIB),))
    nodes, actors = (RayNode("192.0.2.1", "ALIVE", 8, 2),), (RayActor("Worker", "PENDING", None, None, 1),) * 4
    cluster = ClusterJob("ray", "job1", "RUNNING", "4 GPUs are asked for", nodes=nodes, actors=actors)
    shown = text(machine_in_full(sample, cluster, Run("r", "r", "running", estimated_gib=62, measured_gib=60), 78))
    first, second, third = shown.splitlines()[1:4]
    assert first.startswith("● 0")
    assert first.endswith("this job 60")
    assert second.startswith("  1")
    assert second.endswith("nobody vllm 9.0")
    assert "unknown" in third
    for words in ("measured peak 60, estimated 62 GiB", "4 GPUs are asked for", "8 CPUs, 2 GPUs", "4 x Worker"):
        assert words in shown


def test_a_lost_connection_and_a_queue_s_reason_are_announced():
    queued = ClusterJob("slurm", "41", "PENDING", "Resources")
    shown = text(notices(Snapshot(), Observation("pending", cluster=queued, disconnected="No route."), 78))
    assert "Connection lost, reconnecting" in shown
    assert "Slurm job 41 is PENDING: Resources" in shown


def test_steps_are_marked_at_round_and_even_places():
    assert list(round_steps(1, 12, 8)) == [2, 4, 6, 8, 10, 12]
    assert list(round_steps(1, 1234, 3)) == [500, 1000]
    assert list(round_steps(0, 1, 3)) == [0, 1]


def test_eight_lines_show_all_of_eight_gpus():
    gpus = tuple(Gpu(index, "H100", 80 * GIB, 0) for index in range(8))
    sample = Sample(time=0, gpus=gpus, job_gpus=frozenset(), processes=(), ram_used_bytes=1, ram_total_bytes=2)
    assert [row.plain.split()[0] for row in machine_summary(sample, 50, 8)[:8]] == list("01234567")
