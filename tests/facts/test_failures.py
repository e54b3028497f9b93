"""Whatever goes wrong in gathering a fact is one note, and the rest of the plan stands."""

import json
import os
import subprocess
import sys

import pytest

from rltui.planning.request import PlanRequest
from rltui.planning.workbench import Workbench
from tests.planning.launches import MODEL, write_model, write_parquet, write_script

PLUG_IN = """
from pathlib import Path
from rltui.trainers.trainer import Trainer
from rltui.trainers.verl import VERL

def fail(*_):
    raise RuntimeError("no luck")

methods = {{name: staticmethod(getattr(VERL, name)) for name in Trainer.__abstractmethods__}}
methods.update(name="mine", title="Mine", folder=Path(__file__).parent, recognizes=lambda *_: 1000)
TRAINER = type("Mine", (Trainer,), {{**methods, {method!r}: fail}})()
"""


@pytest.fixture
def launch(tmp_path, monkeypatch):
    monkeypatch.delenv("RLTUI_DEBUG")
    monkeypatch.chdir(tmp_path)
    write_model(tmp_path / "model")
    write_parquet(tmp_path / "train.parquet", [3] * 300)
    return write_script(tmp_path, {MODEL: "./model"})


def install_broken(folder, package, source):
    """A package that comes before the real one on the path, as a bad install does."""
    (folder / "site").mkdir(exist_ok=True)
    (folder / "site" / f"{package}.py").write_text(source)


def command(folder, *words):
    environment = {**os.environ, "PYTHONPATH": str(folder / "site")}
    done = subprocess.run(
        [sys.executable, "-m", "rltui", *words, "--json"], env=environment, capture_output=True, text=True
    )
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def notes(findings):
    return [f"{each['title']}: {each['cause']}" for each in findings if each["id"] == "fact-unavailable"]


@pytest.mark.parametrize(
    ("package", "named"),
    [("pyarrow", "The data in train.parquet"), ("tokenizers", "The tokenizer of ./model"), ("jinja2", "The tokenizer")],
)
def test_a_broken_library_costs_only_its_own_fact(tmp_path, launch, package, named):
    install_broken(tmp_path, package, "raise ImportError('built for another numpy')")
    plan = command(tmp_path, "plan", str(launch), "--gpus", "8xH100")
    (note,) = notes(plan["findings"])
    assert note.startswith(named)
    assert "built for another numpy" in note
    assert plan["memory"]["verdict"] == "fits"
    assert plan["data"][0]["rows"] == (None if package == "pyarrow" else 300)


def test_the_job_starts_all_the_same(tmp_path, launch):
    install_broken(tmp_path, "tokenizers", "class Panic(BaseException): pass\nraise Panic('in Rust')")
    (tmp_path / "verl/trainer").mkdir(parents=True)
    (tmp_path / "verl/trainer/main_ppo.py").write_text("print('trained')")
    assert command(tmp_path, "run", str(launch), "--gpus", "8xH100")["state"] == "finished"


@pytest.mark.parametrize(
    ("reader", "named"),
    [
        ("rltui.facts.gathering.read_hardware", "The GPUs"),
        ("rltui.facts.gathering.read_machine", "The machine's limits"),
        ("rltui.facts.gathering.read_disk", "The disk of"),
        ("rltui.facts.gathering.find_model", "The model ./model"),
        ("rltui.facts.gathering.recall", "Earlier runs"),
        ("rltui.facts.identifying.script_interpreter", "The installed versions"),
        ("rltui.facts.identifying._folders_near", "The source of verl"),
    ],
)
def test_each_reader_may_fail_alone(launch, monkeypatch, reader, named):
    def fail(*_, **__):
        raise OSError(116, "Stale file handle")

    monkeypatch.setattr(reader, fail)
    workbench = Workbench(PlanRequest(str(launch), trainer="verl@0.4.1"))
    workbench.gather()
    (note,) = (each for each in workbench.plan.findings if each.id == "fact-unavailable")
    assert (note.severity, note.title.startswith(named), "Stale file handle" in note.cause) == ("warning", True, True)
    assert (workbench.plan.batch.world_size, workbench.plan.data[0].rows, workbench.stale) == (8, 300, False)


def test_a_note_goes_when_an_edit_replaces_what_failed(tmp_path, launch):
    (tmp_path / "bad.jsonl.gz").write_bytes(b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03" + b"\xff" * 40)
    workbench = Workbench(PlanRequest(str(launch), gpus="8xH100", settings={"data.train_files": "bad.jsonl.gz"}))
    workbench.gather()
    assert [each.title for each in workbench.plan.findings if "read" in each.title]
    workbench.set("data.train_files", "train.parquet")
    workbench.gather()
    assert not [each.title for each in workbench.plan.findings if "read" in each.title]


def test_giving_up_is_no_failure(launch):
    def give_up(_, done):
        if done:
            raise LookupError

    workbench = Workbench(PlanRequest(str(launch), gpus="8xH100"))
    with pytest.raises(LookupError):
        workbench.gather(give_up)
    workbench.gather()
    assert workbench.plan.data[0].prompt_lengths


@pytest.mark.parametrize(
    ("source", "trainer", "has_split"),
    [
        ("import a_package_that_is_gone", "verl", True),
        ("raise SystemExit(3)", "verl", True),
        ("TRAINER = 3", "verl", True),
        (PLUG_IN.format(method="recognizes"), "verl", True),
        (PLUG_IN.format(method="check"), "mine", True),
        (PLUG_IN.format(method="configure"), None, False),
    ],
    ids=["import", "exit", "no-trainer", "recognizes", "check", "configure"],
)
def test_a_broken_plug_in_is_one_note(tmp_path, launch, source, trainer, has_split):
    install_broken(tmp_path, "mine", source)
    record = tmp_path / "site/mine-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[rltui.trainers]\nmine = mine:TRAINER\n")
    plan = command(tmp_path, "plan", str(launch), "--gpus", "8xH100")
    (note,) = notes(plan["findings"])
    assert "mine" in note.lower()
    assert ((plan["trainer"] or {}).get("name"), plan["batch"]["world_size"] == 8) == (trainer, has_split)
