"""A plug-in that was written for the first release goes on working.

`documented_names.txt` lists that release's public names. `=` marks a parameter with a default.
"""

import inspect
import shutil
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

from rltui.trainers.lazy import LazyTrainer
from rltui.trainers.trainer import Trainer
from tests.cli.driving import ids, rltui_json

HERE = Path(__file__).parent
MODULES = dict(
    text.split("\n", 1)
    for text in (HERE / "documented_names.txt").read_text().replace("\nrltui", "\0rltui").split("\0")
)


@pytest.mark.parametrize("module", MODULES)
def test_each_name_is_there_and_takes_the_same_arguments(module):
    for line in MODULES[module].split("\n  "):
        name, _, parameters = line.strip().rstrip(")").partition("(")
        found = attrgetter(name)(import_module(module))
        if not parameters:
            continue
        signature, listed = inspect.signature(found), parameters.split(", ")
        positional = [each.rstrip("=") for each in (listed[: listed.index("*")] if "*" in listed else listed)]
        by_place = [each.name for each in signature.parameters.values() if each.kind != each.KEYWORD_ONLY]
        assert by_place[: len(positional)] == positional, line
        signature.bind(**_required(listed))
        signature.bind(**{each.rstrip("="): None for each in listed if each != "*"})


def _required(listed):
    return {each: None for each in listed if each != "*" and not each.endswith("=")}


def test_a_subclass_has_no_more_to_write():
    first = {"recognizes", "find_release", "configure", "edit", "unset", "needs", "batch", "check", "check_keys"}
    assert Trainer.__abstractmethods__ <= first | {"workload", "key_help", "knobs", "resize"}
    assert LazyTrainer.__abstractmethods__ <= {"recognizes", "load"}


def test_a_plugin_without_the_kit_is_checked_and_fitted(tmp_path, monkeypatch):
    record = tmp_path / "site/old-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: old\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[rltui.trainers]\nold = lower_level_plugin:TRAINER\n")
    shutil.copy(HERE / "lower_level_plugin.py", record.parent)
    monkeypatch.setenv("PYTHONPATH", str(record.parent))
    (tmp_path / "train.sh").write_text("python -m old.train micro=5 sample=8\n")
    assert {"old-micro", "unknown-key"} <= set(ids(rltui_json("plan", "train.sh", "--gpus", "1xH100", cwd=tmp_path)[0]))

    (tmp_path / "train.sh").write_text("python -m old.train micro=5\n")
    fitted, _ = rltui_json("plan", "train.sh", "--gpus", "1xH100", "--fit", "--write", cwd=tmp_path)
    assert fitted["memory"]["verdict"] == "fits"
    assert 24 % fitted["batch"]["micro_batch_per_gpu"] == 0
    assert "micro=5" not in (tmp_path / "train.sh").read_text()
