"""A third-party trainer's files are read from its `folder`, and a broken one is a note that stops nothing."""

import json
import os
import subprocess
import sys

import pytest

from tests.diagnosis.matching.test_rule_files import OOM, RULE, install
from tests.diagnosis.reading import scan

PLUGIN = """
from pathlib import Path
from rltui.trainers.trainer import Trainer

class Mine(Trainer):
    name, title, folder = "mine", "Mine", Path(__file__).parent / "data"

Mine.__abstractmethods__ = frozenset()
TRAINER = Mine()
"""
METRICS = """version: 1
trainers: {mine: [my-trainer]}
launch: [mine.py]
lines: [{kind: metrics, pattern: 'round (?P<step>\\d+) gave (?P<pairs>.+)', pairs: dashes}]
series: {reward: [score]}
"""
LOG = "round 1 gave score:0.5\nround 2 gave score:0.6\njudge refused bob\n"


def tail_with_plugin(folder, files):
    record = "mine-1.0.dist-info"
    files = {
        "mine_plugin.py": PLUGIN,
        f"{record}/METADATA": "Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n",
        f"{record}/entry_points.txt": "[rltui.trainers]\nmine = mine_plugin:TRAINER\ngone = no_such_module:TRAINER\n",
        "data/rules/good.yaml": RULE,
        "train.log": LOG,
        **files,
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    command = [sys.executable, "-m", "rltui", "tail", "train.log", "--json"]
    done = subprocess.run(
        command, cwd=folder, env={**os.environ, "PYTHONPATH": str(folder)}, capture_output=True, text=True, check=False
    )
    assert done.stderr == ""
    return json.loads(done.stdout)


def notes(report):
    return sorted(os.path.basename(each["file"]) for each in report["findings"] if each["id"] == "bad-rule-file")


def test_a_plugins_rules_and_metrics_are_read_from_its_folder(tmp_path):
    report = tail_with_plugin(tmp_path, {"data/metrics.yaml": METRICS})
    assert (report["trainer"], report["root_cause"]["title"]) == ("mine", "The judge refused bob")
    assert notes(report) == []


def test_each_broken_file_of_a_plugin_is_one_note_and_its_other_rules_stand(tmp_path):
    broken = {
        "data/metrics.yaml": METRICS.replace("(?P<pairs>.+)", ".+"),
        "data/keys.yaml": "version: 1\nsettings: [3]\n",
        "data/rules/bad.yaml": "rules: [",
    }
    report = tail_with_plugin(tmp_path, broken)
    assert report["root_cause"]["title"] == "The judge refused bob"
    assert notes(report) == ["bad.yaml", "keys.yaml", "metrics.yaml"]


@pytest.mark.parametrize(
    "text", [RULE.replace("judge refused (", "judge refused (?<=a+)("), "version: !!bool maybe", "? [1]\n: 2", "3"]
)
def test_a_users_file_that_fails_in_any_way_is_one_note(text):
    install(text)
    snapshot = scan(f"judge refused bob\n{OOM}")
    assert snapshot.root_cause.id == "cuda-oom-update"
    assert [finding.id for finding in snapshot.findings].count("bad-rule-file") == 1
