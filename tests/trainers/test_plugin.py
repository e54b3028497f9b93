"""The package in docs/add-a-trainer.md, built and installed, gets all that a bundled trainer does."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rltui.agent.storage.run_folder import LOG
from tests.cli.driving import ids, rltui, rltui_json

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "docs/plugin"
TRAIN = """
for step in (1, 2):
    print(f"tinyrl step {step} - score:0.{step} - seconds:3")
raise ValueError("a group of 8 has no spread")
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    uv = pytest.importorskip("uv", reason="uv builds the package")
    folder = tmp_path_factory.mktemp("plugin")
    source = shutil.copytree(PACKAGE, folder / "source")
    options = ["--offline", "--no-index", "--no-deps", "--no-cache", "--python", sys.executable]
    subprocess.run([uv.find_uv_bin(), "pip", "install", *options, "--target", folder / "site", source], check=True)
    shutil.rmtree(source)
    return folder / "site"


@pytest.fixture
def job(site, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    shutil.copy(site / "rltui_tinyrl/example/train.sh", tmp_path)
    return tmp_path


def test_plan_splits_checks_edits_and_fits_it(job):
    (job / "typo.sh").write_text((job / "train.sh").read_text().replace("gpus=8", "gpus=8 groups=4"))
    broken, _ = rltui_json("plan", "typo.sh", "--gpus", "8xH100", "--set", "micro_batch=48", cwd=job)
    assert {"tinyrl-micro-batch", "unknown-key"} <= set(ids(broken))
    assert broken["batch"]["samples_per_step"] == 512

    too_much = ["--set", "micro_batch=64", "--set", "max_length=4096"]
    fitted, _ = rltui_json("plan", "train.sh", "--gpus", "8xA100-40GB", *too_much, "--fit", "--write", cwd=job)
    assert fitted["memory"]["verdict"] in ("fits", "tight")
    assert (micro_batch := fitted["batch"]["micro_batch_per_gpu"]) < 64
    assert f"micro_batch={micro_batch} gpus=8 max_length=4096" in (job / "train.sh").read_text()


def test_it_runs_and_its_log_gives_metrics_a_rule_and_the_launch(job):
    (job / "tinyrl").mkdir()
    (job / "tinyrl/train.py").write_text(TRAIN)
    (job / "train.sh").write_text("set -x\n" + (job / "train.sh").read_text().replace("gpus=8", "gpus=8 group=8"))
    ran = rltui("run", "train.sh", "--gpus", "8xH100", "--plain", cwd=job)
    assert ran.returncode == 1
    assert "Groups of 8 are too small to rank" in ran.stdout

    (log,) = Path(os.environ["XDG_STATE_HOME"]).rglob(LOG)
    told, _ = rltui_json("tail", str(log), cwd=job)
    assert (told["trainer"], told["steps"], told["root_cause"]["id"]) == ("tinyrl", 2, "tinyrl-no-spread")
    assert told["root_cause"]["fixes"][0]["set"] == {"group": 16}
    assert told["metrics"]["score"]["last"] == 0.2
    assert rltui_json("plan", str(log), "--gpus", "8xH100", cwd=job)[0]["batch"]["grad_accumulation"] == 16


@pytest.mark.parametrize(
    ("file", "right", "wrong", "told"),
    [
        ("__init__.py", "launch.words", "launch.wrds", r"plug-in tinyrl .*'wrds'.*__init__\.py:\d+"),
        ("definition.py", "DEFINITION", "DEFINED", r"TinyRL could not be read: .*'DEFINITION'"),
        ("definition.py", 'size = job.size("micro_batch")', "size = 1 / 0", r"by zero, at .*definition\.py:\d+"),
    ],
)
def test_a_mistake_in_it_is_named_with_its_place(site, job, monkeypatch, file, right, wrong, told):
    path = shutil.copytree(site, job / "site") / "rltui_tinyrl" / file
    path.write_text(path.read_text().replace(right, wrong))
    monkeypatch.setenv("PYTHONPATH", str(job / "site"))
    monkeypatch.delenv("RLTUI_DEBUG", raising=False)
    done = rltui("plan", "train.sh", "--gpus", "8xH100", "--json", cwd=job)
    assert re.search(told, done.stdout + done.stderr)


def test_it_keeps_the_contract_of_all_trainers(job):
    contract = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={job / 'inner'}"]
    done = subprocess.run(
        [*contract, "tests/trainers/test_contract.py", "-k", "tinyrl"], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


def test_the_page_quotes_the_package_and_links_each_of_its_files():
    page = (ROOT / "docs/add-a-trainer.md").read_text()
    files = {path: path.read_text() for path in PACKAGE.rglob("*.*") if path.is_file() and path.suffix != ".pyc"}
    quoted = re.findall(r"(?s)```(?:python|toml|yaml)\n(.*?)```", page)
    assert quoted
    assert all(any(block in text for text in files.values()) for block in quoted)
    assert all(f"({path.relative_to(ROOT / 'docs')})" in page for path in files)
