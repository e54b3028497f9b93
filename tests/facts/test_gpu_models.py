import pytest

from rltui.facts.gpu_models import GPU_MODELS, gpu_named, hardware_named
from rltui.findings import InputError
from rltui.workload.hardware import GIB

SPELLINGS = {
    4.8: ["1g.5gb", "a100_1g.5gb+me", "mig-1g.5gb"],
    9.5: [
        "h100_1g.10gb",
        "nvidia_a100_80gb_pcie_1g.10gb",
        "NVIDIA H100 80GB HBM3 MIG 1g.10gb",
        "mig-1g.10gb",
        "1g10gb",
    ],
    15.8: ["Tesla V100-SXM2-16GB", "v100-16"],
    16.0: ["h200_1g.18gb"],
    19.5: ["a100_3g.20gb", "A100-SXM4-40GB MIG 1c.3g.20gb"],
    23.6: ["RTX4090", "NVIDIA GeForce RTX 4090"],
    31.7: ["v100s", "v100_32g"],
    39.2: ["a100_3g.40gb", "a100_3g_40gb", "a100.3g.40gb"],
    39.4: ["A100-40GB", "NVIDIA A100-SXM4-40GB", "a100_40", "a100.40gb", "a10040gb", "a100-pcie-40"],
    44.4: ["L40S", "nvidia_a40"],
    79.1: ["H100", "a100_80gb", "a100-80", "NVIDIA H100 PCIe", "nvidia_h100_80gb_hbm3"],
    93.0: ["H100 NVL", "h100nvl", "nvidia_h100_nvl", "h100-94"],
    94.5: ["NVIDIA GH200 480GB", "GH200-480GB", "nvidia_gh200_480gb", "gh200_120gb", "gh200-96gb"],
    95.0: ["H20", "NVIDIA RTX PRO 6000 Blackwell Server Edition"],
    119.7: ["GB10", "NVIDIA GB10", "dgx-spark"],
    139.7: ["H200", "H200 NVL", "NVIDIA H20-3e", "h20_3e"],
    142.5: ["NVIDIA GH200 144G HBM3e", "nvidia_gh200_144g_hbm3e", "gh200-144gb"],
    178.3: ["B200", "B200-192GB", "b200_180gb"],
    267.7: ["B300", "NVIDIA B300 SXM6 AC", "nvidia_b300_sxm6_ac", "B300-288GB"],
    276.5: ["GB300", "NVIDIA GB300", "gb300_288gb"],
}


@pytest.mark.parametrize("gib", SPELLINGS)
def test_every_spelling_of_a_gpu_gives_its_true_size(gib):
    for name in SPELLINGS[gib]:
        gpu = gpu_named(name)
        assert (round(gpu.total_bytes / GIB, 1), gpu.assumption) == (gib, None), name


@pytest.mark.parametrize(
    ("name", "gib", "most_gib"),
    [
        ("48GB", 44.4, 47.5),
        ("24GB", 22.0, 23.7),
        ("4090-48GB", 44.4, 47.5),
        ("Z9000-64GB", 58.9, 63.4),
        ("h100_1g.24gb", 21.4, 23.8),
        ("a100", 79.1, 79.1),
        ("gh200", 94.5, 142.5),
    ],
)
def test_a_name_that_leaves_the_size_open_is_an_assumption(name, gib, most_gib):
    gpu = gpu_named(name)
    assert (round(gpu.total_bytes / GIB, 1), round(gpu.most_bytes / GIB, 1)) == (gib, most_gib)
    assert gpu.assumption


@pytest.mark.parametrize("name", ["a100-mig", "a100_3g", "mig"])
def test_a_slice_of_no_stated_size_is_not_taken_for_its_card(name):
    assert (gpu_named(name).total_bytes, gpu_named(name).mig) == (None, True)


@pytest.mark.parametrize(
    ("spec", "count", "capability"),
    [("4 x a100_80gb", 4, (8, 0)), ("8×H20", 8, (9, 0)), ("2x24GB", 2, None), ("2x3g.40gb", 2, None)],
)
def test_a_count_may_come_first(spec, count, capability):
    gpus = hardware_named(spec).gpus
    assert (len(gpus), gpus[0].compute_capability) == (count, capability)


def test_every_listed_model_is_found_by_its_label_and_leaves_the_count_open():
    for model in GPU_MODELS:
        hardware = hardware_named(model.label)
        assert (hardware.gpus[0].total_bytes, hardware.gpus[0].assumption) == (int(model.usable_gib * GIB), None), model
        assert not hardware.count_known


@pytest.mark.parametrize("spec", ["", "8", "8x", "8xZ9000", "0xH100", "999999xH100", "2x0GB", "1xA100-MIG"])
def test_unknown_hardware_is_refused(spec):
    with pytest.raises(InputError):
        hardware_named(spec)
