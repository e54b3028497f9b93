"""What the first release stored still opens. `version_1/` is its own output, with the home folder as `@HOME@`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rltui.runs.history.listing import find_run
from rltui.runs.relaunch.relaunching import reopen
from rltui.store.settings import load_settings
from tests.gpu.stand_in import h100s

STORED = Path(__file__).with_name("version_1")
FINISHED, FAILED, REFUSED = "1231-0622-32d9", "1231-0623-409d", "1231-0623-bf6f"


@pytest.fixture
def home(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        path.write_text(path.read_text().replace("@HOME@", str(tmp_path)))
    (tmp_path / "project").mkdir()
    shutil.copy(tmp_path / f"state/rltui/runs/{FINISHED}/files/0-train.sh", tmp_path / "project/train.sh")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return tmp_path


def rltui_json(*words):
    done = subprocess.run([sys.executable, "-m", "rltui", *words, "--json"], capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def outline(run):
    kept = ("id", "name", "state", "trainer", "exit_code", "steps", "started", "ended", "changes", "measured_gib")
    return {**{key: run.get(key) for key in kept}, "cause": run["root_cause"] and run["root_cause"]["id"]}


@pytest.mark.parametrize("notes", ["kept", "deleted"])
def test_runs_are_listed_as_that_release_listed_them(home, notes):
    if notes == "deleted":
        shutil.rmtree(home / "state/rltui/notes")
    then = json.loads((home / "runs.json").read_text())["runs"]
    assert [run["state"] for run in then] == ["refused", "failed", "finished"]
    assert list(map(outline, rltui_json("runs")["runs"])) == list(map(outline, then))


@pytest.mark.usefixtures("home")
def test_a_run_is_tailed():
    assert rltui_json("tail", FAILED)["root_cause"]["category"] == "gpu-memory"


@pytest.mark.usefixtures("home")
def test_a_run_reopens_with_its_unsaved_edit():
    assert reopen(find_run(FAILED)).plan.config.values["data.train_batch_size"] == 128


def test_a_peak_still_corrects_the_launch_that_it_measured(home, gpus):
    gpus(*h100s(0, 0, 0, 0))

    def peak():
        script = str(home / "project/train.sh")
        return rltui_json("plan", script, "--trainer", "verl@0.4.1")["memory"]["peak_gib"]

    corrected = peak()
    shutil.rmtree(home / "state")
    assert corrected > 1.1 * peak()


@pytest.mark.usefixtures("home")
def test_settings_are_read():
    settings = load_settings()
    assert (settings.theme, settings.bell, settings.stall_minutes) == ("light", False, 30)
