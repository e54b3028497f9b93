import re
import shlex
from pathlib import Path

import pytest

from rltui.diagnosis.matching.cache import cached
from rltui.diagnosis.matching.installed import user_rules_folder
from rltui.diagnosis.matching.rule_file import read_rule_file
from tests.diagnosis.reading import PAST_THE_HEAD, RUNNER, prefixed, scan, traceback
from tests.diagnosis.wrappings import wrapped_at_words

RULE = """version: 1
rules:
  - id: mine
    category: service
    match: {line: 'judge refused (?P<who>.+)'}
    title: The judge refused {who}
    cause: It does that.
    fixes: [{text: Ask again, command: 'judge --retry {who}'}]
"""
OOM = traceback("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.", "main", "backward")
MICRO_BATCH = "actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu"


def install(text):
    user_rules_folder().mkdir(parents=True)
    (user_rules_folder() / "mine.yaml").write_text(text)


def test_a_users_rule_is_scanned_for_and_its_captures_stay_text():
    install(RULE)
    root = scan(PAST_THE_HEAD + "judge refused $(reboot); {who}\n").root_cause
    assert root.title == "The judge refused $(reboot); {who}"
    assert shlex.split(root.fixes[0].command) == ["judge", "--retry", "$(reboot); {who}"]


def test_a_users_rule_replaces_a_bundled_one_with_its_id():
    install(RULE.replace("id: mine", "id: cuda-oom-update"))
    assert scan(OOM).root_cause.id == "cuda-oom"


def test_the_example_in_the_manual_works():
    example = re.search(r"```yaml\n(.*?)```", (Path(__file__).parents[3] / "docs/rules.md").read_text(), re.S)[1]
    install(example)
    snapshot = scan(re.sub(r"(?m)^ {6}", "", example.partition("sample: |\n")[2]))
    assert (snapshot.root_cause.title, snapshot.transient) == (
        "The judge model's API allows 500 requests a minute",
        True,
    )


@pytest.mark.parametrize(
    ("old", "new", "line", "problem"),
    [
        ("version: 1", "version: 2", 1, "must say `version: 1`"),
        ("category: service", "category: servise", 3, "Write service"),
        ("cause:", "cuase:", 3, "Write cause"),
        ("    title: The judge refused {who}\n", "", 3, "needs a title"),
        ("(?P<who>.+)", "(?P<who>.+", 5, "bad regular expression"),
        ("judge refused (?P", "(?P", 5, "6 plain characters"),
        ("refused {who}", "refused {whom}", 3, "Write who"),
        ("text: Ask again", "text: Ask again, set: {n: {half}}", 8, "Quote it"),
        ("text: Ask again", "text: Ask again, trainers: [veRL]", 8, "unknown trainer"),
        ("It does that.", "It: does: that", 7, "not valid YAML"),
        ("It does that.", "[" * 5000, 1, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_rule_file_is_reported_and_the_log_is_still_read(old, new, line, problem):
    install(RULE.replace(old, new))
    root, complaint = scan(OOM).findings
    assert (root.id, complaint.id, complaint.line) == ("cuda-oom-update", "bad-rule-file", line)
    assert problem in complaint.cause


@pytest.mark.parametrize(
    "statement",
    [
        f"+ python3 -m verl.trainer.main_ppo data.train_batch_size=64 '+a=[1, 2]' {MICRO_BATCH}=8\n",
        wrapped_at_words(f"+ python3 -m verl.trainer.main_ppo data.train_batch_size=64 {MICRO_BATCH}=8\n"),
        f"Error executing job with overrides: ['data.train_batch_size=64', '{MICRO_BATCH}=8']\n",
        prefixed(
            RUNNER, "{'actor_rollout_ref': {'actor': {'ppo_micro_batch_size_per_gpu': 8}},\n 'data': {'a': None}}"
        ),
    ],
    ids=["trace", "wrapped trace", "overrides", "printed"],
)
def test_a_fix_has_the_numbers_that_the_log_states(statement):
    snapshot = scan(statement + "NCCL version 2.21.5+cuda12.4\n" + OOM)
    fix = snapshot.root_cause.fixes[0]
    assert (fix.text, fix.set) == (f"Lower {MICRO_BATCH} (8 → 4)", {MICRO_BATCH: 4})
    assert f"{MICRO_BATCH}=8" in snapshot.recovered.script
    assert snapshot.recovered.versions == {"nccl": "2.21.5"}


@pytest.mark.parametrize(
    ("trainer", "text"), [("trl", "Lower per_device_train_batch_size"), (None, "Lower the micro batch")]
)
def test_a_fix_without_the_present_value_is_advice_in_the_trainers_words(trainer, text):
    fix = scan(OOM, trainer=trainer).root_cause.fixes[0]
    assert (fix.text, fix.set) == (text, {})


def test_a_fix_that_is_already_in_force_is_left_out():
    key = "actor_rollout_ref.model.enable_gradient_checkpointing"
    offered = [
        any(key in fix.set for fix in scan(f"+ python -m verl.trainer.main_ppo {key}={on}\n{OOM}").root_cause.fixes)
        for on in (False, True)
    ]
    assert offered == [True, False]


def test_parsed_rules_are_reused_until_a_file_changes(tmp_path):
    path, reads = tmp_path / "rules.yaml", []

    def read():
        reads.append(read_rule_file(path, ()))
        return (reads[-1],)

    ids = []
    for text in (RULE, RULE, RULE.replace("mine", "ours")):
        path.write_text(text)
        ids.append(cached([path], read)[0].rules[0].id)
    assert (ids, len(reads)) == (["mine", "mine", "ours"], 2)
