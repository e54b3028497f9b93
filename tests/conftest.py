import os
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from rltui.agent.secrecy.known_secrets import forget_secrets

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")
# Hypothesis also draws from the literals of whichever modules are loaded, so the order of tests would change examples.
providers._get_local_constants = lambda: providers._local_constants

pytest_plugins = ["tests.gpu.stand_in"]

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(autouse=True)
def private_folders(request, tmp_path_factory, monkeypatch):
    """No test sees the user's runs, settings, GPU choice or model cache; only the torch group reaches the hub."""
    home = tmp_path_factory.mktemp("xdg")
    for kind in ("CONFIG", "STATE", "DATA", "CACHE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    forget_secrets()
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("RLTUI_DEBUG", "1")  # Or a bug would pass as a note on a fact that could not be read.
    if request.node.get_closest_marker("torch"):
        monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")))
    else:
        monkeypatch.setenv("HF_HOME", str(home / "huggingface"))
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the reference cases in ../shared are absent")
    return SHARED


def pytest_make_parametrize_id(val, argname):
    """Workers must agree on every test's id, and bytes may hold the time, as gzip's header does."""
    return argname if isinstance(val, bytes) else None
