"""The whole loop as a new user meets it: a real terminal, real ssh, and real TRL training a real model on the CPU."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from rltui.bundled import bundled_folder
from tests.cli.driving import rltui, rltui_json
from tests.servers.sshd import sshd, sshd_server  # noqa: F401
from tests.ui import real_terminal

pytestmark = [pytest.mark.torch, pytest.mark.timeout(900)]


@pytest.fixture
def script(sshd):  # noqa: F811
    """The example on the remote, with a group size that doesn't divide its batch."""
    from huggingface_hub import snapshot_download

    snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["*.json", "*.txt", "model.safetensors"])
    folder = shutil.copytree(bundled_folder("examples") / "trl-cpu", sshd.home / "trl-cpu")
    recipe = folder / "grpo.yaml"
    recipe.write_text(recipe.read_text().replace("num_generations: 4", "num_generations: 3"))
    sshd.export(PATH=f"{Path(sys.executable).parent}:/usr/bin:/bin", HF_HOME=os.environ["HF_HOME"])
    sshd.export(OMP_NUM_THREADS=1)  # Several threads crawl on a machine that is busy.
    yield "box:~/trl-cpu/train.sh"
    for run in rltui_json("runs")[0]["runs"]:
        rltui("stop", run["id"])


def test_a_bad_group_size_is_flagged_then_diagnosed_fixed_and_trained(script, sshd, monkeypatch):  # noqa: F811
    plan, code = rltui_json("plan", script)
    assert (code, plan["trainer"]["source"], plan["findings"][0]["category"]) == (1, "installed", "batch-split")
    assert "num_generations" in plan["findings"][0]["keys"]

    monkeypatch.setattr(real_terminal, "PATIENCE_SECONDS", 600)
    with real_terminal.RealTerminal([sys.executable, "-m", "rltui", "run", script, "--force"]) as terminal:
        terminal.sees("failed", "ValueError", "num_generations 3 → ")
        terminal.type("R")
        terminal.sees("+num_generations: ", "save and relaunch")
        terminal.type("\r")
        terminal.sees("finished", "step 4")
        terminal.type("m")
        terminal.sees("─ reward ─", "─ last ")
        terminal.type("\x03")
        assert terminal.exit_code() == 0

    finished, failed = rltui_json("runs")[0]["runs"]
    assert (failed["state"], failed["root_cause"]["recognized"]) == ("failed", True)
    assert (finished["state"], finished["relaunch_of"], finished["host"]) == ("finished", failed["id"], "box")
    assert "num_generations: 3" not in (sshd.home / "trl-cpu/grpo.yaml").read_text()
    reward = rltui_json("tail", finished["id"])[0]["metrics"]["reward"]
    assert reward["count"] == 4
    assert reward["min"] < reward["max"]
