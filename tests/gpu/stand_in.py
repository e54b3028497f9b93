"""GPUs for processes that a test starts, through a compiled stand-in for NVIDIA's library."""

import shutil
import subprocess
from pathlib import Path

import pytest

NOT_SUPPORTED, NO_PERMISSION, FUNCTION_NOT_FOUND, GPU_IS_LOST, VERSION_MISMATCH = 3, 4, 13, 15, 18


def h100(used_mib=0, uuid="GPU-0", parent=-1):
    return f"gpu {parent} 81559 560 {used_mib} 9 0 {uuid} NVIDIA H100 80GB HBM3"


def h100s(*used_mib):
    return [h100(used, f"GPU-{index}{index}aa") for index, used in enumerate(used_mib)]


@pytest.fixture(scope="session")
def nvml_library(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("no C compiler to build the stand-in NVML")
    folder = tmp_path_factory.mktemp("nvml")
    source = Path(__file__).with_name("nvml.c")
    subprocess.run(["cc", "-w", "-shared", "-fPIC", "-o", folder / "libnvidia-ml.so.1", source], check=True)
    return folder


@pytest.fixture
def gpus(nvml_library, tmp_path_factory, monkeypatch):
    """Call it with nvml.c's records. It may be called again to change what running processes see."""
    records = tmp_path_factory.mktemp("gpus") / "records"
    monkeypatch.setenv("LD_LIBRARY_PATH", str(nvml_library))
    monkeypatch.setenv("FAKE_NVML", str(records))

    def describe(*lines):
        records.with_suffix(".new").write_text("\n".join(lines) + "\n")
        records.with_suffix(".new").replace(records)

    return describe
