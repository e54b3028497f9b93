import json
import os
import subprocess
import sys

import pytest

from rltui.facts.gpu_models import GPU_MODELS, hardware_named
from rltui.facts.gpus import devices_setting, freest, hardware_from, visible_gpus
from rltui.findings import InputError
from rltui.workload.hardware import GIB, Gpu
from tests.gpu.stand_in import FUNCTION_NOT_FOUND, GPU_IS_LOST, NO_PERMISSION, VERSION_MISMATCH, h100, h100s

MIB = 2**20


def read():
    """The loader reads LD_LIBRARY_PATH at start-up, so this takes a new process."""
    program = "import json; from rltui.agent.gpus import read_gpus; print(json.dumps(read_gpus()))"
    return hardware_from(json.loads(subprocess.check_output([sys.executable, "-c", program])))


def test_a_card_is_read_without_the_drivers_reservation(gpus):
    gpus(h100(used_mib=3000), f"process 0 {os.getpid()} 2900", "process 0 4194303 -1")
    hardware = read()
    (gpu,) = hardware.gpus
    assert (gpu.name, gpu.uuid, gpu.compute_capability) == ("NVIDIA H100 80GB HBM3", "GPU-0", (9, 0))
    assert (gpu.total_bytes, gpu.used_bytes) == (80999 * MIB, 3000 * MIB)
    assert (gpu.utilization_percent, gpu.temperature_celsius, gpu.power_watts) == (87, 61, 312.5)
    ours, hidden = gpu.processes
    assert (ours.pid, ours.used_bytes) == (os.getpid(), 2900 * MIB)
    assert ours.user
    assert (hidden.used_bytes, hidden.name) == (None, None)
    assert hardware.driver == "550.54.15"


def test_an_old_driver_gives_the_same_free_memory_and_processes(gpus):
    newer = ("nvmlDeviceGetMemoryInfo_v2", "nvmlDeviceGetComputeRunningProcesses_v3")
    gpus(h100(used_mib=3000), "process 0 1 2900", *(f"fail {name} {FUNCTION_NOT_FOUND}" for name in newer))
    (gpu,) = read().gpus
    assert gpu.free_bytes == (80999 - 3000) * MIB
    assert [process.pid for process in gpu.processes] == [1]


def test_a_failing_query_is_unknown_and_spoils_no_other(gpus):
    queries = "MemoryInfo MemoryInfo_v2 UtilizationRates PowerUsage Temperature MigMode CudaComputeCapability UUID"
    gpus(h100(), *(f"fail nvmlDeviceGet{name} {NO_PERMISSION}" for name in queries.split()))
    assert read().gpus == (Gpu(0, "NVIDIA H100 80GB HBM3", total_bytes=None),)


def test_a_lost_card_keeps_its_place_in_the_numbering(gpus):
    gpus(*h100s(0, 0), f"fail nvmlDeviceGetHandleByIndex_v2 {GPU_IS_LOST}")
    assert [(gpu.index, gpu.total_bytes) for gpu in read().gpus] == [(0, None), (1, None)]


def test_a_broken_driver_is_named(gpus):
    gpus(h100(), f"fail nvmlInitWithFlags {VERSION_MISMATCH}")
    hardware = read()
    assert hardware.gpus == ()
    assert "version mismatch" in hardware.problem


def test_a_card_in_mig_mode_is_listed_as_its_slices(gpus):
    slices = (f"gpu 0 20096 0 0 9 0 MIG-{name} NVIDIA H100 80GB HBM3 MIG 2g.20gb" for name in "ab")
    gpus(*h100s(0, 0), *slices)
    found = read().gpus
    assert [(gpu.index, gpu.mig, gpu.total_bytes // MIB) for gpu in found] == [
        (0, True, 20096),
        (0, True, 20096),
        (1, False, 80999),
    ]
    assert visible_gpus(found, "MIG-b") == (found[1],)
    assert devices_setting(found, ["MIG-b"]) == "MIG-b"


FOUR = [Gpu(index, "H100", 80 * GIB, used * GIB, f"GPU-{index}{index}") for index, used in enumerate((70, 0, 30, 1))]


@pytest.mark.parametrize(
    ("setting", "indices"),
    [
        (None, [0, 1, 2, 3]),
        ("", []),
        ("3, 1", [3, 1]),
        ("0,2,-1,1", [0, 2]),
        ("1,9,2", [1]),
        ("1,1", []),
        ("GPU-22,GPU-0", [2, 0]),
        ("GPU-", []),
    ],
)
def test_visible_devices_are_read_as_cuda_reads_them(setting, indices):
    assert [gpu.index for gpu in visible_gpus(FOUR, setting)] == indices


def test_the_freest_are_chosen_in_index_order():
    assert [gpu.index for gpu in freest(FOUR, 2)] == [1, 3]


def test_unlike_cards_are_chosen_by_uuid():
    assert devices_setting(FOUR, ["1", "3"]) == "1,3"
    assert devices_setting([*FOUR, Gpu(4, "T4", GIB, uuid="GPU-44")], ["1"]) == "GPU-11"


def test_choosing_an_absent_gpu_lists_those_there_are():
    with pytest.raises(InputError, match=r"no GPU 7\. Choose from 0, 1, 2, 3"):
        devices_setting(FOUR, ["7"])


@pytest.mark.parametrize(
    ("spec", "count", "gib", "capability"),
    [
        ("8xH100", 8, 79.1, (9, 0)),
        ("4xA100-40GB", 4, 39.4, (8, 0)),
        ("4 x a100_80gb", 4, 79.1, (8, 0)),
        ("2x24GB", 2, 23.7, None),
        ("8×H20", 8, 95.0, (9, 0)),
        ("1xH200", 1, 139.7, (9, 0)),
        ("2xRTX4090", 2, 23.6, (8, 9)),
        ("2xL40S", 2, 44.4, (8, 9)),
        ("8xNVIDIA A100-SXM4-40GB", 8, 39.4, (8, 0)),
        ("1xTesla V100-SXM2-16GB", 1, 15.8, (7, 0)),
        ("2xH100 NVL", 2, 93.0, (9, 0)),
        ("2x4090-48GB", 2, 47.5, (8, 9)),
    ],
)
def test_hardware_is_named_by_model_or_size(spec, count, gib, capability):
    gpus = hardware_named(spec).gpus
    assert (len(gpus), round(gpus[0].total_bytes / GIB, 1), gpus[0].compute_capability) == (count, gib, capability)


def test_every_listed_model_is_found_by_its_label_and_leaves_the_count_open():
    for model in GPU_MODELS:
        hardware = hardware_named(model.label)
        assert hardware.gpus[0].total_bytes == int(model.usable_gib * GIB), model
        assert not hardware.count_known


@pytest.mark.parametrize("spec", ["", "8", "8x", "8xZ9000", "0xH100", "999999xH100", "2x0GB"])
def test_unknown_hardware_is_refused(spec):
    with pytest.raises(InputError):
        hardware_named(spec)
