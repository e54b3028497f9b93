import json
import os
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from rltui.facts.gpus import as_cuda_lists, device_variables, freest, hardware_from, visible_gpus
from rltui.findings import InputError
from rltui.workload.hardware import GIB, Gpu, Hardware
from tests.gpu.stand_in import (
    FUNCTION_NOT_FOUND,
    GPU_IS_LOST,
    NO_PERMISSION,
    NOT_SUPPORTED,
    VERSION_MISMATCH,
    h100,
    h100s,
)

MIB = 2**20


SLICES = [f"gpu 0 20096 0 0 9 0 MIG-{name} NVIDIA H100 80GB HBM3 MIG 2g.20gb" for name in "ab"]


def read(first="pass"):
    """The loader reads LD_LIBRARY_PATH at start-up, so this takes a new process."""
    program = f"import json; from rltui.agent.machine import gpus; {first}; print(json.dumps(gpus.read_gpus()))"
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
    gpus(*h100s(0, 0), *SLICES)
    found = read().gpus
    assert [(gpu.index, gpu.mig, gpu.total_bytes // MIB) for gpu in found] == [
        (0, True, 20096),
        (0, True, 20096),
        (1, False, 80999),
    ]
    assert visible_gpus(found, "MIG-b") == (found[1],)
    assert device_variables(found, ["MIG-b"])["CUDA_VISIBLE_DEVICES"] == "MIG-b"
    assert device_variables(found, ["1"])["CUDA_VISIBLE_DEVICES"] == "1"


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


def test_cards_are_chosen_by_index_in_the_order_of_the_bus():
    chosen = device_variables([*FOUR, Gpu(4, "T4", GIB, uuid="GPU-44")], ["1", "GPU-33"])
    assert chosen == {"CUDA_VISIBLE_DEVICES": "1,3", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}


def test_choosing_an_absent_gpu_lists_those_there_are():
    with pytest.raises(InputError, match=r"no GPU 7\. Choose from 0, 1, 2, 3"):
        device_variables(FOUR, ["7"])


def listed(machine, **environment):
    return [gpu.uuid for gpu in as_cuda_lists(machine, environment).gpus]


def test_unlike_cards_are_in_nvmls_order_only_when_cuda_is_told_so():
    station = Hardware((Gpu(0, "Display", 4 * GIB, uuid="GPU-d"), *(replace(gpu, index=gpu.index + 1) for gpu in FOUR)))
    assert listed(station, CUDA_VISIBLE_DEVICES="0,1", CUDA_DEVICE_ORDER="PCI_BUS_ID") == ["GPU-d", "GPU-00"]
    assert listed(station, CUDA_VISIBLE_DEVICES="0,1") == ["GPU-00", "GPU-11"]
    assert listed(station)[-1] == "GPU-d"
    assert as_cuda_lists(station, {}).guessed_among == station.gpus
    assert not as_cuda_lists(station, {"CUDA_VISIBLE_DEVICES": "GPU-11"}).guessed_among
    assert not as_cuda_lists(Hardware(tuple(FOUR)), {}).guessed_among


@pytest.mark.parametrize(
    ("driver", "setting", "seen"),
    [
        ("550.54.15", None, ["MIG-a"]),
        ("550.54.15", "MIG-b,MIG-a", ["MIG-b"]),
        ("550.54.15", "GPU-00aa", ["MIG-a"]),
        ("550.54.15", "GPU-11aa", ["GPU-11aa"]),
        ("570.124.06", None, ["GPU-11aa", "MIG-a", "MIG-b"]),
        ("570.124.06", "MIG-b,MIG-a", ["MIG-b", "MIG-a"]),
    ],
)
def test_what_cuda_shows_beside_a_mig_slice_depends_on_the_driver(gpus, driver, setting, seen):
    gpus(*h100s(0, 0), *SLICES, f"driver {driver}")
    assert listed(read(), **({"CUDA_VISIBLE_DEVICES": setting} if setting else {})) == seen


@pytest.mark.parametrize(
    "records",
    [
        ["gpu -1 0 0 0 12 1 GPU-a NVIDIA GB10"],
        [h100(), *(f"fail nvmlDeviceGetMemoryInfo{version} {NOT_SUPPORTED}" for version in ("", "_v2"))],
    ],
    ids=["a total of zero", "not supported"],
)
def test_a_gpu_with_no_memory_of_its_own_has_the_machines(gpus, records):
    gpus(*records)
    (gpu,) = read().gpus
    assert gpu.unified
    assert 0 < gpu.used_bytes < gpu.total_bytes == psutil.virtual_memory().total


def test_a_driver_that_hangs_is_given_up_on(gpus):
    gpus("hang")
    assert read("gpus.PATIENCE_SECONDS = 0.1").problem == "NVML gave no answer"
