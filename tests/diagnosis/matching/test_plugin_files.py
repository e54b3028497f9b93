"""A third-party trainer's files are read from its `folder`, and a broken one is a note that stops nothing."""

import json
import os
import subprocess
import sys

import pytest

from tests.diagnosis.matching.test_rule_files import OOM, RULE, install
from tests.diagnosis.reading import PAST_THE_HEAD, scan, traceback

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


def test_a_plugins_pattern_that_captures_no_usable_number_loses_only_that_line(tmp_path):
    metrics = """version: 1
trainers: {mine: [my-trainer]}
lines:
  - {kind: metrics, pattern: 'round (?P<step>\\S+)? ?gave (?P<pairs>.+)', pairs: dashes}
  - {kind: begins, pattern: 'starting (?P<step>\\S+) of (?P<total>\\S+)'}
  - {kind: value, pattern: 'measured (?P<name>\\w+) (?P<value>\\S+)'}
"""
    odd = ("final", "1.5", "nan", "", "-3", "9" * 30, "9" * 5000)
    log = "".join(f"round {n} gave score:0.1\nstarting {n} of {n}\nmeasured loss x{n}\n" for n in odd)
    report = tail_with_plugin(tmp_path, {"data/metrics.yaml": metrics, "train.log": log + LOG})
    assert (report["steps"], report["root_cause"]["title"]) == (2, "The judge refused bob")


def test_a_plugin_states_its_command_its_frames_and_its_fixes_for_a_general_rule(tmp_path):
    metrics = (
        METRICS.replace("[mine.py]", "[mine fit]") + "commands: [{name: mine}]\nframes: {critic-update: [teach_judge]}"
    )
    fixes = "version: 1\nfixes: {cuda-oom-critic: [{text: Shrink the judge, set: {judge: '{half}'}, after: 0}]}"
    crash = traceback(
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.", "<module>", "teach_judge"
    )
    log = f"{PAST_THE_HEAD}+ mine fit --judge 8\nround 1 gave score:0.5\n{crash}"
    files = {"data/metrics.yaml": metrics, "data/rules/general.yaml": fixes, "train.log": log}
    cause = tail_with_plugin(tmp_path, files)["root_cause"]
    assert (cause["id"], cause["fixes"][0]["text"]) == ("cuda-oom-critic", "Shrink the judge (8 → 4)")


@pytest.mark.parametrize(
    ("fixes", "problem"),
    [
        ("{cuda-oom-updat: [{text: A}]}", "Write cuda-oom-update"),
        ("{cuda-oom-update: [{text: A, after: first}]}", "count of fixes"),
        ("{cuda-oom-update: [{text: '{nowhere}'}]}", "unknown placeholder"),
    ],
)
def test_a_bad_fix_for_another_files_rule_says_what_is_wrong(fixes, problem):
    install(f"version: 1\nfixes: {fixes}")
    assert problem in scan(OOM).findings[1].cause
