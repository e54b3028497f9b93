"""The README's real run, with the pinned TRL, which is the newest."""

import os
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.cli.driving import rltui_json

pytestmark = [pytest.mark.torch, pytest.mark.timeout(900)]


def test_the_cpu_example_is_refused_with_a_bad_batch_and_trains_once_fixed(tmp_path, monkeypatch):
    from huggingface_hub import snapshot_download

    snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["*.json", "*.txt", "model.safetensors"])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # Several threads crawl on a machine that is busy.

    plan, code = rltui_json("plan", "--example", "trl-cpu")
    assert (code, plan["findings"], plan["trainer"]["version"]) == (0, [], version("trl"))
    assert plan["data"][0]["tokenized"] == plan["data"][0]["rows"] == 12

    launch = ("run", "trl-cpu-example/train.sh", "--set", "max_steps=2", "--set", "num_generations=3")
    refused, _ = rltui_json(*launch)
    assert (refused["state"], refused["root_cause"]["category"]) == ("refused", "batch-split")

    fix = refused["root_cause"]["fixes"][0]["set"]
    run, code = rltui_json(*launch, *(f"--set={key}={value}" for key, value in fix.items()))
    assert (code, run["state"]) == (0, "finished")
    assert rltui_json("tail", run["id"])[0]["metrics"]["reward"]["count"] == 2
