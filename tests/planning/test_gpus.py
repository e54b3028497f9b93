"""Plans for machines whose GPUs are unlike, sliced or broken, as the stand-in NVML describes them."""

import subprocess
import sys
from json import loads

import pytest

from rltui.hosts.local import LocalHost
from tests.gpu.stand_in import GPU_IS_LOST, VERSION_MISMATCH, h100s
from tests.planning.launches import MODEL, bench, finding

DRIVER_NOT_LOADED = 9
A100S = [f"gpu -1 81920 870 0 8 0 GPU-{name} NVIDIA A100-SXM4-80GB" for name in "abce"]
STATION = [*A100S[:3], "gpu -1 4096 180 0 7 5 GPU-d NVIDIA DGX Display", A100S[3]]
BY_BUS = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}


@pytest.fixture
def plan_on(gpus, tmp_path, monkeypatch):
    """The loader reads LD_LIBRARY_PATH at start-up, so NVML is asked in a new process."""
    program = "import json; from rltui.agent.machine.gpus import read_gpus; print(json.dumps(read_gpus()))"
    call = LocalHost.call

    def planned(records, count, before="", **request):
        gpus(*records)
        reading = loads(subprocess.check_output([sys.executable, "-c", program]))

        def call_with_gpus(host, function, **arguments):
            return reading if function == "machine.gpus.read_gpus" else call(host, function, **arguments)

        monkeypatch.setattr(LocalHost, "call", call_with_gpus)
        changes = {MODEL: "Qwen/Qwen2.5-1.5B", "trainer.n_gpus_per_node": count}
        return bench(tmp_path, changes, before, gpus=None, **request)

    return planned


def about_gpus(workbench):
    found = (each for each in workbench.plan.findings if each.category in ("hardware", "gpu-memory"))
    return {each.id: each.severity for each in found}


def test_a_display_card_causes_no_false_error_and_the_fix_settles_the_order(plan_on):
    workbench = plan_on(STATION, 4)
    assert about_gpus(workbench) == {"gpu-order-unknown": "warning"}
    (fix,) = finding(workbench, "gpu-order-unknown").fixes
    assert fix.env == {"CUDA_VISIBLE_DEVICES": "0,1,2,4", **BY_BUS}
    workbench.apply(fix)
    assert about_gpus(workbench) == {}


def test_a_card_that_is_only_guessed_to_be_used_blocks_no_launch(plan_on):
    guessed = about_gpus(plan_on(STATION, 2, "export CUDA_VISIBLE_DEVICES=3,4"))
    assert (guessed["flash-attention-needs-ampere"], set(guessed.values())) == ("warning", {"warning"})
    assert about_gpus(plan_on(STATION, 2, devices="3,4"))["flash-attention-needs-ampere"] == "error"


def test_unlike_cards_are_chosen_by_index_as_vllm_needs(plan_on):
    workbench = plan_on(STATION, 2, devices="GPU-c,4")
    assert workbench.launch.variables == {"CUDA_VISIBLE_DEVICES": "2,4", **BY_BUS}
    assert [gpu.uuid for gpu in workbench.plan.hardware.gpus] == ["GPU-c", "GPU-e"]
    assert about_gpus(workbench) == {}


def test_a_scripts_own_uuids_are_offered_as_indices(plan_on):
    found = finding(plan_on(STATION, 2, "export CUDA_VISIBLE_DEVICES=GPU-e,GPU-a"), "vllm-needs-gpu-indices")
    assert found.fixes[0].env == {"CUDA_VISIBLE_DEVICES": "4,0", **BY_BUS}


def test_a_slice_that_hides_the_whole_cards_is_named_and_they_are_offered(plan_on):
    workbench = plan_on([*h100s(0, 0, 0), "gpu 0 20096 0 0 9 0 MIG-a NVIDIA H100 80GB HBM3 MIG 2g.20gb"], 2)
    found = finding(workbench, "too-few-gpus")
    assert "MIG" in found.cause
    assert "gpu-order-unknown" not in about_gpus(workbench)
    workbench.apply(found.fixes[0])
    assert ([gpu.index for gpu in workbench.plan.hardware.gpus], about_gpus(workbench)) == ([1, 2], {})


@pytest.mark.parametrize(
    ("code", "before", "found"),
    [
        (VERSION_MISMATCH, "", {"gpu-driver-mismatch": "error"}),
        (VERSION_MISMATCH, "export LD_LIBRARY_PATH=/opt/driver", {"gpu-driver-mismatch": "warning"}),
        (DRIVER_NOT_LOADED, "", {"gpu-driver-unusable": "warning"}),
    ],
)
def test_a_broken_driver_is_a_finding(plan_on, code, before, found):
    assert about_gpus(plan_on([*h100s(0, 0), f"fail nvmlInitWithFlags {code}"], 2, before)) == found


def test_a_lost_gpu_is_an_error_only_where_the_job_cannot_do_without_it(plan_on):
    records = [*h100s(0, 0, 0, 0), "lose 1"]
    assert about_gpus(plan_on(records, 4)) == {"gpu-lost": "error"}
    found = finding(plan_on(records, 2), "gpu-lost")
    assert (found.severity, found.fixes[0].env["CUDA_VISIBLE_DEVICES"]) == ("warning", "0,2")


def test_a_gpu_that_is_lost_after_its_handle_was_given_is_found_too(plan_on):
    failures = [f"fail nvmlDeviceGetMemoryInfo{version} {GPU_IS_LOST}" for version in ("", "_v2")]
    assert about_gpus(plan_on([*h100s(0, 0), *failures], 2)) == {"gpu-lost": "error"}


def test_the_fix_for_too_few_gpus_names_only_what_it_changes(plan_on):
    assert finding(plan_on(h100s(0, 0), 4), "too-few-gpus").fixes[-1].text == "trainer.n_gpus_per_node 4 → 2"
