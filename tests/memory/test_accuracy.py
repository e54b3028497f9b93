from statistics import mean, median

import pytest

from rltui.memory.estimate import estimate
from tests.memory import measured, oracle


@pytest.mark.parametrize("held_out", [False, True])
def test_training_tensors_agree_with_torchs_tracker(held_out):
    errors = [abs(error) for error in oracle.errors(held_out)]
    assert len(errors) >= 15
    assert median(errors) < 0.05
    assert max(errors) < 0.15


def test_the_only_reading_without_an_estimate_is_the_one_whose_experts_fsdp2_pads():
    results = [(r["case"]["model"], estimate(oracle.workload_of(r["case"]), None)) for r in oracle.readings()]
    ((model, reason),) = [(model, result.reason) for model, result in results if result.train_allocated_gib is None]
    assert model == "Mixtral-8x7B"
    assert "8 experts to fit 32 GPUs" in reason


def test_the_mean_error_against_agilerls_gpus(shared):
    phases = ("training", "generation")
    errors = [abs(error) for phase in phases for _, error in measured.agilerl_errors(shared / "public/memory", phase)]
    assert len(errors) == 326
    assert mean(errors) < 0.041


def test_the_mean_error_against_fms_accelerations_tensors(shared):
    errors = [abs(tensors) for _, tensors, _ in measured.fms_errors(shared / "public/memory")]
    assert len(errors) == 10
    assert mean(errors) < 0.08


def test_fms_accelerations_runs_that_died_never_fit_and_the_rest_never_certainly_fail(shared):
    results = list(measured.fms_estimates(shared / "public/memory"))
    assert len(results) == 24
    for row, result in results:
        if row["mem_peak_torch_mem_alloc_in_bytes"]:
            assert result.verdict != "oom"
            assert result.low_gib < float(row["mem_nvidia_mem_reserved"]) / 1024
        else:
            assert result.verdict != "fits"
